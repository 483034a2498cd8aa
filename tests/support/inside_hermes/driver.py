"""Runs in Hermes's environment. Each line of stdin calls a function below, and stdout gets its result."""

import asyncio
import json
import os
import sys
import threading
import traceback

results = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

from agent import memory_manager  # noqa: E402
from gateway.config import Platform, PlatformConfig  # noqa: E402
from gateway.platforms.base import BasePlatformAdapter, MessageEvent, SendResult  # noqa: E402
from gateway.run import GatewayRunner  # noqa: E402
from gateway.session import SessionSource  # noqa: E402
from hermes_cli.config import load_config, save_config, set_config_value  # noqa: E402
from hermes_cli.plugins import discover_plugins  # noqa: E402
from run_agent import AIAgent  # noqa: E402

PREFETCH_SECONDS = memory_manager._EXTERNAL_PREFETCH_TIMEOUT_S
# A loaded machine must not fail a test.
memory_manager._EXTERNAL_PREFETCH_TIMEOUT_S = 180
loop = asyncio.new_event_loop()
runner = GatewayRunner()
# The gateway does this when it starts.
discover_plugins()


class Adapter(BasePlatformAdapter):
    """A stand-in for a platform's connection. The gateway behind it is real."""

    async def connect(self, **_):
        return True

    async def disconnect(self):
        pass

    async def send(self, *_, **__):
        return SendResult(success=True, message_id="1")

    async def get_chat_info(self, chat_id):
        return {}


def _event(text, source, **fields):
    platform = Platform(source["platform"])
    if platform not in runner.adapters:
        runner.adapters[platform] = Adapter(PlatformConfig(enabled=True), platform)
    return MessageEvent(text=text, source=SessionSource(**{**source, "platform": platform}), **fields)


def _wait_until_stored(agents):
    for agent in agents:
        if agent._memory_manager:
            agent._memory_manager.flush_pending()


def message(text, source, interruption=None, is_queued=False, **fields):
    """Give the gateway a message, and return its answer. `interruption` is one that arrives during the turn.

    An adapter that knows the session to be busy has it queued. Otherwise the gateway keeps only its text.
    """
    run_conversation = AIAgent.run_conversation

    def interrupted(agent, *arguments, **options):
        AIAgent.run_conversation = run_conversation
        event = _event(**interruption)
        # The gateway treats messages of a turn's first seconds, and of an agent that is starting, differently.
        runner._running_agents[agent._gateway_session_key] = agent
        if is_queued:
            arrival = runner._handle_active_session_busy_message(event, agent._gateway_session_key)
        else:
            arrival = runner._handle_message(event)
        asyncio.run_coroutine_threadsafe(arrival, loop).result()
        return run_conversation(agent, *arguments, **options)

    if interruption:
        AIAgent.run_conversation = interrupted
    answer = loop.run_until_complete(runner._handle_message(_event(text, source, **fields)))
    _wait_until_stored(cached[0] for cached in runner._agent_cache.values())
    return answer


def telegram(messages):
    """Pass Bot API messages that arrive together through Hermes's own Telegram adapter, and then to the gateway."""
    from plugins.platforms.telegram.adapter import TelegramAdapter
    from telegram import Update

    adapter = TelegramAdapter(PlatformConfig(enabled=True, token="unused"))
    joined = loop.create_future()

    async def receive(event):
        joined.set_result(event)

    async def arrive():
        for number, one in enumerate(messages):
            update = Update.de_json(
                {"update_id": number, "message": {"message_id": number, "date": 1, **one}}
            )
            await adapter._handle_text_message(update, None)
        return await asyncio.wait_for(joined, 120)

    adapter.handle_message = receive
    fields = vars(loop.run_until_complete(arrive()))
    kept = {name: fields[name] for name in ("text", "raw_message", "reply_to_text", "reply_to_message_id")}
    source = vars(fields["source"])
    names = ("platform", "chat_id", "chat_type", "thread_id", "user_id", "user_name")
    return message(source={name: source[name] for name in names}, **kept)


def plugin(is_enabled):
    """Make the gateway as it would be after a restart with the plugin enabled or not."""
    vars(runner).pop("_prepare_inbound_message_text", None)
    config = load_config()
    config["plugins"]["enabled"] = ["reticent"] if is_enabled else []
    save_config(config)
    discover_plugins(force=True)


def converse(text, **options):
    """Run one turn of a new agent, as Hermes's other hosts do. Return its answer and the warnings that it showed."""
    model, shown = load_config()["model"], []
    agent = AIAgent(
        model=model["default"],
        base_url=model["base_url"],
        api_key="unused",
        enabled_toolsets=["delegation"],
        quiet_mode=True,
        status_callback=lambda _, text: shown.append(text),
        **options,
    )
    answer = agent.run_conversation(text)["final_response"]
    _wait_until_stored([agent])
    agent.shutdown_memory_provider()
    return answer, shown


def cron(prompt):
    from cron.scheduler import run_job

    return run_job({"id": "abc123", "name": "briefing", "prompt": prompt})[2]


def configure(settings):
    for name, value in settings.items():
        set_config_value(name, str(value), force=True)


def wait_until_delivered():
    for thread in threading.enumerate():
        if thread.name == "reticent-outbox":
            thread.join(120)
            assert not thread.is_alive()


def prefetch_seconds():
    return PREFETCH_SECONDS


for line in sys.stdin:
    function, arguments = json.loads(line)
    try:
        outcome = [globals()[function](**arguments), None]
    except Exception:  # noqa: BLE001
        outcome = [None, traceback.format_exc()]
    print(json.dumps(outcome), file=results, flush=True)
