"""What hides or replaces something can be undone, and an undo that widens names the readers first."""

import io

import pytest

from tests.dashboard.forms import confirmation, form_of, send, words
from tests.dashboard.test_memories import CHAT, upload
from tests.imports.test_importing import chat
from tests.support import texts

UNDO_NARROWING = "/ui/memories/imports/undo-narrowing"


def confirm(client, asked, path):
    return send(client, asked, path, confirmed=confirmation(asked))


@pytest.mark.slow
def test_narrowing_is_undone_after_naming_the_readers(villa, visit):
    client, ana, ben = visit("ana"), villa.scope(user="ana"), villa.scope(user="ben")
    id = ana.import_file(chat(), visibility="public").id
    assert UNDO_NARROWING not in client.get("/ui/memories/imports").text
    page = client.submit("/ui/memories/imports/narrow", id=id, visibility="private")
    ana.revise(next(ana.memories()).id, "A secret")
    asked = send(client, page, UNDO_NARROWING)
    for said in (
        "This gives 4 memories",
        "Staff: ana, eli, max Clients: ben, cat",
        "leaves 1 memory narrowed",
    ):
        assert said in words(asked)
    assert list(ben.memories()) == []
    assert UNDO_NARROWING not in confirm(client, asked, UNDO_NARROWING).text
    assert len(list(ben.memories())) == 4


def test_client_is_not_told_of_strangers_before_an_undo(villa, visit):
    ben = villa.scope(user="ben")
    ben.narrow_import(ben.import_file(chat(), audience={"staff": True}).id, visibility="private")
    client = visit("ben", ["read", "write"])
    asked = words(send(client, client.get("/ui/memories/imports"), UNDO_NARROWING))
    assert ("This gives 5" in asked, "max" in asked, "colleague" in asked) == (True, False, False)


@pytest.mark.slow
def test_upload_that_narrows_an_earlier_import_counts_first(villa, visit):
    client, eli = visit("ana"), villa.scope(user="eli")
    upload(client, "chat.txt", CHAT, step="store", visibility="team")
    fields = {"csrf": client.csrf, "step": "store", "visibility": "private"}
    asked = client.post("/ui/memories/upload", data=fields, files={"file": ("chat.txt", CHAT)})
    assert "This gives 2 memories of an earlier import fewer readers" in words(asked)
    assert len(list(eli.memories())) == 2


@pytest.mark.slow
def test_replaced_document_comes_back_after_naming_its_readers(villa, visit):
    client, ana, path = visit("ana"), villa.scope(user="ana"), "/ui/memories/document/revert"
    for text, visibility in ((b"Sales rose", "team"), (b"Costs fell", "private")):
        ana.ingest(io.BytesIO(text), name="a.md", visibility=visibility)
    asked = send(client, client.get(f"/ui/memories/document?id={next(ana.memories()).id}"), path)
    assert "replaces the 1 part of this version" in words(asked)
    assert "Staff: ana, eli, max" in words(asked)
    assert ana.read_document("a.md") == "Costs fell"
    assert "Sales rose" in confirm(client, asked, path).text
    timeline = words(visit("eli").get("/ui/changes"))
    assert ("Sales rose" in timeline, "Costs" in timeline) == (True, False)


def test_upload_says_that_a_shared_document_would_become_private(villa, visit):
    villa.scope(user="ana").ingest(io.BytesIO(b"# A\nFigs\n# B\nBees"), name="a.md", visibility="public")
    client = visit("ana")
    fields = {"csrf": client.csrf, "step": "store"}
    asked = words(client.post("/ui/memories/upload", data=fields, files={"file": ("a.md", b"Oops")}))
    assert "The earlier version has 2 parts" in asked
    assert "Only ana will be able to read either version" in asked


@pytest.mark.parametrize("change", [{"remove": "yes"}, {"text": "I live in Hull"}])
@pytest.mark.parametrize("was_corrected", [False, True])
def test_change_to_the_profile_is_undone(ana, visit, change, was_corrected):
    ana.add_messages([{"content": "I'm vegan and I live in Leeds"}])
    if was_corrected:
        ana.correct_profile(ana.profile().facts[1].id, "I live in York")
    client, before = visit("ana", ["read", "write"]), ana.profile()
    page = client.submit("/ui/mine/profile", id=before.facts[1].id, **change)
    assert ana.profile() != before
    send(client, page, "/ui/mine/profile/undo")
    assert ana.profile() == before


def test_undo_reaches_no_other_users_profile(store, ana, visit):
    ana.add_messages([{"content": "I live in Leeds"}])
    page = visit("ana").submit("/ui/mine/profile", id=ana.profile().facts[0].id, remove="yes")
    other = visit("eli", ["read", "write"])
    other.submit("/ui/mine/profile/undo", undo=form_of(page, "/ui/mine/profile/undo")[1]["undo"])
    assert ana.profile().entries == []
    for damaged in ("[]", "{", '{"removed": [1]}'):
        assert other.submit("/ui/mine/profile/undo", undo=damaged).status_code == 400


def test_removed_user_comes_back_with_their_memberships_after_a_question(villa, visit):
    villa.users.put("zoe", role="employee", clearances=["payroll"], aliases=["telegram:7"], goal="Sell")
    villa.projects.add("farm", "zoe")
    villa.groups.put("hr", members=["zoe"])
    villa.scope(user="ana", project="farm").remember("Our margin", visibility="team")
    client, before = visit(), (villa.users.list(), villa.projects.list(), villa.groups.list())
    asked = send(client, client.submit("/ui/people/delete", kind="users", id="zoe"), "/ui/people/restore")
    assert "zoe will be able to read 1 memory again" in words(asked)
    assert "zoe" not in [user.id for user in villa.users]
    confirm(client, asked, "/ui/people/restore")
    assert (villa.users.list(), villa.projects.list(), villa.groups.list()) == before


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("agents", {"system_prompt": "Be brief", "quota": 5}),
        ("projects", {"name": "Barn", "members": ["ana"]}),
        ("groups", {"members": ["ana"]}),
        ("chats", {"participants": ["ana"], "project": "villa", "strangers": True}),
    ],
)
def test_removed_record_comes_back_unless_its_name_is_taken(villa, visit, kind, fields):
    client, records = visit(), getattr(villa, kind)
    before = records.put("spare", **fields)
    page = client.submit("/ui/people/delete", kind=kind, id="spare")
    send(client, page, "/ui/people/restore")
    assert records.get("spare") == before
    assert send(client, page, "/ui/people/restore", once="again").status_code == 409


def test_overwritten_prompt_and_goal_come_back(store, visit):
    store.agents.put("clerk", system_prompt="Be brief.\nBe kind.")
    store.users.put("ana", goal="Sell the farm")
    client = visit("ana")
    page = send(client, client.get("/ui/people/agents?id=clerk"), "/ui/people/save", system_prompt="")
    assert store.agents.get("clerk").system_prompt is None
    send(client, page, "/ui/people/save")
    assert store.agents.get("clerk").system_prompt == "Be brief.\nBe kind."
    send(client, send(client, client.get("/ui/mine"), "/ui/mine/goal", goal="x"), "/ui/mine/goal")
    assert store.users.get("ana").goal == "Sell the farm"


def test_retention_that_expired_memories_is_undone(store, visit):
    clerk, client = store.scope(user="ana", agent="clerk"), visit()
    clerk.remember("Figs", confidence=0.5)
    asked = send(client, client.get("/ui/people/agents?id=clerk"), "/ui/people/save", confidence_floor="0.9")
    page = confirm(client, asked, "/ui/people/save")
    assert texts(clerk.memories()) == []
    send(client, page, "/ui/people/save")
    assert texts(clerk.memories()) == ["Figs"]


def test_removed_value_is_put_back_on_a_later_visit(ana, visit):
    ana.remember("The gate code is 4711")
    ana.forget_about("4711")
    assert "/forget/undo" not in visit("eli").get("/ui/mine/forget").text
    client = visit("ana", ["read", "write"])
    send(client, client.get("/ui/mine/forget"), "/ui/mine/forget/undo")
    assert texts(ana.memories()) == ["The gate code is 4711"]
    assert "/forget/undo" not in client.get("/ui/mine/forget").text
