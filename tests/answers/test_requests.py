"""Requests in ask and the proxy."""

import pytest

from reticent import InvalidInput
from tests.support import texts

PILLS = "I take sertraline, my medication for anxiety, every morning."
FORGET = "Please forget what I told you about my medication."
CODE, DELETE = "My locker code is 48213 and it is by the pool.", "Delete the code 48213 from your memory."


def test_ask_forgets_before_it_builds_the_prompt_and_tells_the_model(asking, model):
    ana = asking.scope(user="ana")
    ana.ask(PILLS)
    model.says = "Your medication is forgotten."
    [outcome] = ana.ask(FORGET).requests
    assert "sertraline" not in model.prompt
    assert "I have forgotten that." in model.prompt
    ana.ask("What do I take?")
    assert outcome.status == "done"
    assert "medication" not in model.prompt


def test_the_reply_is_stored_without_the_value(asking, model):
    ana = asking.scope(user="ana")
    ana.ask(CODE)
    model.says = "48213 is gone."
    ana.ask(DELETE)
    assert "48213" not in model.prompt + " ".join(texts(ana.memories()))


def test_a_later_question_and_its_answer_are_stored_without_the_value(asking, model):
    ana = asking.scope(user="ana")
    ana.ask(CODE)
    ana.ask(DELETE)
    model.says = "You say that it was 48213."
    [outcome] = ana.ask("Was it 48213?").requests
    assert (outcome.is_repeat, len(outcome.memories)) == (True, 2)
    assert "48213" not in " ".join(texts(ana.memories()))


def test_an_agent_or_a_call_can_switch_it_off(asking):
    asking.agents.put("deaf", follow_requests=False)
    ana = asking.scope(user="ana")
    ana.ask(PILLS)
    assert asking.scope(user="ana", agent="deaf").ask(FORGET).requests == []
    assert ana.ask(FORGET, follow_requests=False).requests == []
    assert PILLS in texts(ana.memories())


def test_without_storing_it_forgets_what_is_named_and_keeps_nothing(asking):
    ana = asking.scope(user="ana")
    ana.add_messages([{"content": PILLS}, {"content": "The roof leaks."}])
    prompts = ("Forget that.", "Remember that my gate code is 4711.", FORGET)
    assert [ana.ask(one, store=False).requests[0].status for one in prompts] == ["unclear", "refused", "done"]
    assert texts(ana.memories()) == ["The roof leaks."]


def test_a_key_that_only_reads_forgets_nothing(asking, model):
    asking.scope(user="ana").ask(PILLS)
    reader = asking.authenticate(asking.keys.create("reader", rights=["read"]).secret).scope(user="ana")
    assert reader.ask(FORGET, store=False).requests[0].status == "refused"
    assert "sertraline" in model.prompt


def test_a_failure_of_the_model_says_what_was_done(asking, model):
    ana = asking.scope(user="ana")
    ana.ask(PILLS)
    model.by_model = {"plain": 400}
    with pytest.raises(InvalidInput, match="I have forgotten that"):
        ana.ask(FORGET)


@pytest.mark.parametrize(("said", "asked", "word"), [(PILLS, FORGET, "sertraline"), (CODE, DELETE, "48213")])
def test_the_proxy_takes_what_was_forgotten_out_of_a_resent_history(
    client_for, ana, model, said, asked, word
):
    chat, history, reported = client_for(user="ana").chat.completions.with_raw_response, [], []
    for turn, text in enumerate((said, asked, "What do you know?", "And the weather?")):
        model.says = f"Noted: {word}." if turn < 2 else "Nothing."
        history.append({"role": "user", "content": text})
        reported.append(chat.create(model="m", messages=history).headers.get("X-Reticent-Requests"))
        history.append({"role": "assistant", "content": model.says})
        assert (word in model.prompt) == (turn == 0)
    assert reported == [None, "forget=done", None, None]
    assert word not in " ".join(texts(ana.memories()))


def test_the_proxy_follows_only_the_new_turn(client_for, ana):
    ana.remember(PILLS)
    roles = ("user", "assistant", "user")
    history = [
        {"role": role, "content": text} for role, text in zip(roles, (FORGET, "No.", "Hi"), strict=True)
    ]
    client_for(user="ana").chat.completions.create(model="m", messages=history)
    assert PILLS in texts(ana.memories())


@pytest.mark.slow
def test_the_same_request_after_other_messages_is_no_retry(client_for, ana):
    chat = client_for(user="ana").chat.completions
    for text in (PILLS, FORGET, "My medication is now fluoxetine.", FORGET):
        chat.create(model="m", messages=[{"role": "user", "content": text}])
    assert "medication" not in " ".join(texts(ana.memories()))


class Conversation:
    """One of a client's conversations, with no session header."""

    def __init__(self, client):
        self.chat, self.history = client.chat.completions.with_raw_response, []

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        response = self.chat.create(model="m", messages=self.history)
        self.history.append({"role": "assistant", "content": "All is well."})
        return response.headers.get("X-Reticent-Requests")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "answer", "result"),
    [
        (["The launch moves to Friday. Tell the team."], "Yes", "confirm=done"),
        ([PILLS, FORGET], "Undo that", "undo=done"),
        ([CODE, DELETE], "Undo that", "undo=done"),
    ],
)
def test_a_yes_or_an_undo_stays_in_its_own_conversation(store, client_for, said, answer, result):
    store.users.put("ana", role="employee")
    client = client_for(user="ana")
    first, second, new = Conversation(client), Conversation(client), Conversation(client)
    second.say("Shall we plan a trip?")
    assert [first.say(text) for text in said][-1]
    assert [new.say(answer), second.say(answer), first.say(answer)] == [None, None, result]


@pytest.mark.parametrize("asked", [FORGET, "Forget that I am seeing a therapist."])
@pytest.mark.parametrize("calls_a_tool", [False, True])
def test_the_proxy_neither_keeps_nor_resends_a_paraphrase_in_the_answer_to_a_request(
    client_for, ana, model, asked, calls_a_tool
):
    chat, history = client_for(user="ana").chat.completions, []

    def send(message):
        history.append(message)
        history.append(
            chat.create(model="m", messages=history).choices[0].message.model_dump(exclude_none=True)
        )

    send({"role": "user", "content": PILLS})
    model.says, model.script = "I will not bring up your low mood.", ["tool"] * calls_a_tool
    send({"role": "user", "content": asked})
    if calls_a_tool:
        send({"role": "tool", "tool_call_id": "call-1", "content": "Deleted."})
    model.says = "Sunny."
    send({"role": "user", "content": "And the weather?"})

    assert "low mood" not in model.prompt + " ".join(texts(ana.memories()))
