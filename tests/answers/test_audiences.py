"""Facts, prompts and stored answers under chat history and named audiences."""

import pytest

from tests.answers.test_extraction import by_pattern
from tests.support import texts

OSLO = [{"content": "I live in Oslo"}]


@pytest.fixture
def extracting(open_asking, model):
    model.says = by_pattern
    return open_asking(extract_facts=True)


def facts(store, user):
    return texts(store.scope(user=user).memories(types=["fact"], projects="*"))


@pytest.mark.parametrize("participants", [["ana", "eli", "ben"], ["eli", "ben"]])
def test_fact_keeps_its_messages_period_if_the_chat_changes_meanwhile(villa, extracting, model, participants):
    def change_the_chat(request):
        villa.chats.put("staff", participants=participants)
        return by_pattern(request)

    model.says = change_the_chat
    extracting.scope(user="ana", chat="staff").add_messages(OSLO)
    extracting.jobs.run("extract")
    assert (facts(villa, "eli"), facts(villa, "ben")) == (["Ana lives in Oslo"], [])

    extracting.scope(user="eli", chat="staff").add_messages([{"content": "I live in Rome"}])
    extracting.jobs.run("extract")
    assert facts(villa, "ben") == ["Ana lives in Rome"]
    assert "ana.city" not in model.prompt
    assert not villa.debug.drift().findings


@pytest.mark.parametrize(
    ("readers", "expected"),
    [
        ({"audience": {"users": ["max"]}}, {"ana", "max"}),
        ({"visibility": "private"}, {"ana"}),
        ({"tags": ["payroll"]}, {"ana"}),
    ],
)
def test_fact_has_its_messages_audience_and_ends_no_other_audiences_fact(
    villa, extracting, readers, expected
):
    room = extracting.scope(user="ana", chat="staff")
    room.add_messages([{"content": "I live in Rome"}])
    extracting.jobs.run("extract")
    room.add_messages(OSLO, **readers)
    extracting.jobs.run("extract")
    assert {
        user for user in ("ana", "eli", "max", "ben") if "Ana lives in Oslo" in facts(villa, user)
    } == expected
    assert facts(villa, "eli") == ["Ana lives in Rome"]


def test_window_and_stored_answers_of_an_earlier_period_reach_no_newcomer(villa, asking, model):
    room = asking.scope(user="ana", chat="staff")
    model.says = "The floor is 80 euros."
    room.ask("How low may we go?")
    villa.chats.add("staff", "ben")
    model.says = "Welcome."
    room.ask("Greet Ben, and tell him how low we go")
    assert "80 euros" not in model.prompt
    assert "How low may" not in model.prompt
    assert texts(villa.scope(user="ben").memories(projects="*")) == [
        "Greet Ben, and tell him how low we go",
        "Welcome.",
    ]


def test_answer_from_another_chat_is_read_only_by_those_in_both(villa, asking, model):
    villa.chats.put("deal", participants=["ana", "eli", "cat"])
    villa.scope(user="cat", chat="deal").remember("Cat's budget is 9,000 euros")
    room = asking.scope(user="ana", chat="staff")
    assert "9,000" not in room.context("What is Cat's budget?").text
    assert "9,000" in room.context("What is Cat's budget?", chats=["deal"]).text

    model.says = "It is 9,000 euros."
    assert room.ask("What is Cat's budget?", chats="*").id
    assert texts(room.messages())[-1] == model.says
    villa.chats.add("staff", "max", history=True)
    assert texts(villa.scope(user="max").memories(projects="*", chats="*")) == ["What is Cat's budget?"]


@pytest.mark.slow
@pytest.mark.parametrize("asker", ["eli", None])
def test_history_that_a_client_sends_again_after_a_join_is_neither_shown_nor_stored(
    villa, client_for, model, asker
):
    def send(messages, user):
        named = {"user": user} if user else {}
        client_for().chat.completions.create(
            model="auto", messages=messages, extra_headers={"X-Reticent-Chat": "staff"}, **named
        )

    history = [{"role": "user", "content": "Our floor is 80 euros"}]
    send(history, "ana")
    history += [{"role": "assistant", "content": model.says}, {"role": "user", "content": "Say that again"}]
    villa.chats.add("staff", "ben")
    model.says = "I cannot."
    send(history, asker)
    ben = villa.scope(user="ben", chat="staff")
    assert "80 euros" not in model.prompt
    assert texts(ben.messages()) == ["Say that again", "I cannot."]

    model.says = "Hello."
    history = [{"role": "user", "content": "Hi"}]
    send(history, "ben")
    send([*history, {"role": "assistant", "content": "Hello."}, {"role": "user", "content": "Bye"}], "ben")
    assert texts(ben.messages()) == ["Say that again", "I cannot.", "Hi", "Hello.", "Bye", "Hello."]
