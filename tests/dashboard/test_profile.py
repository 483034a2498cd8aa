"""People correct their profile in My memory, and pin notes."""

from tests.dashboard.test_memories import submit


def test_a_user_rewords_and_removes_entries(ana, visit):
    ana.add_messages([{"content": "I'm vegan and I live in Leeds"}])
    diet, home = ana.profile().facts
    client = visit("ana", ["read", "write"])
    assert f'value="{home.id}"' in client.get("/ui/mine").text
    submit(client, "/ui/mine/profile", id=home.id, text="I live in <b>York</b>")
    submit(client, "/ui/mine/profile", id=diet.id, text=diet.text, remove="yes")
    assert [entry.text for entry in ana.profile().entries] == ["I live in <b>York</b>"]
    assert "<b>York" not in client.get("/ui/mine").text


def test_a_note_is_pinned_and_unpinned(ana, visit):
    client = visit("ana", ["read", "write"])
    submit(client, "/ui/memories/add", text="The gate code is 4711", pinned="yes")
    [note] = ana.memories(pinned=True)
    assert "4711" in client.get("/ui/memories?pinned=yes").text
    submit(client, "/ui/memories/pin", id=note.id, pinned="")
    assert "4711" not in client.get("/ui/memories?pinned=yes").text
