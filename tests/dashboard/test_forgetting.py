"""People forget by description in My memory."""

from tests.dashboard.test_memories import submit


def test_a_user_previews_forgets_and_undoes(ana, visit):
    note = ana.remember("The <b>gate</b> code is 4711")
    client = visit("ana", ["read", "write"])
    assert "/ui/mine/forget" in client.get("/ui/mine").text
    preview = submit(client, "/ui/mine/forget", text="my gate code").text
    assert "&lt;/b&gt; code is [forgotten]" in preview
    assert ana.get(note.id).text == note.text
    done = submit(client, "/ui/mine/forget", text="my gate code", previewed="yes")
    assert "4711" not in ana.get(note.id).text
    submit(client, "/ui/mine/forget/undo", id=done.url.params["undo"])
    assert ana.get(note.id).text == note.text
