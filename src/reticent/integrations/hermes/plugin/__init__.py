"""Reticent's plugin for Hermes Agent. It runs in Hermes's environment, so it may import only Hermes and httpx."""

from typing import Any


def register(context: Any) -> None:
    """Hermes imports this folder twice, since a memory provider may not register hooks."""
    if __name__.startswith("hermes_plugins."):
        from plugins.memory import load_memory_provider  # type: ignore[import-not-found]

        # The hook must come from the provider's copy of the modules, to share their state.
        context.register_hook("pre_gateway_dispatch", load_memory_provider("reticent").watch_gateway)
    else:
        from .provider import ReticentProvider

        context.register_memory_provider(ReticentProvider())
