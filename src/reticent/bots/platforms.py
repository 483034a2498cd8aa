"""The configured platforms. A bot needs all of them, because a linked user has groups on each."""

from collections.abc import Callable

from reticent.bots.events import Platform
from reticent.bots.telegram.platform import Telegram
from reticent.bots.whatsapp import WhatsApp
from reticent.errors import Unavailable
from reticent.settings import Settings


def _slack(settings: Settings) -> Platform:
    # It is imported late, because it needs an extra.
    from reticent.bots.slack.platform import Slack

    return Slack(settings)


_PLATFORM_TYPES: dict[str, Callable[[Settings], Platform]] = {
    Telegram.name: Telegram,
    WhatsApp.name: WhatsApp,
    "slack": _slack,
}


class Platforms:
    def __init__(self, settings: Settings, *existing: Platform) -> None:
        self._settings = settings
        self._instances = {platform.name: platform for platform in existing}

    def get(self, name: str) -> Platform:
        """Raise Unavailable if the platform is not configured."""
        if name not in _PLATFORM_TYPES:
            raise Unavailable(
                "A chat belongs to a platform that this version does not know. Upgrade Reticent."
            )
        if name not in self._instances:
            self._instances[name] = _PLATFORM_TYPES[name](self._settings)
        return self._instances[name]
