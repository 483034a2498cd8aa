"""Commands that run a chat bot."""

import signal
import sys
import threading
from contextlib import closing
from importlib import resources
from typing import TYPE_CHECKING, Annotated

import typer

from reticent.cli.commands import Group
from reticent.cli.shared_flags import StoreFlags, option
from reticent.errors import Unavailable

if TYPE_CHECKING:
    from reticent.store import Reticent

commands = Group()


@commands.standalone("telegram")
def telegram(
    once: Annotated[bool, option("Handle the waiting updates, then exit.", "--once")] = False,
) -> None:
    """Run the Telegram bot by polling, which needs no public address. Set RETICENT_TELEGRAM_TOKEN first."""
    from reticent.bots.bot import Bot
    from reticent.bots.platforms import Platforms
    from reticent.bots.telegram.platform import Telegram
    from reticent.store import application_of, with_caller
    from reticent.telemetry import logs

    with StoreFlags().open_store() as store:
        settings = application_of(store).settings
        platform = Telegram(settings)
        if not once:
            _start_background_work(store)
            logs.announce("Reticent is polling Telegram. Ctrl-C stops it.")
        bot = Bot(
            with_caller(store, interface=platform.name, labels={}),
            Platforms(settings, platform),
            platform.name,
        )
        platform.poll(bot.receive, once=once)


@commands.standalone("slack")
def slack(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Take events over HTTP on this port, instead of Socket Mode."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on, with --port.")] = "127.0.0.1",
    manifest: Annotated[
        bool, option("Print the manifest to create the Slack app from, then exit.", "--manifest")
    ] = False,
) -> None:
    """Run the Slack bot by Socket Mode, which needs no public address. Set RETICENT_SLACK_TOKEN first."""
    if manifest:
        typer.echo(resources.files("reticent.bots").joinpath("slack/manifest.yaml").read_text(), nl=False)
        return
    from reticent.bots.platforms import Platforms
    from reticent.bots.slack.app import SlackApp
    from reticent.bots.slack.platform import Slack
    from reticent.store import application_of
    from reticent.telemetry import logs

    with StoreFlags().open_store() as store:
        settings = application_of(store).settings
        platform = Slack(settings)
        # A wrong token is reported now, and not at the first event.
        workspace = platform.workspace.bot.team_id
        if port is not None:
            _serve_slack_events(store, host, port)
            return
        with closing(SlackApp(store, Platforms(settings, platform))) as app, app.socket_mode():
            _start_background_work(store)
            # The events that are being handled are finished on the way out.
            signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
            logs.announce(f"Reticent is listening to the Slack workspace {workspace}. Ctrl-C stops it.")
            threading.Event().wait()


def _serve_slack_events(store: "Reticent", host: str, port: int) -> None:
    # This import comes first, because it reports a missing extra.
    from reticent.server import run  # isort: skip
    from reticent.http import webhooks
    from reticent.store import application_of
    from reticent.telemetry import logs

    settings = application_of(store).settings
    if settings.slack_secret is None:
        raise Unavailable("Events over HTTP need the app's signing secret. Set RETICENT_SLACK_SECRET.")
    with run.listen(host, port) as listener:
        logs.to_stderr(settings.log_level)
        ready = f"Reticent is taking Slack's events at {run.address(listener)}/webhooks/slack"
        run.serve(store, listener, lambda: logs.announce(ready), build_app=webhooks.create_app)


def _start_background_work(store: "Reticent") -> None:
    from reticent.store import application_of
    from reticent.telemetry import logs

    application = application_of(store)
    logs.to_stderr(application.settings.log_level)
    application.warm_up()
    application.worker.start(with_scheduled_jobs=application.settings.serve_jobs)
