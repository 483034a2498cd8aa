"""The provider's settings in Hermes's config.yaml, and `hermes memory setup reticent`."""

from dataclasses import dataclass, field
from typing import Any, Self

from agent.secret_scope import get_secret  # type: ignore[import-not-found]
from hermes_cli.config import save_config  # type: ignore[import-not-found]

from .client import Client, MemoryFailure

# Hermes's own memory files are in every prompt, and this tool reads every session, whoever is listening.
_MEMORY_FILES = ("memory_enabled", "user_profile_enabled")
_SESSION_SEARCH = "session_search"


@dataclass(frozen=True)
class Settings:
    url: str
    user: str
    agent: str
    timeout: float
    gets_events: bool
    key: str | None = field(repr=False)

    @classmethod
    def of(cls, config: dict[str, Any]) -> Self:
        own = config.get("memory", {}).get("reticent") or {}
        return cls(
            url=str(own.get("url") or "http://127.0.0.1:8470"),
            user=str(own.get("user") or "hermes:owner"),
            agent=str(own.get("agent") or "hermes"),
            # Hermes stops waiting after 8 seconds, and then tells neither the model nor the person.
            timeout=float(own.get("timeout") or 7),
            gets_events="reticent" in ((config.get("plugins") or {}).get("enabled") or ()),
            key=get_secret("RETICENT_API_KEY"),
        )

    def client(self, seconds: float | None = None) -> Client:
        return Client(self.url, self.key, seconds or self.timeout)


def has_unscoped_memory(config: dict[str, Any]) -> bool:
    has_files = any(config.get("memory", {}).get(name) for name in _MEMORY_FILES)
    return has_files or _SESSION_SEARCH not in _disabled_toolsets(config)


def activate(config: dict[str, Any]) -> None:
    """Check the server and the key, and only then change Hermes's configuration."""
    settings = Settings.of(config)
    client = settings.client(seconds=120)
    try:
        # This also loads the server's embedding model, which the first turn would otherwise wait for.
        client.call("POST", "recall", query="Hermes", user=settings.user, agent=settings.agent)
    except MemoryFailure as failure:
        raise SystemExit(f"{failure}\nNothing was changed.") from None
    config["memory"] |= {"provider": "reticent", **dict.fromkeys(_MEMORY_FILES, False)}
    disabled = dict.fromkeys([*_disabled_toolsets(config), "memory", _SESSION_SEARCH])
    config.setdefault("agent", {})["disabled_toolsets"] = list(disabled)
    # Only an enabled plugin gets the gateway's events.
    plugins = config["plugins"] = config.get("plugins") or {}
    plugins["enabled"] = list(dict.fromkeys([*(plugins.get("enabled") or ()), "reticent"]))
    plugins["disabled"] = [name for name in plugins.get("disabled") or () if name != "reticent"]
    save_config(config)
    print(f"Hermes now remembers with Reticent at {settings.url}. In the terminal you are {settings.user}.")
    print("MEMORY.md, USER.md and session_search are off, since every chat shares them. The files are kept.")
    try:
        client.call("GET", "keys")
    except MemoryFailure as failure:
        print(f"Group chats will have no memory, since they need a key with the right admin. {failure}")
    print("Restart the gateway, if it is running.")


def _disabled_toolsets(config: dict[str, Any]) -> list[str]:
    return list(config.get("agent", {}).get("disabled_toolsets") or ())
