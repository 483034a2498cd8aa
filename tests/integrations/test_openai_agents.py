import asyncio
import threading
from asyncio import run

import pytest
from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    RunConfig,
    Runner,
    Session,
    SessionSettings,
    function_tool,
)
from openai import AsyncOpenAI

from reticent import AsyncReticent, InvalidInput, LimitExceeded
from reticent.integrations.openai_agents import ReticentSession
from tests.support import chat_model

TURN = [
    {"role": "user", "content": [{"type": "input_text", "text": "Is it raining?"}]},
    {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "abc"},
    {"type": "function_call", "call_id": "1", "name": "sky", "arguments": '{"b":  1}'},
    {"type": "function_call", "call_id": "2", "name": "sky", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "1", "output": "wet\0"},
    {"type": "function_call_output", "call_id": "2", "output": ""},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It pours."}]},
]


@pytest.fixture
def session(ana):
    return ReticentSession("s", ana)


def test_the_runner_remembers_a_turn_with_a_tool(session, ana):
    @function_tool
    def weather(city: str) -> str:
        return f"Snow in {city}"

    async def talk(url):
        async with AsyncOpenAI(base_url=url, api_key="none") as client:
            agent = Agent("guide", tools=[weather], model=OpenAIChatCompletionsModel("m", client))
            config = RunConfig(tracing_disabled=True)
            await Runner.run(agent, "Should I ski?", session=session, run_config=config)
            return await Runner.run(agent, "Thanks", session=ReticentSession("s", ana), run_config=config)

    with chat_model.serving() as model:
        model.script = ["tool"]
        result = run(talk(model.url))
    sent = model.requests[-1]["messages"]
    assert [message["role"] for message in sent] == ["user", "assistant", "tool", "assistant", "user"]
    assert sent[2]["content"] == "Snow in Oslo"
    assert run(session.get_items()) == result.to_input_list()
    assert ana.recall("skiing")[0].memory.text == "Should I ski?"
    assert isinstance(session, Session)


def test_items_come_back_verbatim_and_prompts_get_their_words(session, ana):
    run(session.add_items(TURN))
    assert run(session.get_items()) == TURN
    said = [message["content"] for message in ana.context("And now?", session="s").messages]
    assert {"Is it raining?", "It pours."} <= set(said)
    assert "openai_agents" not in str(said)


def test_large_items_come_back_or_are_refused_whole(session):
    large = [
        {"role": "user", "content": [{"type": "input_image", "image_url": "data:" + "A" * 900_000}]},
        {"type": "function_call_output", "call_id": "1", "output": "row\n" * 100_000},
        {"role": "assistant", "content": "So" + " " * 100_000 + "long"},
    ]
    run(session.add_items(large))
    with pytest.raises(LimitExceeded, match="1024 KB"):
        run(session.add_items([TURN[0], {**large[1], "output": "x" * 2**20}]))
    assert run(session.get_items()) == large


def test_a_limit_never_parts_a_call_from_its_result(session, ana):
    run(session.add_items(TURN))
    for limit, start in {0: 7, 1: 6, 2: 6, 3: 6, 4: 6, 5: 6, 6: 1, 7: 0, 999: 0}.items():
        assert run(session.get_items(limit)) == TURN[start:]
    assert run(ReticentSession("s", ana, session_settings=SessionSettings(limit=1)).get_items()) == TURN[6:]


@pytest.mark.slow
def test_a_long_session_is_read_and_cleared_whole(session):
    items = [{"type": "web_search_call", "id": str(n)} for n in range(230)]
    run(session.add_items(items))
    assert run(session.get_items()) == items
    assert run(session.get_items(210)) == items[20:]
    run(session.clear_session())
    assert (run(session.get_items()), run(session.pop_item())) == ([], None)


def test_concurrent_pops_each_take_their_own_item(session):
    async def pop_four():
        return await asyncio.gather(*(session.pop_item() for _ in range(4)))

    run(session.add_items(TURN))
    popped = run(pop_four())
    assert all(item in popped for item in TURN[3:])
    assert run(session.get_items()) == TURN[:3]


def test_the_same_id_opens_nothing_to_another_scope(villa, session):
    run(session.add_items(TURN))
    for scope in (villa.scope(user="ben"), villa.scope(user="ana", chat="owners"), villa.scope()):
        other = ReticentSession("s", scope)
        assert run(other.get_items()) == []
        run(other.clear_session())
    assert run(session.get_items()) == TURN


def test_revised_and_plain_messages_are_read_as_their_words(session, ana):
    run(session.add_items(TURN[:1]))
    ana.revise(ana.messages("s")[0].id, "Is it dry?")
    ana.add_messages([{"role": "assistant", "content": "Yes"}], session="s")
    assert [item["content"] for item in run(session.get_items())] == ["Is it dry?", "Yes"]


def test_no_call_runs_on_the_event_loop(ana):
    threads = set()

    class Watched:
        def __getattr__(self, name):
            threads.add(threading.current_thread())
            return getattr(ana, name)

    session = ReticentSession("s", Watched())
    threads.clear()
    for call in (session.add_items(TURN), session.get_items(), session.pop_item(), session.clear_session()):
        run(call)
    assert threads
    assert threading.current_thread() not in threads


def test_an_async_scope_is_refused(url):
    async def attempt():
        async with AsyncReticent(url) as store:
            ReticentSession("s", store.scope(user="ana"))

    with pytest.raises(InvalidInput, match="AsyncScope"):
        run(attempt())


def test_session_after_a_join_has_no_earlier_item_and_no_result_without_its_call(villa):
    session = ReticentSession("s", villa.scope(user="ana", chat="staff"))
    run(session.add_items(TURN[:3]))
    villa.chats.add("staff", "ben")
    answer = {"role": "assistant", "content": "It is dry."}
    run(session.add_items([{"type": "function_call_output", "call_id": "1", "output": "dry"}, answer]))
    assert run(session.get_items()) == run(session.get_items(5)) == [answer]
