import io
import json
import uuid
from datetime import UTC, datetime

import pytest

from reticent import Forbidden, InvalidInput, LimitExceeded, NotFound
from reticent.core.caller import local_transport
from reticent.files.source import Source
from reticent.imports.own_export import parsing

LONG_AGO = "2000-01-01"
AWKWARD = ["=1+1", "'quoted", 'Zoë said "hi"\r\nand\rleft\u2028', "a" + " " * 15_999 + "=b"]


def exported(store, form="json", **subject):
    return b"".join(store.privacy.export(format=form, **(subject or {"user": "ana"})))


def contents(store, **subject):
    return json.loads(exported(store, **subject)) | {"exported_at": None}


def restore(scope, file, **options):
    content = file if isinstance(file, bytes) else json.dumps(file).encode()
    return scope.import_file(io.BytesIO(content), format="reticent", **options)


def user_ids(store):
    return [user.id for user in store.users.list()]


def edited(store, user, /, **changes):
    file = contents(store, user=user)
    return file | {"memories": [file["memories"][0] | {"id": str(uuid.uuid4())} | changes]}


@pytest.fixture
def other(open_store, tenant):
    store = open_store(tenant=f"{tenant}-other")
    store.tags.restrict("payroll")
    for project in ("villa", "farm"):
        store.projects.put(project)
    store.chats.put("owners", project="villa")
    store.chats.put("staff", participants=["eli"], project="villa")
    return store


@pytest.fixture
def lived(villa):
    """Ana has some of everything. It gives the id of a note with three versions."""
    ana, team = villa.scope(user="ana"), villa.scope(user="ana", project="villa", agent="bot")
    roof = team.remember("The roof is red", visibility="team", metadata={"big": 10**30, "part": 0.1})
    team.revise(roof.id, "The roof is blue")
    team.revert(roof.id)
    ana.remember_many({"text": f"I live in {city}", "key": "home"} for city in ("Porto", "Braga"))
    ana.remember("I lived in Faro", key="home", valid_from="2020-01-01")
    tiles = team.remember("Use tiles", type="decision", rationale="Cheap", options=["tiles", "slate"])
    slate = team.remember("Use slate", type="decision", supersedes=tiles.id, derived_from=[roof.id])
    team.link(roof.id, "depends_on", slate.id)
    team.link(roof.id, "source", url="https://example.com/roof")
    team.remember("Pay rises in May", visibility="team", tags=["payroll"], expires_at="2999-01-01")
    ana.remember_many(AWKWARD)
    ana.forget(ana.remember("A slip").id)
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    ana.add_messages([{"content": "Hello", "ref": "a"}, {"role": "assistant", "tool_calls": [call]}])
    ana.add_messages([{"content": "Hello there", "ref": "a"}])
    villa.scope(user="ana", chat="staff").add_messages([{"content": "Good morning"}])
    team.recall("roof")
    team.rate(roof.id, 5)
    villa.debug.drift()
    return roof.id


@pytest.mark.slow
@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_round_trip_loses_nothing(villa, lived, other, form):
    file = exported(villa, form, user="ana", with_access=True)
    assert parsing.recognises(Source("export", io.BytesIO(file)))
    report = restore(other.scope(), file)
    before = contents(villa)
    assert any(version["usage"] for version in before["memories"])
    assert (report.added, report.skipped) == (len(before["memories"]), {})
    assert contents(other) == before

    there, here = (store.scope(user="ana", project="villa") for store in (villa, other))
    assert here.history(lived) == there.history(lived)
    assert here.changes(since=LONG_AGO) == there.changes(since=LONG_AGO)
    assert here.messages() == there.messages()
    second = there.history(lived)[1].recorded_at
    for view in ({}, {"as_of": "2021-01-01"}, {"known_at": second}):
        assert list(here.memories(**view)) == list(there.memories(**view))
    assert here.recall("roof")[0].memory.id == lived
    assert not other.debug.drift().findings
    again = restore(other.scope(), file)
    assert (again.added, again.updated, again.unchanged) == (0, 0, report.added)
    assert here.changes(since=LONG_AGO) == there.changes(since=LONG_AGO)


@pytest.mark.slow
def test_export_comes_back_after_an_erasure_on_request(villa, lived):
    before = contents(villa)
    villa.scope(user="ana").recall("Where do I live?")
    villa.privacy.erase(user="ana", immediately=True)
    for chat in ("owners", "staff"):
        villa.chats.put(chat, strangers=False)
    restore(villa.scope(), before, bring_back="all")
    assert contents(villa) == before
    assert not villa.debug.drift().findings


@pytest.mark.slow
def test_later_export_adds_only_what_is_new(villa, lived, other):
    first = exported(villa)
    restore(other.scope(), first)
    ana = villa.scope(user="ana", project="villa")
    ana.revise(lived, "The roof is green")
    villa.scope(user="ana").remember("I live in Lagos", key="home")
    ana.forget(ana.messages()[0].id)
    report = restore(other.scope(), exported(villa))
    assert (report.added, report.updated) == (1, 4)
    assert restore(other.scope(), first).updated == 0
    assert contents(other) == contents(villa)
    assert not other.debug.drift().findings


@pytest.mark.slow
def test_document_keeps_its_versions_and_its_chunks_stay_together(store, other, url, connect):
    ana, connection = store.scope(user="ana"), connect(url)
    for visibility, texts in (("team", ["One", "Two"]), ("private", ["One", "Three"])):
        store.users.put("ana", role="employee")
        chunks = [{"kind": "chunk", "document": "plan", "text": t, "visibility": visibility} for t in texts]
        given = [json.dumps(local_transport(ana).principal.to_sql()), json.dumps(chunks)]
        connection.execute("SELECT FROM reticent._write_document(%s, %s)", given)
    assert restore(other.scope(), exported(store)).added == 4
    assert contents(other) == contents(store)
    threads = "SELECT id, thread FROM reticent.memories WHERE tenant = %s ORDER BY entry"
    there, here = (connection.execute(threads, [one.tenant]).fetchall() for one in (store, other))
    assert here == there


@pytest.mark.slow
def test_import_that_is_cut_short_leaves_whole_memories_and_can_be_finished(store, ana, other):
    first, *_ = ana.remember_many(f"Note {number}" for number in range(205))
    ana.revise(first.id, "Changed")

    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        restore(other.scope(), exported(store), progress=stop)
    assert len(other.scope(user="ana").history(first.id)) == 2
    assert restore(other.scope(), exported(store)).added == 5
    there, here = (sorted(map(json.dumps, contents(one)["memories"])) for one in (store, other))
    assert here == there


@pytest.mark.slow
def test_dry_run_counts_and_stores_nothing(villa, lived, other):
    report = restore(other.scope(), exported(villa), dry_run=True)
    assert (user_ids(other), list(other.scope().memories(projects="*"))) == (["eli"], [])
    assert vars(report) | {"dry_run": False} == vars(restore(other.scope(), exported(villa)))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_file_that_is_cut_off_stores_nothing(store, ana, other, form):
    ana.remember_many(["One", "Twö"])
    file = exported(store, form)
    for size in [*range(0, len(file) - 3, 7), file.rstrip().rindex(b"\n") + 1]:
        with pytest.raises(InvalidInput):
            restore(other.scope(), file[:size])
    assert user_ids(other) == ["eli"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
def test_export_that_a_shell_saved_in_another_encoding_is_read(store, ana, other, form, encoding):
    ana.remember("Zoë 🙂")
    restore(other.scope(), exported(store, form).decode("utf-8-sig").encode(encoding))
    assert contents(other) == contents(store)


def test_bad_input_names_its_cause(store, ana, other):
    ana.remember("One")
    for file, options, cause in (
        (contents(store) | {"version": 3}, {}, "Upgrade"),
        (edited(store, "ana", confidence=7), {}, r"memories\[0\].confidence"),
        (edited(store, "ana", user=None), {}, "has no user"),
        (edited(store, "ana", recorded_at="2999-01-01"), {}, "future"),
        (contents(store), {"visibility": "team"}, "visibility"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            restore(other.scope(), file, **options)
    assert not parsing.recognises(Source("export", io.BytesIO(b"\xff\xfe\x00")))


def test_scope_imports_only_its_own_unless_the_owner_is_mapped(store, ana, other):
    ana.remember("One")
    bound = other.authenticate(other.keys.create("k", user="ben").secret)
    for scope in (
        other.scope(user="ben"),
        bound.scope(),
        other.scope(agent="bot"),
        other.scope(project="farm"),
    ):
        with pytest.raises(Forbidden):
            restore(scope, exported(store))
    restore(bound.scope(), exported(store), users={"ana": "ben"}, tags=["old"])
    assert [(one.text, one.user, one.tags) for one in bound.scope().memories()] == [("One", "ben", ["old"])]


@pytest.mark.parametrize(
    "changes", [{"visibility": "team"}, {"project": "farm"}, {"chat": "staff", "visibility": "chat"}]
)
def test_edited_file_passes_the_write_rule_as_its_owner(villa, changes):
    villa.scope(user="ben").remember("One")
    file = edited(villa, "ben")
    file["memories"] += edited(villa, "ben", **changes)["memories"]
    for scope in (villa.scope(user="ben"), villa.scope()):
        assert "private to their owner" in restore(scope, file).warnings[0]
    stored = contents(villa, user="ben")["memories"]
    assert [(one["visibility"], one["project"], one["chat"]) for one in stored] == [
        ("private", None, None)
    ] * 3


def test_id_in_a_file_does_not_reach_anothers_memory(villa):
    secret = villa.scope(user="ana").remember("A secret").id
    ben = villa.scope(user="ben")
    ben.remember("One")
    before, now = contents(villa), datetime.now(UTC).isoformat()
    assert restore(ben, edited(villa, "ben", id=secret, version=2)).skipped == {"taken": 1}
    assert restore(ben, edited(villa, "ben", derived_from=[secret])).skipped == {"missing_sources": 1}
    file = edited(
        villa,
        "ben",
        links=[{"name": "see", "to": secret, "created_at": now}],
        endings=[{"known_at": now, "ends_at": now, "successor": secret}],
        events=[{"at": now, "change": "superseded", "user": "ana", "other": secret, "other_version": 1}],
    )
    assert restore(ben, file).skipped == {"link": 1}
    assert contents(villa) == before
    assert secret not in str(contents(villa, user="ben"))
    assert '"ana"' not in exported(villa, user="ben").decode()


def test_profile_gives_rights_only_to_a_new_subject_and_only_through_an_admin(store, other):
    store.users.put("ana", role="admin")
    writer = other.authenticate(other.keys.create("k").secret)
    for scope in (writer.scope(), other.scope(user="ana")):
        assert restore(scope, exported(store)).skipped == {"profile": 1}
    other.users.put("ana")
    restore(other.scope(), exported(store))
    assert other.users.get("ana").role == "client"


@pytest.mark.slow
def test_what_the_tenant_lacks_is_named_before_anything_is_stored(villa, lived, other):
    other.agents.put("bot", quota=1)
    with pytest.raises(LimitExceeded, match="quota"):
        restore(other.scope(), exported(villa))
    other.tags.unrestrict("payroll")
    with pytest.raises(NotFound, match="Restrict the tag first"):
        restore(other.scope(), exported(villa))
    villa.projects.put("barn", members=["ana"])
    with pytest.raises(NotFound, match=r"no project .barn.\. Create it"):
        restore(other.scope(), exported(villa))
    assert (user_ids(other), list(other.scope().memories(projects="*"))) == (["eli"], [])


@pytest.mark.slow
def test_derived_memory_waits_for_its_sources_and_a_withheld_one_is_counted(villa, other):
    source = villa.scope(user="ana", project="villa").remember("The margin is 30%", visibility="team")
    villa.scope(user="eli", project="villa").remember("We keep 30%", derived_from=[source.id])
    file = exported(villa, user="eli")
    other.users.put("eli", role="employee")
    other.projects.add("villa", "eli")
    assert restore(other.scope(), file).skipped == {"missing_sources": 1}
    restore(other.scope(), exported(villa))
    assert restore(other.scope(), file).added == 1
    villa.projects.remove("villa", "eli")
    assert restore(other.scope(), exported(villa, user="eli")).skipped == {"withheld": 1}


def test_key_keeps_one_answer_and_a_memory_changed_on_both_sides_is_left(store, ana, other):
    note = ana.remember("I live in Porto", key="home")
    here = other.scope(user="ana")
    here.remember("I live in Braga", key="home")
    restore(here, exported(store))
    assert [one.text for one in here.memories()] == ["I live in Braga"]
    here.revise(note.id, "Here")
    ana.revise(note.id, "There")
    assert restore(here, exported(store)).skipped == {"diverged": 2}


def test_imported_text_is_redacted_as_any_other(store, ana, open_store, tenant):
    ana.remember("Write to ana@example.com")
    other = open_store(tenant=f"{tenant}-other", redact_stored=["email"])
    restore(other.scope(), exported(store))
    assert b"Write to" in exported(other)
    assert b"example.com" not in exported(other)


@pytest.mark.slow
def test_tenants_that_share_ids_do_not_reach_each_other(villa, lived, other):
    restore(other.scope(), exported(villa))
    there, here = (store.scope(user="ana", project="villa") for store in (villa, other))
    there.revise(lived, "Said in one tenant only")
    there.link(lived, "plan", url="https://example.com/private")
    before = contents(villa)
    assert [link.name for link in here.links(lived)] == ["depends_on", "source"]
    assert here.revise(lived, "The roof is green").version == 4
    here.unlink(lived, "source", url="https://example.com/roof")
    here.create_branch("plan")
    branch = other.scope(user="ana", project="villa", branch="plan")
    branch.revise(lived, "The roof is white")
    here.merge_branch("plan")
    here.create_branch("plan")
    branch.forget(lived)
    here.merge_branch("plan")
    assert b"one tenant only" not in exported(other)
    assert other.privacy.receipt(other.privacy.erase(user="ana", immediately=True).id).complete
    assert contents(villa) == before
    assert not villa.debug.drift().findings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group", "place"), [("chats", {"chat": "staff"}), ("projects", {"project": "farm"})]
)
def test_what_an_owner_wrote_where_they_have_left_is_private_until_they_are_back(villa, other, group, place):
    (name,), there = place.values(), villa.scope(user="ana", **place)
    villa.scope(user="ana").remember("I live in Porto", key="home")
    there.revise(there.remember("We meet in Faro", key="home").id, "We meet in Braga")
    there.add_messages([{"content": "Good morning", "ref": "1"}])
    getattr(villa, group).remove(name, "ana")
    file = exported(villa)
    assert restore(villa.scope(), file).unchanged == 4
    assert exported(villa).count(b"imported_from") == 0

    report = restore(other.scope(), file)
    assert (report.added, report.skipped, report.warnings[0][:18]) == (4, {}, "2 of its memories ")
    assert [(one.text, one.visibility) for one in other.scope(user="ana").memories()] == [
        (text, "private") for text in ("I live in Porto", "We meet in Braga", "Good morning")
    ]

    for store in (villa, other):
        getattr(store, group).add(name, "ana")
    report = restore(other.scope(), file)
    assert (report.updated, report.warnings) == (2, [])
    assert contents(other)["memories"] == contents(villa)["memories"]
    assert not other.debug.drift().findings


@pytest.mark.slow
def test_later_export_carries_a_narrowed_import(villa, other):
    ana = villa.scope(user="ana")
    id = ana.import_file(io.BytesIO(b"text\nThe margin is 30%"), name="a.csv", visibility="team").id
    restore(other.scope(), exported(villa))
    ana.narrow_import(id, visibility="private")
    assert (restore(other.scope(), exported(villa)).narrowed, list(other.scope().memories())) == (1, [])
