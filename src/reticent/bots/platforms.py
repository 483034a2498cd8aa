"""The configured platforms. One bot needs them all, since a linked user has groups on each."""

from collections.abc import Callable

from reticent.bots.events import Platform
from reticent.bots.telegram import Telegram
from reticent.bots.whatsapp import WhatsApp
from reticent.errors import Unavailable
from reticent.settings import Settings

_KINDS: dict[str, Callable[[Settings], Platform]] = {Telegram.name: Telegram, WhatsApp.name: WhatsApp}


class Platforms:
    def __init__(self, settings: Settings, *opened: Platform) -> None:
        self._settings = settings
        self._opened = {platform.name: platform for platform in opened}

    def get(self, name: str) -> Platform:
        """Raise Unavailable if the platform is not configured."""
        if name not in _KINDS:
            raise Unavailable(
                "A chat belongs to a platform that this version does not know. Upgrade Reticent."
            )
        if name not in self._opened:
            self._opened[name] = _KINDS[name](self._settings)
        return self._opened[name]
