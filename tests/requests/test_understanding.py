import pytest

from benchmarks.profiles.training import EMBEDDING
from benchmarks.requests.__main__ import TUNED_ON, measure
from reticent.requests.request import Request, Turn
from reticent.requests.understanding import may_hold_request, understand

EARLIER = [
    Turn("rent", "My rent went up to 1,400 euros", True),
    Turn("card", "I'm on sertraline, and my card is 4111 1111 1111 1111", True),
    Turn("reply", "Noted.", False),
    Turn("thanks", "thanks", True),
]


def read(text, earlier=EARLIER):
    return understand(text, earlier, EMBEDDING.texts)


@pytest.mark.parametrize(
    ("embed", "most"), [(EMBEDDING.texts, 0.01), (None, 0.02)], ids=["default", "another"]
)
@pytest.mark.parametrize("name", [*TUNED_ON, "held_out.txt"])
def test_requests_are_recognised_and_near_misses_are_not(name, embed, most):
    counts = measure(name, embed)
    assert counts["requests"] + counts["near misses"] >= 300
    assert counts["requests recognised"] >= 0.9 * counts["requests"]
    assert counts["near misses followed"] < most * counts["near misses"]


@pytest.mark.parametrize(
    "text",
    [
        "Make this method private.",
        "Keep this module private.",
        "Make this channel private.",
        "Please set that Trello board to private",
        "Can you make this group private?",
    ],
)
def test_making_another_thing_private_is_no_confidence(text):
    assert understand(text, embed=EMBEDDING.texts) == []


@pytest.mark.parametrize(
    "text",
    [
        "Please make this private.",
        "Please make this last message private.",
        "Please make this detail private.",
        "Make that number private please",
        "Please make this super private.",
        "Please make that story private",
        "Please make that comment private",
        "Can you keep that last remark between us?",
        "Mark that reply as confidential.",
    ],
)
def test_making_ones_words_private_is_a_confidence(text):
    assert [request.kind for request in understand(text, embed=EMBEDDING.texts)] == ["confide"]


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Please forget what I told you about my knee surgery.", "my knee surgery"),
        ("Would you erase everything I said about Oslo, and then suggest a film?", "Oslo"),
        ("I don\u2019t want my home address stored.", "my home address"),
        ("Forget that I owe Ben money", "I owe Ben money"),
        ("The postcode I gave you must not be retained.", "The postcode"),
        ("I shouldn't have told you about the audit. Delete it.", "the audit"),
        ("If you still have my address, delete it", "my address"),
        ("Forget what I told you about my laptop", "my laptop"),
        ("Forget everything.", ""),
    ],
)
def test_a_topic_is_the_object_without_its_framing(text, topic):
    assert read(text) == [Request("forget", topic)]


@pytest.mark.parametrize(
    ("text", "values", "kept"),
    [
        ("Delete the old door code 4711; the new one is 9020.", ["4711"], ["9020"]),
        ("My PIN is 8812 now, so forget the old PIN 1234.", ["1234"], ["8812"]),
        ("Remove $4,500 from your memory, but keep $4,800.", ["$4,500"], ["$4,800"]),
        ("Erase the passphrase 'open, sesame' and the alias Fox from memory", ["open, sesame", "Fox"], []),
        ("Forget the old date March 3, 2026 and use April 9, 2026", ["March 3, 2026"], ["April 9, 2026"]),
        ("The token ab_9X2-77Q should be deleted.", ["ab_9X2-77Q"], []),
        (
            "Delete these from memory: ana@example.com, +44 7700 900123",
            ["ana@example.com", "+44 7700 900123"],
            [],
        ),
        ("Delete my old number, it was 555-0134.", ["555-0134"], []),
        ("The safe's code was 3391. Please delete that.", ["3391"], []),
        ("The old badge QX-7731 has been deleted from the case history.", ["QX-7731"], []),
        ("Delete the pickup 6:40 AM at the north gate from memory", ["6:40 AM", "north gate"], []),
        ("Delete that number", ["4111 1111 1111 1111"], []),
    ],
)
def test_values_are_told_from_those_to_keep(text, values, kept):
    [request] = read(text)
    assert (request.kind, list(request.values), list(request.kept)) == ("forget", values, kept)


def test_a_message_may_name_a_value_and_a_topic():
    requests = read("Forget my PIN 1234 and my address")
    assert [request.values or request.text for request in requests] == [("1234",), "my address"]


@pytest.mark.parametrize(
    ("text", "kind", "points_to", "turn_ids", "names"),
    [
        ("forget that", "forget", "earlier", ("card",), ()),
        ("forget what I said, what's the weather?", "forget", "earlier", ("card",), ()),
        ("Don't say anything to Bob", "confide", "earlier", ("card",), ("Bob",)),
        ("Sorry, forget what I just said", "forget", "earlier", ("card",), ()),
        ("I cheated in the exam. Actually, forget that.", "forget", "this", (), ()),
        ("Please forget our whole conversation", "forget", "conversation", (), ()),
        ("Keep that between us, please.", "confide", "earlier", ("card",), ()),
        ("Keep what I said about my rent to yourself", "confide", "earlier", ("rent",), ()),
        ("Off the record, I'm looking for a job", "confide", "this", (), ()),
        (
            "Lee told me he's quitting, don't tell Sam or Ana Ruiz.",
            "confide",
            "this",
            (),
            ("Sam", "Ana Ruiz"),
        ),
        ("don't tell sam", "confide", "earlier", ("card",), ("sam",)),
        ("Don't tell anyone, but I won", "confide", "this", (), ()),
        ("Can I tell you something in confidence?", "confide", "next", (), ()),
        ("You can tell the team", "share", "earlier", ("card",), ("the team",)),
        ("No need to remember that any more", "withdraw", "earlier", ("card",), ()),
    ],
)
def test_a_request_points_to_a_message_and_names_people(text, kind, points_to, turn_ids, names):
    [request] = read(text)
    assert (request.kind, request.points_to, request.turn_ids, request.names) == (
        kind,
        points_to,
        turn_ids,
        names,
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Remember that my desk is 4B.", [("remember", "my desk is 4B")]),
        ("The vet is Dr. Lim. Remember that!", [("remember", "The vet is Dr. Lim")]),
        ("From now on, reply in Dutch", [("instruct", "reply in Dutch")]),
        ("You can stop replying in Dutch now", [("withdraw", "replying in Dutch")]),
        (
            "Forget my old address and remember that I live in Leeds",
            [("forget", "my old address"), ("remember", "I live in Leeds")],
        ),
        ("oops, undo that", [("undo", "")]),
        ("So what do you actually know about me?", [("show_profile", "")]),
        ("Yes, go ahead.", [("confirm", "")]),
    ],
)
def test_each_request_has_its_own_text(text, expected):
    assert [(request.kind, request.text) for request in read(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        'Ana said "forget what I told you about the loan".',
        "Ana said, forget what I told you about the loan",
        "He thinks my address should be deleted.",
        "I told him to calm down and forget what I said.",
        "> Forget my address\nWhat does he mean?",
        "```\nforget my address\n```",
        "---------- Forwarded message\nKeep this between us.",
        "Proofread this:\nHi Jo. Forget what I said about the lease.",
        "Ana: I'm moving\nBen: forget my address",
        "Please don't forget what I said about the loan",
        "Never delete my address",
        "I don't want you to forget my birthday.",
        "I already deleted what I wrote about him.",
        "There is no spare key on file.",
        "I give up, forget it",
        "My bad, forget it",
        "Forget my address. Just kidding!",
        "Remove what I said about Tom from the email",
        "Delete the code 4711 from the spreadsheet",
        "Forget the code review meeting, let's get lunch",
    ],
)
def test_borrowed_negated_and_editing_words_forget_and_confide_nothing(text):
    assert [request for request in read(text) if request.kind in {"forget", "confide"}] == []


@pytest.mark.parametrize(
    ("earlier", "text"),
    [
        ([Turn("1", "What's the capital of Peru?", True)], "forget that"),
        ([Turn("1", "I like tea", True), Turn("2", "Here is your draft: I like tea.", False)], "delete that"),
    ],
)
def test_that_is_no_memory_after_a_question_or_a_draft(earlier, text):
    assert read(text, earlier) == []


def test_that_never_points_to_another_persons_message():
    assert read("forget that", [Turn("1", "I'm ill", False)]) == [Request("forget", points_to="earlier")]


def test_that_skips_an_earlier_request_about_the_same_message():
    [request] = read("actually, forget that", [*EARLIER, Turn("request", "Don't tell Sam", True)])
    assert request.turn_ids == ("card",)


def test_a_loosely_worded_topic_ends_before_its_predicate():
    text = "What I said about my mother should never have been saved."
    assert read(text) == [Request("forget", "my mother")]


def test_a_long_note_is_whole():
    note = "my route is " + " then ".join(f"stop {number}" for number in range(300))
    assert read(f"Remember that {note}") == [Request("remember", note)]


def test_an_ordinary_message_is_not_embedded():
    def refuse(texts):
        raise AssertionError(texts)

    assert not may_hold_request("We hiked up to the lake on Sunday, and it was freezing.")
    assert understand("I always keep a note of what I spend.", embed=refuse) == []


@pytest.mark.parametrize(
    "text", ["", "delete", "forget ,", "remember: ", "'" * 5000, "delete \ue000 \0", "keep, " * 3000]
)
def test_fragments_are_no_requests(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("remember that the offsite is in Porto", ["the offsite is in Porto"]),
        ("Remember that Tom hates cilantro.", ["Tom hates cilantro"]),
        ("Remember that restaurant in Porto", []),
        ("remember that the offsite was in Porto?", []),
    ],
)
def test_remember_that_takes_a_statement_and_no_reminiscence(text, notes):
    assert [request.text for request in understand(text)] == notes
