import io

import pytest

from tests.dashboard.forms import confirmation, send, words
from tests.dashboard.test_memories import CHAT, submit, upload
from tests.imports.test_importing import chat


@pytest.mark.slow
def test_colleagues_document_is_replaced_only_when_the_box_is_ticked(villa, visit):
    upload(visit("ana"), "a.md", b"Sales rose", visibility="team", step="store")
    client, ana = visit("eli"), villa.scope(user="ana")
    assert "A colleague has" in upload(client, "a.md", b"Costs fell", visibility="team", step="preview").text
    assert upload(client, "a.md", b"Costs fell", visibility="team", step="store").status_code == 409
    assert ana.read_document("a.md") == "Sales rose"
    upload(client, "a.md", b"Costs fell", visibility="team", step="store", replace="true")
    assert ana.read_document("a.md") == "Costs fell"


@pytest.mark.slow
def test_import_is_listed_narrowed_forgotten_and_restored(villa, visit):
    client, ana = visit("ana"), villa.scope(user="ana")
    id = ana.import_file(chat(), visibility="team").id
    assert "5 stored" in client.get("/ui/memories/imports").text
    submit(client, "/ui/memories/imports/narrow", id=id, visibility="private")
    assert list(villa.scope(user="eli").memories()) == []
    submit(client, "/ui/memories/imports/forget", id=id)
    assert "5 forgotten" in client.get("/ui/memories/imports").text
    submit(client, "/ui/memories/imports/restore", id=id)
    assert len(list(ana.memories())) == 5


NARROW = "/ui/memories/imports/narrow"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"visibility": "team"}, "import: Staff: ana, eli and 1 colleague whom"),
        ({"visibility": "private"}, "import: Staff: ana Whoever"),
        ({"new_tags": "payroll"}, "Readers need a clearance for payroll"),
        ({"new_tags": "payrol"}, "Did you mean payroll?"),
    ],
)
def test_narrowing_an_import_first_counts_its_memories_and_names_its_readers(villa, visit, change, said):
    client, ana = visit("ana", ["read", "write"]), villa.scope(user="ana")
    ana.import_file(chat(), visibility="public")
    before = list(ana.memories())
    asked = send(client, client.get("/ui/memories/imports"), NARROW, **change)
    assert "This changes 5 memories" in words(asked)
    assert said in words(asked)
    assert list(ana.memories()) == before
    assert "Memories narrowed: 5" in send(client, asked, NARROW, confirmed=confirmation(asked)).text


def test_narrowing_names_the_owner_of_each_private_part(villa, visit):
    rows = io.BytesIO(b"text,user\nFigs are ripe,ana\nPears are late,eli\n")
    id = (
        villa.scope()
        .import_file(rows, format="csv", visibility="team", users={"ana": "ana", "eli": "eli"})
        .id
    )
    client = visit()
    asked = client.post(NARROW, data={"csrf": client.csrf, "id": id, "visibility": "private"})
    assert "import: Staff: ana, eli Whoever" in words(asked)


def test_narrowing_that_changes_nothing_is_refused(villa, visit):
    id = villa.scope(user="ana").import_file(chat(), visibility="team").id
    assert "Nothing would change" in submit(visit("ana"), NARROW, id=id, visibility="team").text


@pytest.mark.parametrize(
    ("listing", "path", "said"),
    [
        ("imports", "/ui/memories/imports/forget", "7 memories: 5 in the whole import, and 2 derived"),
        (
            "documents",
            "/ui/memories/forget",
            "3 memories: 1 in the document and its earlier versions, and 2 derived",
        ),
    ],
)
def test_forgetting_a_whole_first_counts_what_was_derived_too(villa, visit, listing, path, said):
    client, ana, eli = visit("ana"), villa.scope(user="ana"), villa.scope(user="eli")
    if listing == "imports":
        ana.import_file(chat(), visibility="team")
    else:
        ana.ingest(io.BytesIO(b"Sales rose"), name="a.md", visibility="team")
    source = next(ana.memories())
    derived = eli.remember("The year went well", derived_from=[source.id])
    eli.remember("Ask for a rise", derived_from=[derived.id])
    eli.forget(eli.remember("Forgotten already", derived_from=[source.id]).id)
    eli.remember("Unrelated")
    before = len(list(eli.memories()))
    asked = send(client, client.get(f"/ui/memories/{listing}"), path)
    assert said in words(asked)
    assert len(list(eli.memories())) == before
    send(client, asked, path, confirmed=confirmation(asked))
    assert [memory.text for memory in eli.memories()] == ["Unrelated"]


def test_chat_export_is_recognised_and_not_stored_as_a_document_unasked(ana, visit):
    client = visit("ana")
    fields = {"csrf": client.csrf, "step": "store", "holds": "document"}
    asked = client.post("/ui/memories/upload", data=fields, files={"file": ("chat.txt", CHAT)})
    assert ("an export of WhatsApp" in asked.text, list(ana.memories())) == (True, [])
    for name, content in (("chat.txt", CHAT), ("prices.csv", b"text,price\nFigs,3\n")):
        upload(client, name, content, step="store", holds="auto")
    assert [memory.kind for memory in ana.memories()] == ["message", "message", "chunk"]


def test_replacing_a_document_asks_first(ana, visit):
    client = visit("ana")
    upload(client, "a.md", b"Sales rose", step="store")
    fields = {"csrf": client.csrf, "step": "store"}
    asked = client.post("/ui/memories/upload", data=fields, files={"file": ("a.md", b"Costs fell")})
    assert ("replaces your document a.md" in asked.text, ana.read_document("a.md")) == (True, "Sales rose")


def test_colleagues_import_of_the_same_export_adds_nothing(villa, visit):
    for user in ("ana", "eli"):
        page = upload(visit(user), "chat.txt", CHAT, step="store", visibility="team")
    assert ("Added0" in words(page), "already imported by someone else" in page.text) == (True, True)
    assert len(list(villa.scope(user="max").memories())) == 2
