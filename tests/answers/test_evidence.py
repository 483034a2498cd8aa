"""What a prompt shows of the past, and how that reads."""

import re
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest

from reticent import Policy
from reticent.answers import wording
from tests.support import texts

CONVERSATIONS = {
    "2024-01-15": [
        "I work as a nurse at the Royal Infirmary in Leeds",
        "That must be demanding. How many shifts do you do a week?",
        "four, mostly nights",
        "Get some rest.",
    ],
    "2024-02-10": [
        "my partner Noor teaches cello",
        "Lovely.",
        "her sister Samira is a vet and lives in Ghent",
        "Two busy people.",
    ],
    "2024-03-05": [
        "my aunt Ruth turns seventy in June",
        "A big one!",
        "her sister Edith is a retired judge",
        "Impressive.",
    ],
    "2024-04-20": [
        "Which novel should I take on the ferry?",
        "Piranesi, by Susanna Clarke.",
        "the boiler is leaking again",
        "Turn off the valve, and call a plumber.",
    ],
}


def turns(*said, at=None):
    return [
        {"role": role, "content": text, "at": at}
        for role, text in zip(cycle(["user", "assistant"]), said, strict=False)
    ]


def snippets(context):
    return re.search(r"(?s)<rag_snippets>\n(.*)\n</rag_snippets>|$", context.text)[1] or ""


def unnumbered(context):
    return re.sub(r"(?m)^\[\d+\] ", "", snippets(context))


@pytest.fixture
def ida(store):
    ida = store.scope(user="ida")
    for day, said in CONVERSATIONS.items():
        ida.add_messages(turns(*said, at=f"{day}T18:00:00Z"), session=day)
    return ida


def test_messages_are_whole_and_in_their_order_under_their_dates(ida):
    context = ida.context("Tell me everything", limit=16)

    assert re.sub(r" \(changed later.*?\)", "", unnumbered(context)).splitlines() == [
        line
        for day, said in CONVERSATIONS.items()
        for line in (
            f"{datetime.fromisoformat(day):%a} {day}:",
            *(f"{turn['role']}: {turn['content']}" for turn in turns(*said)),
        )
    ]
    for number, hit in enumerate(context.hits, 1):
        assert re.search(rf"(?m)^\[{number}\] .*: {re.escape(hit.memory.text)}$", context.text)


def test_reply_comes_with_its_question_unless_a_filter_or_a_policy_refuses_that(store, ida):
    class NoQuestions(Policy):
        def keep(self, hit, request):
            return "?" not in hit.memory.text

    store.policies.register("no-questions", NoQuestions())
    ida.add_messages(
        [
            {"content": "What is the gate code?"},
            {"role": "assistant", "content": "Zebra 4471.", "tags": ["safe"]},
        ]
    )

    context = ida.context("Susanna Clarke", limit=1)

    assert snippets(context).splitlines()[1:] == [
        "user: Which novel should I take on the ferry?",
        "[1] assistant: Piranesi, by Susanna Clarke.",
    ]
    assert ida.messages("2024-04-20")[0].id in context.sources
    assert "… How many shifts do you do a week?\n[1] user: four" in ida.context("mostly nights", limit=1).text
    assert "gate code" in ida.context("Zebra 4471", limit=1).text
    assert "gate code" not in ida.context("Zebra 4471", tags=["safe"]).text
    assert "gate code" not in ida.context("Zebra 4471", policy="no-questions").text


def test_reply_comes_without_a_question_that_the_room_may_not_read(store):
    store.chats.put("group", participants=["ana", "ben"])
    store.scope(user="ana", chat="group").add_messages(
        [{"content": "Is the merger on?", "visibility": "private"}]
    )
    ben = store.scope(user="ben", chat="group")
    ben.add_messages([{"content": "Friday at noon"}])

    assert unnumbered(ben.context("Friday")).splitlines()[1:] == ["ben: Friday at noon"]


def test_unrelated_question_gets_little_and_no_summary(ida):
    context = ida.context("What is the atomic weight of tungsten?", session="new")
    assert ("<recent_summary>" in context.text, len(context.hits) <= 5) == (False, True)


def test_thanks_get_few_memories(ana):
    ana.add_messages({"content": f"Thanks for tip {n}!"} for n in range(20))
    assert len(ana.context("Great, thanks!").hits) == 3


@pytest.mark.slow
def test_default_fills_its_tokens_when_much_is_relevant(ana):
    ana.add_messages(
        {"content": f"I spent {n} euros on groceries at the market on trip {n}, mostly on fruit and bread."}
        for n in range(100)
    )
    context, brief = (ana.context("What did I spend on groceries?", preset=p) for p in ("default", "brief"))
    assert 1_300 < context.memory_tokens <= 1_550
    assert (len(context.hits) > 40, len(brief.hits)) == (True, 5)
    assert all(hit.memory.text in context.text for hit in context.hits)


@pytest.mark.parametrize("query", ["Where were we?", "what did we talk about last time?"])
def test_question_about_the_last_conversation_gets_it_whole(ida, query):
    summary = ida.context(query, session="new").text.split("last conversation, Sat 2024-04-20")[1]
    assert all(text in summary for text in CONVERSATIONS["2024-04-20"])


def test_repeats_appear_once_with_their_days(ana):
    for day in (1, 2, 3):
        ana.add_messages(
            turns("I paid 4 euros for a coffee", at=f"2024-05-0{day}T09:00:00Z"), session=str(day)
        )

    assert snippets(ana.context("coffee")) == (
        "Fri 2024-05-03:\n[1] user (also on 2024-05-01 and 1 more day): I paid 4 euros for a coffee"
    )


def test_earlier_questions_leave_room_for_their_answer(ana):
    ana.add_messages(turns("The spare key is under the blue flowerpot"), session="told")
    for number, ending in enumerate(
        ["", " again", " now", " kept", " hidden", " today", " exactly", " please"]
    ):
        ana.add_messages(turns(f"Where is the spare key{ending}?"), session=str(number))

    assert "blue flowerpot" in ana.context("Where is the spare key?", preset="compact").text


def test_changed_memory_points_to_its_correction(ana):
    ana.add_messages(turns("my mum's birthday is on 14 March", "Noted.", "wait no sorry, its the 16th"))

    shown = snippets(ana.context("When is my mum's birthday?"))

    number = re.search(r"\(changed later, see (\[\d\])\): my mum's birthday", shown)[1]
    assert f"{number} user: wait no sorry, its the 16th" in shown


def test_long_message_that_answers_comes_whole(ida):
    steps = "\n".join(
        f"{n}. Fold the sourdough {n} times, then let it rest under a cloth." for n in range(50)
    )
    ida.add_messages(turns("How do I make sourdough?", steps), session="baking")

    assert steps in ida.context("What were the steps for folding sourdough?").text


@pytest.mark.parametrize(
    ("asked", "answer", "sister"),
    [("What does Noor do?", "She teaches cello.", "Samira"), ("How old is aunt Ruth?", "Seventy.", "Edith")],
)
def test_follow_up_is_searched_with_the_conversation(ida, asked, answer, sister):
    ida.add_messages(turns(asked, answer), session="now")

    found = texts(ida.context("and her sister?", session="now", preset="brief").hits)

    assert sister in next(text for text in found if "her sister" in text)


def test_question_that_stands_alone_is_searched_alone(ida):
    ida.add_messages(turns("What does Noor do?", "She teaches cello."), session="now")
    query = "What is wrong with the boiler?"
    assert texts(ida.context(query, session="now").hits)[:2] == texts(ida.context(query).hits)[:2]


@pytest.mark.parametrize(
    ("query", "is_follow_up", "is_recap"),
    [
        ("which city is that again?", True, False),
        ("what about the other one", True, False),
        ("How old is he?", True, False),
        ("What did Noor say about her sister?", False, False),
        ("Is it safe to take ibuprofen?", False, False),
        ("thanks!", False, False),
        ("Is there a pharmacy near my flat?", False, False),
        ("When was the last time I saw a dentist?", False, False),
        ("What did we decide about the roof?", False, False),
        ("Where was I living in 2019?", False, False),
        ("What were we working on?", False, True),
        ("Remind me where we left off", False, True),
        ("Please summarise our previous conversation", False, True),
    ],
)
def test_wording_tells_follow_ups_and_recaps_from_other_questions(query, is_follow_up, is_recap):
    assert (wording.is_follow_up(query), wording.asks_for_recap(query)) == (is_follow_up, is_recap)


def test_group_prompt_says_who_asks_and_who_is_present(store):
    people = ["ana", "ben", "whatsapp:351910000000", "telegram:7"]
    store.chats.put("group", participants=people, strangers=True)
    store.scope(user="ana", chat="group").remember("I am bringing the tent")
    carla = store.scope(user="telegram:7", chat="group")
    carla.add_messages([{"content": "Hello", "speaker": "Carla"}], session="s")

    text = carla.context("Who has a tent?", session="s").text

    assert "<chat_participants>ana, ben, Carla, 1 more, people who are not known</chat_participants>" in text
    assert "<asked_by>Carla</asked_by>" in text
    assert "(note, by ana, today) I am bringing the tent" in text
    assert "asked_by" not in store.scope(user="ana").context("Who has a tent?").text


@pytest.mark.slow
@pytest.mark.parametrize(("stored", "hours_apart", "words"), [(0, 0, 5), (40, 0, 90), (30, 24, 5)])
def test_most_turns_start_as_the_turn_before_did(ana, stored, hours_apart, words):
    """For a new session, one that has filled the window, and one that is long enough to be summarised."""
    now = datetime.now(UTC)
    ana.remember_many(f"Plant number {n} needs water" for n in range(5))

    def say(n):
        at = now - timedelta(hours=hours_apart * (100 - n))
        ana.add_messages(turns(f"How is plant {n}?", f"Plant {n} is" + " very" * words, at=at), session="s")

    for n in range(stored):
        say(n)
    repeated, before = 0, []
    for n in range(stored, stored + 11):
        *start, _ = ana.context(f"How is plant {n}?", session="s").messages
        repeated += bool(before) and start[: len(before)] == before
        before = start
        say(n)
    assert repeated >= (8 if stored else 10)
