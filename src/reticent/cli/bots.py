"""Commands that run a chat bot."""

from typing import Annotated

from reticent.cli.commands import Group
from reticent.cli.shared_flags import StoreFlags, option

commands = Group()


@commands.standalone("telegram")
def telegram(
    once: Annotated[bool, option("Handle the waiting updates, then exit.", "--once")] = False,
) -> None:
    """Run the Telegram bot by polling, which needs no public address. Set RETICENT_TELEGRAM_TOKEN first."""
    from reticent.bots.bot import Bot
    from reticent.bots.platforms import Platforms
    from reticent.bots.telegram import Telegram
    from reticent.store import application_of, with_caller
    from reticent.telemetry import logs

    with StoreFlags().open_store() as store:
        settings = application_of(store).settings
        platform = Telegram(settings)
        if not once:
            logs.to_stderr(settings.log_level)
            application_of(store).warm_up()
            application_of(store).worker.start(with_scheduled_jobs=settings.serve_jobs)
            logs.announce("Reticent is polling Telegram. Ctrl-C stops it.")
        bot = Bot(
            with_caller(store, interface=platform.name, labels={}),
            Platforms(settings, platform),
            platform.name,
        )
        platform.poll(bot.receive, once=once)
