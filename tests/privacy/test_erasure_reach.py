"""An erasure takes all of its subject's words, nothing that came later, and says what it left."""

import io
import json
from pathlib import Path

import psycopg
import pytest

import reticent
from reticent import Conflict, Forbidden, InvalidInput, NotFound
from tests.privacy.test_erasure import GROUNDS, purged
from tests.support import interfaces, postgres, texts
from tests.support.platforms import everything


@pytest.fixture
def stored(store, clock):
    return lambda: everything(clock.url, store.tenant)


@pytest.mark.parametrize(
    "subject", [{"user": "ana"}, {"agent": "bot"}, {"project": "villa"}, {"chat": "staff"}]
)
def test_purge_keeps_what_was_written_after_the_execution(villa, clock, stored, subject):
    scope = villa.scope(**{"user": "ana", **subject})
    scope.remember("The zqxwombat is ill")
    erasure = villa.privacy.erase(**subject)
    clock.advance(days=1)
    scope.remember("The roof is red")
    clock.advance(days=30)
    villa.jobs.run("erase")
    receipt = villa.privacy.receipt(erasure.id)
    assert (receipt.complete, receipt.memories, receipt.kept) == (True, 1, 1)
    assert texts(scope.recall("roof")) == ["The roof is red"]
    assert "zqxwombat" not in stored()
    with pytest.raises(NotFound):
        villa.audit.identify(receipt.pseudonym)
    assert purged(villa, **subject).kept == 0
    assert "The roof is red" not in stored()


def test_purge_leaves_a_later_erasure_of_the_returned_user_restorable(store, ana, clock):
    ana.remember("I like tea")
    store.privacy.erase(user="ana")
    clock.advance(days=20)
    ana.remember("I like coffee")
    later = store.privacy.erase(user="ana")
    clock.advance(days=11)
    assert store.jobs.run("erase")["erase"]["erasures"] == 1
    store.privacy.restore(later.id)
    assert texts(ana.memories()) == ["I like coffee"]


def test_no_free_text_of_any_request_stays(store, ana, holder, stored):
    ana.remember("I like tea")
    store.users.put("ben")
    typed = {"reason": "My zqxwombat", "legal_basis": "I have zqxwombat fever"}
    store.privacy.reject(store.privacy.request(user="ana", other_names=["Zqxwombat"], **typed).id)
    holder("compliance", user="ana").privacy.request(user="ben", **typed)
    cited = store.privacy.request(user="ana", reason="x", legal_basis="GDPR Art. 17(1)(a)")
    purged(store, user="ana", **typed)
    assert "zqxwombat" not in stored().lower()
    assert store.privacy.get(cited.id).legal_basis == "GDPR Art. 17(1)(a)"


def log_call(store, clock, scope, **facts):
    facts = {
        "operation": "recall", "outcome": "ok", "credential": "database", "duration_ms": 1, "tokens": 0, "uses": 0,
        "memory_ids": [], "scores": [], "owners": [], **facts,
    }  # fmt: skip
    scope = {"tenant": store.tenant, **scope}
    postgres.query(clock.url, "SELECT reticent._log(%s, %s)", [json.dumps(scope), json.dumps(facts)])


def test_log_loses_labels_about_the_user_and_keeps_the_rest(store, clock, stored):
    store.scope(user="dana").remember("I like tea")
    request = store.privacy.request(user="dana", **GROUNDS)
    log_call(store, clock, {"user": "dana", "area": "zqxwombat"})
    log_call(store, clock, {"user": "dana", "project": "zqxwombat"}, outcome="NotFound")
    log_call(store, clock, {}, subject=request.id, request_id="zqxwombat")
    log_call(store, clock, {}, owners=["dana"], request_id="zqxwombat")
    log_call(store, clock, {"user": "ben", "area": "Dana's"}, request_id="about-Dana-1", workflow="billing")
    log_call(store, clock, {"user": "ben"}, request_id="bandana", owners=["dana"])
    assert purged(store, user="dana").found["access_log"] == 6  # with her remember
    left = stored().lower()
    assert ("billing" in left, "zqxwombat" in left, left.count("dana")) == (
        True,
        False,
        left.count("bandana"),
    )
    assert "bandana" in left


@pytest.mark.parametrize("kind", ["agent", "project"])
def test_log_loses_the_name_of_an_erased_agent_or_project(villa, stored, kind):
    villa.projects.put("zqxwombat", members=["ana"]) if kind == "project" else villa.agents.put("zqxwombat")
    villa.scope(user="ana", **{kind: "zqxwombat"}).remember("The roof is red")
    b"".join(villa.privacy.export(**{kind: "zqxwombat"}))
    purged(villa, **{kind: "zqxwombat"})
    assert "zqxwombat" not in stored()


@pytest.fixture
def note(villa):
    note = villa.scope(user="eli").remember("The roof is red.", visibility="team", metadata={"by": "eli"})
    changes = {"tags": ["zqxtag"], "metadata": {"by": "eli", "why": "zqxwombat"}}
    villa.scope(user="ana").revise(note.id, "The roof is red. My zqxwombat lives there.", **changes)
    return note


@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_export_has_a_users_revisions_and_still_imports(villa, note, open_store, clock, form):
    villa.scope(user="ana").remember("I like tea")
    file = b"".join(villa.privacy.export(user="ana", format=form))
    assert b"My zqxwombat lives there" in file
    if form == "json":
        [revision] = json.loads(file)["revisions"]
        assert (revision["id"], revision["version"], revision["metadata"]) == (
            note.id,
            2,
            {"why": "zqxwombat"},
        )
    villa.scope().import_file(io.BytesIO(file), name=f"ana.{form}")
    assert len(villa.scope(user="eli").history(note.id)) == 2


@pytest.mark.slow
def test_revision_is_taken_out_of_a_colleagues_note_and_comes_back_with_a_restore(villa, note, stored):
    eli = villa.scope(user="eli")
    eli.remember("So a zqxwombat is on the roof", derived_from=[note.id])
    eli.revise(note.id, tags=["zqxtag", "house"])
    before = eli.history(note.id)
    assert villa.privacy.preview(user="ana").revisions == 1
    assert eli.history(note.id) == before

    erasure = villa.privacy.erase(user="ana")
    [kept] = eli.memories()
    assert (kept.text, kept.tags, kept.metadata) == ("The roof is red.", ["house"], {"by": "eli"})
    assert "zqx" not in repr([eli.history(note.id), list(eli.changes("2000-01-01")), eli.recall("zqxwombat")])
    villa.privacy.restore(erasure.id)
    assert eli.history(note.id) == before

    receipt = purged(villa, user="ana")
    assert (receipt.revisions, receipt.derived, texts(eli.recall("roof"))) == (1, 1, ["The roof is red."])
    assert "zqx" not in stored()


@pytest.mark.parametrize(
    ("later", "left", "mentions"),
    [
        ("The roof is blue.", "The roof is blue.", 0),
        ("The roof is red. My zqxwombat lives there. It leaks.", "The roof is red. It leaks.", 0),
        ("The roof is blue. My zqxwombat lives there.", "The roof is blue.", 0),
        ("A zqxwombat is under the roof.", "A zqxwombat is under the roof.", 1),
    ],
)
def test_colleague_keeps_the_words_that_they_wrote_later(villa, note, later, left, mentions):
    eli = villa.scope(user="eli")
    eli.revise(note.id, later)
    assert (purged(villa, user="ana").mentions, texts(eli.memories())) == (mentions, [left])


def test_wording_that_comes_back_gets_no_wider_audience(villa):
    note = villa.scope(user="eli").remember("The margin is 30%", visibility="team")
    villa.scope(user="ana").revise(note.id, "Prices are fair", visibility="public")
    purged(villa, user="ana")
    assert list(villa.scope(user="ben").memories()) == []
    assert texts(villa.scope(user="eli").memories()) == ["The margin is 30%"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["merge_branch", "drop_branch", None])
def test_revision_in_a_branch_is_its_writers_whoever_closes_the_branch(villa, stored, ending):
    eli = villa.scope(user="eli", project="villa")
    notes = [eli.remember(f"The {thing} is red", visibility="team") for thing in ("roof", "door")]
    eli.create_branch("plan")
    villa.scope(user="ana", project="villa", branch="plan").revise(notes[0].id, "The roof has a zqxwombat")
    if ending:
        getattr(eli, ending)("plan")
    eli.create_branch("other")
    villa.scope(user="eli", project="villa", branch="other").revise(notes[1].id, "The door is green")
    villa.scope(user="ana", project="villa").merge_branch("other")
    purged(villa, user="ana")
    assert sorted(texts(eli.memories())) == ["The door is green", "The roof is red"]
    assert "zqxwombat" not in stored()


def test_revisions_and_links_follow_a_merged_user(villa, note, stored):
    villa.scope(user="ana").link(note.id, "zqxlink", url="https://example.com/zqxwombat")
    villa.users.put("anna", role="employee")
    villa.users.merge("ana", "anna")
    assert purged(villa, user="anna").revisions == 1
    assert "zqx" not in stored()


@pytest.mark.slow
def test_upgrade_takes_the_revisions_of_a_waiting_erasure_and_an_old_legal_basis(villa, note, clock, stored):
    earlier = villa.privacy.erase(user="ben", immediately=True)
    postgres.query(clock.url, "DELETE FROM reticent.revisers WHERE tenant = %s", [villa.tenant])
    waiting = villa.privacy.erase(user="ana")
    postgres.query(
        clock.url, "UPDATE reticent.erasures SET legal_basis = 'zqxfever' WHERE id = %s", [earlier.id]
    )
    assert "zqxwombat" in texts(villa.scope(user="eli").memories())[0]

    [step] = Path(reticent.__file__).parent.glob("db/migrations/*_revisers.data.sql")
    with psycopg.connect(clock.url, options="-c search_path=reticent") as connection:
        connection.execute(step.read_bytes())

    assert texts(villa.scope(user="eli").memories()) == ["The roof is red."]
    assert villa.privacy.receipt(villa.privacy.execute(waiting.id, immediately=True).id).revisions == 1
    assert "zqx" not in stored()


def test_hold_on_the_colleague_stops_the_purge_of_a_revision(villa, note):
    villa.privacy.hold(user="eli", reason="Case 7")
    with pytest.raises(Conflict, match="legal hold"):
        villa.privacy.erase(user="ana", immediately=True)


@pytest.mark.parametrize("kind", ["user", "agent", "project", "chat"])
def test_unknown_subject_is_not_found_and_similar_ids_are_named(store, kind):
    getattr(store, f"{kind}s").put("Dana")
    store.scope(user="dana").recall("tea")
    privacy = store.privacy
    for call, more in (
        (privacy.erase, {"immediately": True}),
        (privacy.preview, {}),
        (privacy.request, GROUNDS),
        (privacy.hold, {"reason": "Case 7"}),
        (privacy.export, {}),
        (privacy.export_link, {}),
    ):
        with pytest.raises(NotFound, match=f"There is no {kind} 'dana'.*Did you mean 'Dana'"):
            call(**{kind: "dana"}, **more)
    assert (privacy.list().items, privacy.holds()) == ([], [])


def test_only_compliance_is_told_of_similar_ids(store, holder):
    store.users.put("Dana")
    with pytest.raises(NotFound) as error:
        holder("write").privacy.preview(user="dana")
    assert "Dana" not in str(error.value)


def test_user_who_has_only_read_can_be_erased(store):
    store.scope(user="dana").recall("tea")
    assert purged(store, user="dana").found["pseudonyms"] == 1


def test_mentions_are_found_under_every_known_name(store):
    store.users.put("u17", aliases=["whatsapp:447700900123", "d.fox@example.com"])
    store.scope(user="u17").add_messages([{"content": "Hello", "speaker": "Zoë Scully"}])
    ben = store.scope(user="ben")
    naming = [
        "Zoe is ill", "Ask Dr. SCULLY", "Zoës desk", "Call +44 7700 900-123", "Write to D Fox",
        "田中3時に来る", "Ask Starbuck",
    ]  # fmt: skip
    ids = [ben.remember(text).id for text in naming]
    ids.append(ben.remember("A list", metadata={"who": "ben\nZoë"}).id)
    ids.append(ben.remember("A source", source="call with Zoë").id)
    ids.append(ben.remember("A page").id)
    ben.link(ids[-1], "about", url="https://example.com/zoe-scully")
    ben.remember_many(["Protozoea swim", "Room u170", "An example", "Use WhatsApp"])
    assert store.privacy.preview(user="u17", other_names=["Starbuck", "田中"]).mentions == sorted(ids)


CHAT = b"""13/01/2024, 10:00 - Dana Scully: I am ill
13/01/2024, 10:01 - Ben Stone: Get well, Dana
13/01/2024, 10:02 - Ben Stone: Bye
"""


def test_unmapped_import_is_found_by_the_name_that_a_mapped_one_gave(store):
    store.users.put("u17")
    store.chats.put("old", participants=["u17"])
    mapped = CHAT.replace(b"I am ill", b"Hello").replace(b"Get well, Dana", b"Hi").replace(b"13/01", b"14/02")
    store.scope(chat="old").import_file(io.BytesIO(mapped), name="a.txt", users={"Dana Scully": "u17"})
    ben = store.scope(user="ben")
    ben.import_file(io.BytesIO(CHAT), name="b.txt")
    found = store.privacy.preview(user="u17").mentions
    assert sorted(ben.get(id).text for id in found) == ["Get well, Dana", "I am ill"]


@pytest.mark.slow
def test_receipt_counts_mentions_and_one_call_erases_those_chosen(store, ana, holder, clock):
    ana.remember("I like tea")
    ben = store.scope(user="ben")
    chosen, other = ben.remember("Ana is ill"), ben.remember("I am well")
    ben.remember("So she stays home", derived_from=[chosen.id])
    id = store.privacy.erase(user="ana").id
    late = ben.remember("Lunch with Ana")
    clock.advance(days=31)
    store.jobs.run("erase")
    assert store.privacy.get(id).mentions == sorted([chosen.id, late.id])

    with pytest.raises(Forbidden):
        holder("read", "write", "admin").privacy.erase_mentions(id, [chosen.id])
    for wrong in ([chosen.id, other.id], []):
        with pytest.raises(InvalidInput):
            store.privacy.erase_mentions(id, wrong)
    store.privacy.restore(store.privacy.erase_mentions(id, [late.id]).id)
    second = holder("compliance").privacy.erase_mentions(id, [chosen.id], immediately=True)
    assert (second.memories, second.derived, store.privacy.receipt(second.id).complete) == (1, 1, True)
    assert texts(ben.memories()) == ["I am well", "Lunch with Ana"]
    receipt = store.privacy.receipt(id)
    assert (receipt.mentions, receipt.mentions_remaining) == (2, 1)
    with pytest.raises(Conflict, match="erased already"):
        store.privacy.erase_mentions(id, [chosen.id])


@pytest.mark.slow
def test_mentions_are_erased_from_the_command_line_and_over_http(cli, open_store, server):
    store = open_store()
    store.users.put("ana")
    ben = store.scope(user="ben")
    first, _ = ben.remember_many(["Ana is ill", "Lunch with Annie"])
    id = cli.json("privacy", "erase", "--user", "ana", "--other-name", "Annie", "--immediately")["id"]
    with interfaces.client(server, store.keys.create("officer", rights=["compliance"]).secret) as api:
        assert api.post(f"/v1/erasures/{id}/mentions/erase", json={"memories": [first.id]}).status_code == 201
    assert "2, of which 1 remain" in cli("privacy", "receipt", id)
    assert "Nothing remains" in cli("privacy", "erase-mentions", id, "--all", "--immediately")
    assert list(ben.memories()) == []
