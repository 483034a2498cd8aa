"""POST /v1/turns. tests/integrations/typescript runs it through the AI SDK."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from reticent.answers import proxy, turns
from reticent.core.client import invoke
from reticent.errors import Conflict
from tests.support import texts


def turn(api, *contents, headers=None, **fields):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(contents)]
    response = api.post("/v1/turns", json={"user": "ana", "messages": messages, **fields}, headers=headers)
    assert response.status_code == 200, response.text
    return response.json()


def turn_here(scope, text, **fields):
    """In this process, where a test's patches apply."""
    return invoke(scope, turns.prepare_turn, messages=[{"role": "user", "content": text}], **fields)


def test_turn_adds_memory_and_names_the_sources_of_the_reply(api, ana):
    note = ana.remember("The boiler is serviced in March")
    prepared = turn(api, "When is the boiler serviced?", session="s")
    system, question = prepared["messages"]
    assert system["role"] == "system"
    assert "serviced in March" in question["content"]
    assert question["content"].endswith("When is the boiler serviced?")
    assert prepared["reply"]["derived_from"] == [note.id]

    reply = prepared["reply"] | {"content": "In March."}
    api.post("/v1/messages", json={"user": "ana", "messages": [reply]}).raise_for_status()
    assert [message.text for message in ana.messages(session="s")] == [
        "When is the boiler serviced?",
        "In March.",
    ]
    ana.forget(note.id)
    assert [message.text for message in ana.messages(session="s")] == ["When is the boiler serviced?"]


def test_retried_turn_gets_its_prompt_again_and_is_stored_once(api, ana):
    first, second = (turn(api, "Hello there", headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert first["messages"] == second["messages"]
    assert texts(ana.messages()) == ["Hello there"]


def test_turn_without_store_stores_nothing(api, ana):
    assert turn(api, "Hello there", store=False)["reply"] is None
    assert texts(ana.messages()) == []


def test_forgotten_message_leaves_the_history_and_the_reply_is_not_stored(api, ana):
    turn(api, "My medication is sertraline, 50 mg.")
    prepared = turn(
        api,
        "My medication is sertraline, 50 mg.",
        "Noted.",
        "Please forget what I told you about my medication.",
    )
    assert [(one["kind"], one["status"]) for one in prepared["requests"]] == [("forget", "done")]
    assert "sertraline" not in str(prepared["messages"])
    assert prepared["reply"] is None


def test_history_that_a_newcomer_may_not_read_is_withheld(api, villa):
    turn(api, "The offer is 410,000", chat="owners")
    villa.chats.add("owners", "eli")
    prepared = turn(api, "The offer is 410,000", "Noted.", "What was the offer?", chat="owners")
    assert "410" not in str(prepared["messages"])


def test_follow_up_sent_alone_is_searched_with_its_stored_session(api, ana):
    cities = ["Graz", "Leeds", "Turin", "Ghent", "Porto", "Malmo", "Lyon", "Cork"]
    ana.remember_many([f"The city of {city} has a fine old town" for city in cities])
    ana.remember("Noor teaches cello in Utrecht")
    ana.add_messages([{"content": "Where does Noor teach cello?"}], session="s")

    _, question = turn(api, "which city is that again?", session="s", preset="compact")["messages"]

    assert "Utrecht" in question["content"]
    assert "recent_messages" not in question["content"]


def test_forgotten_text_leaves_earlier_tool_calls_and_results(api, ana):
    def exchange(question, argument, result):
        function = {"name": "look_up", "arguments": f'{{"for": "{argument}"}}'}
        return [
            {"role": "user", "content": question},
            {"role": "assistant", "tool_calls": [{"id": question, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": question, "content": result},
            {"role": "assistant", "content": "Done."},
        ]

    said = ana.add_messages([{"content": "I take sertraline."}])[0]
    ana.forget(said.id)
    messages = [
        *exchange(said.text, "my pills", "An antidepressant"),
        *exchange("Order more.", "Sertraline", "Sertraline ordered"),
        *exchange("Weather?", "Lisbon", "Rain"),
        {"role": "user", "content": "Thanks"},
    ]

    prepared = api.post("/v1/turns", json={"user": "ana", "messages": messages}).json()

    sent = prepared["messages"]
    calls = [one["tool_calls"][0]["function"] for one in sent if "tool_calls" in one]
    assert calls == [{"name": "look_up", "arguments": text} for text in ("{}", "{}", '{"for": "Lisbon"}')]
    assert [one["content"] for one in sent if one["role"] == "tool"] == ["[forgotten]", "[forgotten]", "Rain"]
    assert prepared["forgotten_words"] == ["sertraline", "take"]


def test_unstored_answer_to_a_request_to_forget_leaves_the_history_too(api, ana):
    history = ["My medication is sertraline.", "Noted.", "Forget what I told you about my medication."]
    turn(api, history[0])
    turn(api, *history)
    prepared = turn(api, *history, "I will not mention your antidepressant.", "Any plans?", "None.", "Why?")
    assert [message["content"] for message in prepared["messages"][1:-1]] == [
        *["[forgotten]"] * 4,
        *("Any plans?", "None."),
    ]


@pytest.mark.parametrize("text", ["Hello there", "Remember that I cycle to work"])
@pytest.mark.parametrize("ref", [None, "t1"])
def test_late_turn_keeps_its_time_and_is_stored_once_across_midnight(ana, monkeypatch, text, ref):
    class Tomorrow(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=1)

    at = datetime.now(UTC) - timedelta(hours=3)
    turn_here(ana, text, at=at, ref=ref)
    monkeypatch.setattr("reticent.answers.completions.datetime", Tomorrow)
    turn_here(ana, text, at=at, ref=ref)
    assert [(one.text, one.valid_from) for one in ana.messages()] == [(text, at)]


def test_ref_tells_a_retry_from_the_same_words_said_again(api, ana):
    said = {"a": "I take sertraline.", "b": "Forget that", "c": "Yes please", "d": "Yes please"}
    for ref in "abcdb":
        turn(api, said[ref], ref=ref)
    assert texts(ana.messages()) == ["Forget that", "Yes please", "Yes please"]


def post_at(api, at, text="I have a zqxwombat", **fields):
    messages = [{"role": "user", "content": text}]
    return api.post("/v1/turns", json={"user": "ana", "messages": messages, "at": at.isoformat(), **fields})


@pytest.mark.parametrize("immediately", [False, True])
@pytest.mark.parametrize("subject", [{"user": "ana"}, {"chat": "owners"}])
def test_turn_from_before_an_erasure_is_refused(api, villa, subject, immediately):
    at = datetime.now(UTC)
    villa.privacy.erase(**subject, immediately=immediately)
    for store in (True, False):
        response = post_at(api, at, store=store, **subject)
        assert (response.status_code, "was erased" in response.text) == (409, True)
    assert post_at(api, at, user="eli").status_code == 200
    assert post_at(api, datetime.now(UTC), "I am back").status_code == 200
    assert texts(villa.scope(user="ana").messages()) == ["I am back"]


@pytest.mark.parametrize("text", ["I have a zqxwombat", "Remember that I have a zqxwombat"])
def test_purge_between_the_check_and_the_write_is_not_undone(villa, monkeypatch, text):
    follow = proxy.follow_requests

    def after_a_purge(*arguments):
        with ThreadPoolExecutor() as other:
            other.submit(villa.privacy.erase, user="ana", immediately=True).result()
        return follow(*arguments)

    monkeypatch.setattr(proxy, "follow_requests", after_a_purge)
    with pytest.raises(Conflict, match="was erased"):
        turn_here(villa.scope(user="ana"), text, at=datetime.now(UTC))
    assert "ana" not in [user.id for user in villa.users.list()]
