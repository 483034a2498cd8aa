from tests.dashboard.test_memories import submit, upload
from tests.imports.test_importing import chat


def test_colleagues_document_is_replaced_only_when_the_box_is_ticked(villa, visit):
    upload(visit("ana"), "a.md", b"Sales rose", visibility="team", step="store")
    client, ana = visit("eli"), villa.scope(user="ana")
    assert "A colleague has" in upload(client, "a.md", b"Costs fell", visibility="team", step="preview").text
    assert upload(client, "a.md", b"Costs fell", visibility="team", step="store").status_code == 400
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
