import asyncio
import json

import pytest

from reticent import AsyncReticent, Forbidden, InvalidInput, LimitExceeded, Unavailable
from reticent.providers import breaker
from tests.support import embedders, interfaces, texts

TIERS = {"premium": ["grand"], "standard": ["usual", "spare"], "budget": ["cheap"]}


@pytest.fixture
def tiered(open_asking):
    store = open_asking(llm_model=None, llm_tiers=TIERS, llm_max_output_tokens=1000, llm_timeout=0.4)
    for name, price in {"grand": 100, "usual": 10, "cheap": 1}.items():
        store.prices.put(name, input=0, output=price)
    store.agents.put("best", model_tier="premium")
    return store


def test_ask_recalls_calls_and_stores_both_turns(asking, model):
    ana = asking.scope(user="ana")
    note = ana.remember("I cycle to work")
    asking.prices.put("plain", input=2, output=10)

    answer = ana.ask("How do I get to work?", session="s")

    assert (answer.text, texts(answer.hits), answer.model) == ("All is well.", [note.text], "plain")
    assert (answer.tokens, answer.cost) == (1100, pytest.approx(0.003))
    assert "I cycle to work" in model.prompt
    question, stored = ana.messages("s")
    assert (question.text, stored.id, stored.derived_from) == ("How do I get to work?", answer.id, [note.id])
    assert stored.metadata == {"model": "plain", "template": "default", "template_version": 0}
    assert ana.get(note.id).uses == 1
    ana.ask("And back?", session="s", store=False)
    assert [message["role"] for message in model.requests[-1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert len(ana.messages("s")) == 2


def test_stored_answer_and_those_that_follow_it_close_when_a_client_joins(villa, asking):
    villa.scope(user="ana", project="villa").remember("The roof margin is 30%", visibility="team")
    staff = asking.scope(user="ana", chat="staff")
    staff.ask("What is the roof margin?")
    staff.ask("Say that again", types=[])

    villa.chats.add("staff", "ben", history=True)

    assert [message.role for message in staff.messages()] == ["user", "user"]


def test_answer_that_was_told_a_goal_stays_private_when_someone_joins(asking):
    asking.users.put("ana", goal="Leave my job")
    asking.chats.put("direct", participants=["ana"])
    room = asking.scope(user="ana", chat="direct")
    room.ask("Any advice?")
    assert len(room.messages()) == 2
    asking.chats.add("direct", "ben", history=True)
    assert texts(room.messages()) == ["Any advice?"]


def test_answer_that_could_repeat_a_private_one_stays_private_too(asking):
    asking.users.put("ana", goal="Leave my job")
    asking.chats.put("direct", participants=["ana"])
    room = asking.scope(user="ana", chat="direct")
    room.ask("Any advice?")
    asking.users.put("ana", goal=None)
    room.ask("Say that again", types=[])
    asking.chats.add("direct", "ben", history=True)
    assert texts(room.messages()) == ["Any advice?", "Say that again"]


def test_answer_rests_on_the_askers_own_message_that_has_a_restricted_tag(villa, asking):
    villa.chats.put("direct", participants=["ana"])
    room = asking.scope(user="ana", chat="direct")
    room.revise(room.add_messages([{"content": "Eli earns 900"}])[0].id, tags=["payroll"])
    room.ask("Say that again", types=[])
    villa.chats.add("direct", "eli", history=True)
    assert texts(room.messages()) == ["Say that again"]


def test_authorization_that_was_meant_for_openai_is_not_sent_elsewhere(open_asking, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer sk-private")
    with embedders.endpoint(lambda body: (400, {}, {})) as (url, requests), pytest.raises(InvalidInput):
        open_asking(llm_url=url, llm_api_key="own").scope(user="ana").ask("Hi")
    assert [request["authorization"] for request in requests] == ["Bearer own"]


def test_with_memory_off_it_answers_and_says_that_nothing_was_kept(asking, model):
    asking.scope(user="ana").remember("I cycle")
    asking.agents.put("guest", system_prompt="Be kind.", memory=False)

    answer = asking.scope(user="ana", agent="guest").ask("Do I cycle?")

    assert (answer.skipped, answer.id, "Be kind." in model.prompt, "I cycle\\n" in model.prompt) == (
        "memory_off",
        None,
        True,
        False,
    )
    assert len(list(asking.scope(user="ana").memories())) == 1


def test_stream_gives_pieces_and_then_stores_the_whole(asking, url, tenant, model):
    ana = asking.scope(user="ana")
    stream = ana.ask("Hello?", stream=True)
    assert (stream.answer, ana.messages()) == (None, [])
    assert (list(stream), stream.answer.tokens, texts(ana.messages())) == (
        ["All ", "is well."],
        1100,
        ["Hello?", "All is well."],
    )

    with ana.ask("Never mind", stream=True) as abandoned:
        next(abandoned)
    assert len(ana.messages()) == 2
    assert sum(cost.calls for cost in asking.costs()) == 2

    async def main():
        async with AsyncReticent(url, tenant=tenant, llm_url=model.url, llm_model="plain") as store:
            pieces = await store.scope(user="ben").ask("Hello?", stream=True)
            return "".join([piece async for piece in pieces]), pieces.answer.text

    assert asyncio.run(main()) == ("All is well.",) * 2


def test_router_goes_by_model_then_tier_and_steps_down_for_a_budget(tiered, model):
    tiered.agents.put("own", model="special")
    asked = [
        ({}, None),
        ({"agent": "own"}, None),
        *(({"agent": "best"}, budget) for budget in (None, 0.1, 0.05, 0.002)),
    ]

    answers = [tiered.scope(user="ana", **scope).ask("Hi", budget=budget) for scope, budget in asked]

    assert [answer.model for answer in answers] == ["usual", "special", "grand", "grand", "usual", "cheap"]
    assert answers[1].cost is None
    with pytest.raises(LimitExceeded, match=r"none was called.*spare: no price, cheap: \$0.001"):
        tiered.scope(user="ana").ask("Hi", budget=0.0009)
    assert len(model.requests) == len(asked)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("fault", "tries"), [(429, 3), (401, 1), ("error", 1), ("hang", 1)])
def test_failure_falls_to_the_next_model(tiered, model, fault, tries, stream):
    model.by_model["usual"] = fault
    answer = tiered.scope(user="ana").ask("Hi", stream=stream)
    if stream:
        assert "".join(answer) == "All is well."
    assert model.models in (["usual"] * count + ["spare"] for count in range(min(tries, 2), tries + 1))


@pytest.mark.parametrize("fault", ["cut", "late error", "stall"])
def test_stream_that_breaks_off_is_an_error_and_stores_nothing(tiered, model, fault):
    model.script = [fault]
    ana = tiered.scope(user="ana")
    stream = ana.ask("Hi", stream=True)
    assert next(stream) == "All "
    with pytest.raises(Unavailable, match="part of the way") as raised:
        next(stream)
    assert (ana.messages(), stream.answer, "quoting" in str(raised.value)) == ([], None, False)


def test_breaker_opens_after_five_failures_and_lets_one_trial_through(asking, model, monkeypatch):
    ana = asking.scope(user="ana")
    model.script = [400] * 6
    for _ in range(6):
        with pytest.raises(InvalidInput, match="refused"):
            ana.ask("Hi")
    model.script = ["error"] * 5
    for number in range(7):
        monkeypatch.setattr(breaker, "PAUSE_SECONDS", 60)
        with pytest.raises(Unavailable, match="keeps failing" if number > 4 else "an error"):
            ana.ask("Hi")
    assert (len(model.requests), ana.messages()) == (11, [])

    later = breaker.time.monotonic() + 61
    monkeypatch.setattr(breaker, "time", type("Later", (), {"monotonic": staticmethod(lambda: later)}))
    assert ana.ask("Hi").text == "All is well."


def test_keys_need_write_keep_to_the_set_models_and_have_a_limit_each_hour(open_asking):
    store = open_asking(model_rate_limit=2)
    reader, ana = (
        store.authenticate(store.keys.create("k", user="ana", rights=rights).secret).scope()
        for rights in (["read"], None)
    )
    with pytest.raises(Forbidden, match="write"):
        reader.ask("Hi")
    with pytest.raises(InvalidInput, match="not one of those"):
        ana.ask("Hi", model="dear")
    assert reader.ask("Hi", store=False).id is None
    with pytest.raises(LimitExceeded, match="each hour") as raised:
        ana.ask("Hi")
    assert raised.value.retry_after > 3000
    assert store.scope(user="ana").ask("Hi", model="dear").model == "dear"


@pytest.mark.slow
def test_costs_are_broken_down_and_an_unknown_price_is_not_zero(open_asking, model, cli):
    with embedders.endpoint(embedders.like_openai(embedders.Wrapped())) as (url, _):
        store = open_asking(embedder="text-embedding-3-small", embedder_url=url)
        store.projects.put("villa", members=["ana"])
        ana = store.scope(user="ana", agent="coach", project="villa", workflow="nightly", feature="tips")
        ana.remember("I cycle to work along the canal, every day")
        assert ana.ask("How do I travel?").cost is None
        model.usage = {**model.usage, "cost": 0.25}
        assert store.scope(user="ben").ask("Hi").cost == pytest.approx(0.25, abs=1e-4)

    embedding, chat = sorted(store.costs(), key=lambda cost: cost.kind)
    assert (embedding.cost, embedding.unpriced_calls) == (pytest.approx(embedding.input_tokens * 0.02e-6), 0)
    assert (chat.calls, chat.input_tokens, chat.cost, chat.unpriced_calls) == (2, 2000, 0.25, 1)
    for by, name in {
        "agent": "coach",
        "user": "ana",
        "project": "villa",
        "workflow": "nightly",
        "feature": "tips",
    }.items():
        (hers,) = [cost for cost in store.costs(by) if (cost.name, cost.kind) == (name, "model")]
        assert (hers.cost, 0.1 < hers.memory_share < 0.7) == (None, True)
    assert len(store.costs("day")) == 2
    assert store.costs(until="2020-01-01") == []
    assert store.audit.log(operation="answer").items[0].tokens >= 1100


@pytest.mark.slow
def test_http_and_the_command_line_ask_and_chat(asking_server, store, model, cli, monkeypatch, tmp_path):
    with interfaces.client(asking_server, store.keys.create("k", user="ana").secret) as client:
        assert client.post("/v1/ask", json={"prompt": "Hi"}).json()["text"] == "All is well."
        streamed = client.post("/v1/ask", json={"prompt": "Hi", "stream": True}).text
        model.script = ["cut"]
        assert "event: error" in client.post("/v1/ask", json={"prompt": "Hi", "stream": True}).text
    assert streamed.startswith('data: {"text":"All "}\n\n')
    assert json.loads(streamed.split("event: answer\ndata: ")[1])["model"] == "plain"

    monkeypatch.setenv("RETICENT_LLM_URL", model.url)
    monkeypatch.setenv("RETICENT_LLM_MODEL", "plain")
    assert cli("chat", "--user", "ben", stdin=b"One\n\nTwo\n") == "All is well.\n" * 2
    assert texts(store.scope(user="ben").messages())[::2] == ["One", "Two"]
    assert "--user" in cli.run("chat").err
    assert "unknown" in cli("costs", "--by", "user")

    model.says = lambda request: (
        json.dumps({"correct": "dog" in str(request)}) if "response_format" in request else "Yes"
    )
    questions = [{"text": "Which pet?", "answer": pet, "evidence": ["m"]} for pet in ("dog", "cat")]
    (tmp_path / "cases").write_text(
        json.dumps({"notes": [{"id": "m", "text": "A puppy"}], "questions": questions})
    )
    figures = cli.json("eval", "cases", "--answers")["answers"]
    assert (figures["accuracy"], figures["judged"], figures["mean_prompt_tokens"]) == (0.5, 2, 1000)
