"""The routing preferences that keep OpenRouter's providers from storing what they are sent."""

from typing import Any

from reticent.errors import Refused

DOMAIN = "openrouter.ai"
NO_PROVIDER = (
    "The model may have no provider with zero data retention. Choose another, or set "
    "RETICENT_OPENROUTER_ZDR=false."
)


def is_host(host: str) -> bool:
    """Regional hosts, such as eu.openrouter.ai, count too."""
    return f".{host.rstrip('.')}".endswith(f".{DOMAIN}")


def with_privacy(body: dict[str, Any], *, zdr: bool) -> dict[str, Any]:
    """Keep the caller's own preferences, except those that would loosen ours."""
    preferences = {} if body.get("provider") is None else body["provider"]
    if not isinstance(preferences, dict):
        raise Refused("OpenRouter takes only an object as `provider`.")
    # `data_collection` alone still allows providers that retain prompts without training on them.
    return {**body, "provider": {**preferences, "data_collection": "deny", **({"zdr": True} if zdr else {})}}
