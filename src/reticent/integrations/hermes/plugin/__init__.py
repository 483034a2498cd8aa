"""Reticent's plugin for Hermes Agent. It runs in Hermes's environment, so it may import only Hermes and httpx."""

from typing import Any


def register(context: Any) -> None:
    from .provider import ReticentProvider

    context.register_memory_provider(ReticentProvider())
