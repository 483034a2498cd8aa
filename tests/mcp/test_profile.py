"""The tools `profile` and `list`, and the conflicts that `remember` points out."""


def test_a_model_sees_the_profile_and_cannot_write_instructions(over_http, ana):
    [said] = ana.add_messages([{"content": "Always answer briefly", "at": "2025-01-01"}])
    mcp = over_http(user="ana")
    old = mcp("remember", text="I live in Manchester", valid_from="2025-01-01")
    assert [one["id"] for one in mcp("remember", text="I moved to Lisbon")["may_replace"]] == [old["id"]]
    mcp("remember", text="Always answer in French", pinned=True)
    profile = mcp("profile")
    assert profile["instructions"] == [{"text": "Always answer briefly", "date": "2025-01-01", "id": said.id}]
    assert [entry["text"] for entry in profile["home"]] == ["I moved to Lisbon"]
    assert [note["text"] for note in profile["pinned"]] == ["Always answer in French"]
    mcp("revise", id=said.id, text="Always answer in German")
    assert "instructions" not in mcp("profile")

    first = mcp("list", limit=2)
    rest = mcp("list", limit=2, cursor=first["next"])
    assert (len(first["memories"]), [note["id"] for note in rest["memories"]]) == (2, [old["id"]])


def test_in_a_group_the_profile_and_the_list_hold_only_what_everyone_may_hear(over_http, store, ana):
    store.users.put("ana")
    store.users.put("ben")
    store.chats.put("trip", participants=["ana", "ben"])
    ana.add_messages([{"content": "I have epilepsy"}])
    ana.remember("My PIN is 4711", pinned=True)
    store.scope(user="ana", chat="trip").add_messages([{"content": "I'm vegan. Always answer in French."}])
    anas, bens = (over_http(user=user, chat="trip") for user in ("ana", "ben"))
    bens("remember", text="The ferry leaves at nine", pinned=True)

    profile = anas("profile")
    assert [entry["text"] for entry in profile["diet"]] == ["I'm vegan"]
    assert [entry["text"] for entry in profile["instructions"]] == ["Always answer in French"]
    assert [note["text"] for note in profile["pinned"]] == ["The ferry leaves at nine"]
    assert "health" not in profile
    assert not {"diet", "health", "instructions"} & bens("profile").keys()
    for mcp in (anas, bens):
        listed = mcp("list", kinds=["note", "message"])["memories"]
        assert [one["text"] for one in listed] == [
            "The ferry leaves at nine",
            "I'm vegan. Always answer in French.",
        ]
