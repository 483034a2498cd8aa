from tests.dashboard.forms import words
from tests.dashboard.test_memories import CHAT, submit, upload
from tests.imports.test_importing import chat


def test_colleagues_document_is_replaced_only_when_the_box_is_ticked(villa, visit):
    upload(visit("ana"), "a.md", b"Sales rose", visibility="team", step="store")
    client, ana = visit("eli"), villa.scope(user="ana")
    assert "A colleague has" in upload(client, "a.md", b"Costs fell", visibility="team", step="preview").text
    assert upload(client, "a.md", b"Costs fell", visibility="team", step="store").status_code == 409
    assert ana.read_document("a.md") == "Sales rose"
    upload(client, "a.md", b"Costs fell", visibility="team", step="store", replace="true")
    assert ana.read_document("a.md") == "Costs fell"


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
