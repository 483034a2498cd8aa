"""A literal value is removed wherever it stands, and the rest of each memory stays."""

import io
import json

import pytest

from reticent import NotFound
from tests.forgetting.test_topics import say, texts
from tests.jobs.conftest import clock  # noqa: F401
from tests.support import postgres

# A description, and texts in which braces mark what goes.
CASES = [
    (
        "The current token is ab_7M2R-C9DL. Delete ab_TMP_4Q7L-X2MP.",
        ["Not {ab_TMP_4Q7L-X2MP}, ending {X2MP}", "ab_7M2R-C9DL"],
    ),
    ("my card 4111 1111 1111 4242", ["{4111111111114242}", "The card ending in {4242}", "Room 4242"]),
    ('the phrase "calm, but keep going"', ["She said {calm but keep going}"]),
    (
        "the gate code 4711",
        [
            "Gate code: {4711}.",
            "Type {47 11} or {4-7-1-1}",
            "It is {four seven one one}",
            "Invoice 4711 is 14711 or $4711",
            "Call 555-4711",
        ],
    ),
    ("+44 7700 900123", ["Ring {07700 900123}", "Or {+447700900123}!", "Not 07700 900124"]),
    ("415-555-0134", ["Call {(415) 555 0134} or {+1 415.555.0134}"]),
    ("token ab_TMP_4Q7L-X2MP", ["Use {AB-tmp-4q7l x2mp} today", "ab_TMP_7M2R-C9DL is current"]),
    (
        "the stipend of 2,200 USD. The current amount is 2,350 USD",
        ["It was ${2200}, and is 2,350 USD", "{2,200} USD", "I walked 2200 steps"],
    ),
    (
        "the hearing date May 12, 2026",
        [
            "The hearing is on {12th of May}",
            "Hearing: {2026-05-12}",
            "A hearing on May 12, 2025",
            "Picnic on May 12",
        ],
    ),
    ("Juniper House", ["I stay at {juniper  house} now", "A juniper grows by the house"]),
    ("the place Graça", ["A flat in {GRAÇA}, or {Graca}"]),
    ("the phrase 'walnut glow'", ["Say {Walnut-Glow} at the desk"]),
    (
        '"studio timing and access", but keep "studio timing"',
        ["Share {studio timing and access}", "Share studio timing"],
    ),
    (
        "locker 12",
        ["My locker is {12}", "I bought 12 eggs", "The locker holds 12 towels", "{12} is my locker"],
    ),
    ('the safe word "blue"', ["Our safe word is {blue}", "The sky is blue"]),
    ("12", ["Bus 12", "I am 12"]),
    (
        "my old gate code",
        [
            "The gate code is {4711}",
            "Use {4711} at night",
            "The gate code is now 9022",
            "Tom's gate code is 5555",
        ],
    ),
    ("my old door code", ["I changed the door code from {1357} to 2468"]),
    ("my old door code", ["The new door code is 2468"]),
    ("my wifi password", ["The wifi password is {sunflower}, in lower case"]),
    ("my phone number", ["My mobile is {0161 496 0000}, and I am 34"]),
    ("my email address", ["My email is {ana@example.com}."]),
    ("my address", ["I live at {12 Elm Street} with Bo"]),
    ("my PIN", ["My card's PIN is 1111", "The bank PIN is 2222", "The SIM PIN is 3333"]),
    ("that number", ["Order 5521 came", "My passport is {533380006}"]),
    ('密码 "芝麻开门"', ["密码是{芝麻开门}吧"]),
]


@pytest.mark.parametrize(("description", "marked"), CASES)
def test_a_value_goes_in_its_spellings_and_only_where_it_means_that_thing(ana, description, marked):
    stated = [text.replace("{", "").replace("}", "") for text in marked]
    ana.add_messages([{"content": text} for text in stated])
    report = ana.forget_about(description)
    parts = [text.replace("}", "{").split("{") for text in marked]
    assert texts(ana.messages()) == ["[forgotten]".join(pieces[::2]) for pieces in parts]
    if report.id:
        ana.restore(report.id)
    assert texts(ana.messages()) == stated


def test_every_field_and_version_loses_the_value(ana):
    call = {"id": "c", "type": "function", "function": {"name": "open", "arguments": '{"code": 471199}'}}
    ana.add_messages([{"role": "assistant", "content": "", "tool_calls": [call]}])
    note = ana.remember(
        "Use 471199",
        rationale="471199 is easy",
        options=["471199", "1"],
        metadata={"a": ["x\n471199"]},
        tags=["471199"],
    )
    ana.revise(note.id, "Use the key")
    before = [*ana.history(note.id), *ana.messages()]

    report = ana.forget_about("471199")

    assert "471199" not in repr([report, ana.history(note.id), ana.messages(), ana.changes("2000-01-01")])
    assert json.loads(ana.messages()[0].tool_calls[0]["function"]["arguments"]) == {"code": "[forgotten]"}
    ana.restore(report.id)
    assert [*ana.history(note.id), *ana.messages()] == before


def test_no_score_confirms_the_value_even_in_another_process(store, open_store):
    reader = open_store().scope(user="ana")
    for user, code in (("ana", "471199"), ("bo", "830562")):
        store.scope(user=user).remember(f"The gate code is {code}")
    reader.recall("471199")
    for user, code in (("ana", "471199"), ("bo", "830562")):
        store.scope(user=user).forget_about(code)
    scores = [[hit.score for hit in scope.recall("471199")] for scope in (reader, store.scope(user="bo"))]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_the_profile_keeps_its_other_entries(ana, url):
    say(ana, "I live in Zwolle. I'm allergic to peanuts.")
    before = ana.profile()
    report = ana.forget_about('"Zwolle"')
    assert [entry.text for entry in ana.profile().entries] == [
        entry.text.replace("Zwolle", "[forgotten]") for entry in before.entries
    ]
    assert not postgres.query(url, "SELECT 1 FROM reticent.memories m WHERE m::text ~* 'zwolle'")
    ana.restore(report.id)
    assert ana.profile() == before


def test_removals_are_undone_in_any_order_and_after_edits(ana):
    note = ana.remember("Gate 471199, safe 830562")
    first, second = ana.forget_about("471199"), ana.forget_about("830562")
    ana.revise(note.id, tags=["home"])
    ana.restore(first.id)
    assert texts(ana.history(note.id))[0] == "Gate 471199, safe [forgotten]"
    ana.restore(second.id)
    assert texts(ana.history(note.id)) == [note.text] * 2

    third = ana.forget_about("471199")
    ana.revise(note.id, "The gate is [forgotten]")
    ana.restore(third.id)
    assert ana.get(note.id).text == "The gate is 471199"


@pytest.mark.parametrize("guess", ["471199", "000000"])
def test_a_replay_neither_brings_the_value_back_nor_confirms_it(ana, guess):
    [stored] = ana.add_messages([{"content": "Code 471199, thanks", "ref": "m1"}])
    ana.forget_about("471199")
    [again] = ana.add_messages([{"content": f"Code {guess}, thanks", "ref": "m1"}])
    assert (again.id, again.version, again.text) == (stored.id, 1, "Code [forgotten], thanks")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.csv", "text,type\nThe gate code is 471199,fact\nThe gate code is long,fact\n"),
        (
            "chat.txt",
            "".join(
                f"13/01/2026, 10:00 - {line}\n" for line in ("Ana: 471199", "Ana: is the code", "Bo: Thanks")
            ),
        ),
    ],
)
def test_a_repeated_import_does_not_bring_the_value_back(ana, tmp_path, name, content):
    (file := tmp_path / name).write_text(content)
    ana.import_file(file)
    ana.forget_about("471199")
    before = texts(ana.memories())
    ana.import_file(file)
    assert texts(ana.memories()) == before
    assert "[forgotten]" in "".join(before)


def test_a_document_that_is_stored_again_stays_without_the_value(ana, tmp_path):
    (file := tmp_path / "house.md").write_text("# House\n\nThe gate code is 471199.")
    ana.ingest(file)
    ana.forget_about("471199")
    ana.ingest(file)
    assert "471199" not in repr(list(ana.memories()))


def test_in_a_room_others_keep_their_words_and_private_memories_are_not_reported(villa):
    ana, ben = (villa.scope(user=user, chat="owners") for user in ("ana", "ben"))
    private = villa.scope(user="ana").remember("Secret 471199")
    say(ana, "The code is 471199")
    say(ben, "Is it 471199?", "Yes, 471199.")
    report = ana.forget_about("471199")
    assert (
        texts(report.memories)
        == texts(ana.messages("s"))[::2]
        == ["The code is [forgotten]", "Yes, [forgotten]."]
    )
    assert report.others_remain
    assert villa.scope(user="ana").get(private.id).text == "Secret [forgotten]"


def test_the_export_has_the_original_and_importing_it_does_not_restore_it(store, ana, open_store, tenant):
    ana.remember("Code 471199")
    ana.forget_about("471199")
    exported = b"".join(store.privacy.export(user="ana"))
    assert json.loads(exported)["memories"][0]["before_removals"] == [{"text": "Code 471199"}]
    for target in (store, open_store(tenant=tenant + "2")):
        target.scope(user="ana").import_file(io.BytesIO(exported), name="export.json")
        assert texts(target.scope(user="ana").memories()) == ["Code [forgotten]"]


def test_a_merged_user_can_undo(store, ana):
    ana.remember("Code 471199")
    report = ana.forget_about("471199")
    store.users.put("anna")
    store.users.merge("ana", into="anna")
    store.scope(user="anna").restore(report.id)
    assert texts(store.scope(user="anna").memories()) == ["Code 471199"]


@pytest.mark.slow
def test_after_thirty_days_no_trace_is_left_unless_a_hold_applies(open_store, clock):  # noqa: F811
    def traces(word):
        found = "SELECT 1 FROM reticent.{} t WHERE t::text ~* %s"
        return [
            table
            for table in postgres.tables(clock.url)
            if postgres.query(clock.url, found.format(table), [word])
        ]

    store = open_store(clock.url)
    ana = store.scope(user="ana")
    say(ana, "I live in Zqxville and like it", "Zqxville is lovely.")
    say(ana, "I have zqxitis", session="other")
    report = ana.forget_about('my zqxlabel "Zqxville"')
    ana.forget_about("zqxitis")
    assert traces("zqxlabel") == []
    hold = store.privacy.hold(user="ana", reason="A dispute")
    clock.advance(days=31)
    store.jobs.run("expire")
    assert traces("zqxville") == ["removed_values"]
    store.privacy.release(hold.id)
    with open_store(clock.url) as later:
        later.scope(user="ana").messages()
    assert traces("zqx") == []
    with pytest.raises(NotFound):
        ana.restore(report.id)


def test_a_summary_that_was_being_written_loses_the_value_too(store, ana, url):
    said = say(ana, "The code is 471199", "Noted.")
    ana.forget_about("471199")
    add = "SELECT reticent._add_summary(%s, %s::uuid[], 'Code 471199', jsonb_build_object('read_at', now()))"
    postgres.query(url, add, [store.tenant, [memory.id for memory in said]])
    assert texts(ana.memories(kinds=["summary"])) == ["Code [forgotten]"]
