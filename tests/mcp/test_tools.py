"""Each tool, on both transports. A test covers much, since each starts a process."""

import pytest

from reticent import InvalidInput

READING = {"recall", "context", "history", "changes", "profile", "list"}
DESTRUCTIVE = {"revise", "forget", "forget_about", "keep_confidential", "withdraw", "undo_request"}
NEVER = ("user", "agent", "project", "chat", "area", "tenant", "visibility", "projects", "detach")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_memory_is_stored_found_revised_and_forgotten_though_each_request_comes_twice(
    open_mcp, store, mode
):
    mcp, ana = open_mcp(user="ana", mode=mode), store.scope(user="ana")
    note = {"text": "My desk is on floor 2", "valid_from": "2024-01-01", "type": None}
    first = mcp("remember", **note)
    id = first["id"]
    assert mcp("remember", **note) == first
    assert first == {
        "id": id,
        "text": "My desk is on floor 2",
        "kind": "note",
        "user": "ana",
        "visibility": "private",
        "version": 1,
        "valid_from": "2024-01-01T00:00:00Z",
    }
    [hit] = mcp("recall", query="Where is my desk?")["hits"]
    score = round(ana.recall("Where is my desk?")[0].score, 2)
    assert hit == {"id": id, "text": first["text"], "valid_from": first["valid_from"], "score": score}

    for change in ({"text": "My desk is on floor 5"}, {"text": "It was floor 3", "valid_from": "2024-06-01"}):
        assert mcp("revise", id=id, **change) == mcp("revise", id=id, **change)
    versions = mcp("history", id=id)["versions"]
    assert [(one["version"], one["text"][-1]) for one in versions] == [(1, "2"), (2, "5"), (3, "3")]
    assert all(one["recorded_at"] for one in versions)
    assert mcp.texts("desk") == ["My desk is on floor 5"]
    assert mcp.texts("desk", as_of="2024-02-01") == ["My desk is on floor 2"]

    assert mcp("forget", id=id) == {"id": id, "forgotten": True}
    assert mcp.error("forget", id=id).startswith("NotFound: ")
    assert mcp.texts("desk") == []
    last = mcp("changes", since="2000-01-01")["events"][-1]
    assert (last["change"], last["memory_id"]) == ("forgotten", id)
    ana.restore(id)

    logged = [(row.operation, row.outcome) for row in store.audit.log().items if row.source == "mcp"]
    assert {name for name, _ in logged} == {"remember", "recall", "revise", "history", "forget", "changes"}
    assert logged.count(("remember", "ok")) == 2
    assert logged.count(("forget", "NotFound")) == 1


@pytest.mark.slow
def test_tools_are_annotated_and_refuse_what_they_do_not_list(open_mcp, store):
    mcp, ana = open_mcp(user="ana"), store.scope(user="ana")
    tools = mcp.tools()
    assert set(tools) == READING | DESTRUCTIVE | {"remember"}
    id = ana.remember("The gate is green", metadata={"floor": 2}).id
    valid = {"text": "x", "query": "x", "id": id, "since": "2000-01-01"}
    for name, tool in tools.items():
        hints = tool.annotations
        assert (hints.read_only_hint, hints.destructive_hint) == (
            name in READING,
            name in DESTRUCTIVE,
        )
        assert (hints.idempotent_hint, hints.open_world_hint) == (True, False)
        assert all(
            field["description"] and field["type"] for field in tool.input_schema["properties"].values()
        )
        required = {field: valid[field] for field in tool.input_schema["required"]}
        for field in (*NEVER, "tgas"):
            assert field not in tool.input_schema["properties"]
            assert f"unknown field {field!r}" in mcp.error(name, **required, **{field: "ben"})
    assert "Did you mean 'tags'?" in mcp.error("recall", query="x", tag=["a"])
    assert "Did you mean 'recall'?" in mcp.error("recal", query="x")
    assert mcp.error("remember") == "InvalidInput: text is required."
    assert mcp.error("remember", text="x" * 1_000_001).startswith("LimitExceeded: ")
    assert mcp.error("history", id="nonsense").startswith("NotFound: ")
    where = {"floor": {"$near": 2}}
    with pytest.raises(InvalidInput) as refused:
        ana.recall("gate", where=where)
    for name in ("recall", "context"):
        assert mcp.error(name, query="gate", where=where) == f"InvalidInput: {refused.value}"
    assert [(memory.id, memory.version) for memory in ana.memories()] == [(id, 1)]


@pytest.mark.slow
def test_filters_hold_and_nothing_is_cut_silently(open_mcp, store):
    mcp, ana = open_mcp(user="ana"), store.scope(user="ana")
    low = mcp("remember", text="The lift stops low", type="fact", tags=["a"], metadata={"floor": 1})
    mcp("remember", text="The lift stops high", metadata={"floor": 5})
    for only in ({"types": ["fact"]}, {"tags": ["a"]}, {"where": {"floor": {"$lt": 2}}}):
        assert mcp.texts("lift", **only) == [low["text"]]
        assert [hit["id"] for hit in mcp("context", query="Where does the lift stop?", **only)["hits"]] == [
            low["id"]
        ]
    assert ana.get(low["id"]).uses == 3

    long = mcp("remember", text="The boiler hums at night. " * 500 + "\0é")
    assert mcp.texts("boiler", limit=1) == ["The boiler hums at night. " * 500 + "\ufffdé"]
    built = mcp("context", query="Does the boiler hum?")
    assert long["id"] in [cut["memory_id"] for cut in built["cut"]]
    assert built["text"] == ana.context("Does the boiler hum?").text

    ana.remember_many([f"Note {number}" for number in range(50)])
    page = mcp("changes", since="2000-01-01")
    rest = mcp("changes", since="2000-01-01", cursor=page["next"])
    assert (len(page["events"]), len(rest["events"]), "next" in rest) == (50, 3, False)


def test_the_room_narrows_every_reading_tool(open_mcp, villa):
    ana = villa.scope(user="ana", project="villa")
    margin = ana.remember("The roof quote leaves a margin", visibility="team")
    ana.remember("The roofers come on 3 May", visibility="public")
    mcp = open_mcp(key=villa.keys.create("ana", user="ana").secret, chat="owners")
    assert mcp.texts("roof") == ["The roofers come on 3 May"]
    for told in (mcp("context", query="When do the roofers come?"), mcp("changes", since="2000-01-01")):
        assert "3 May" in str(told)
        assert "margin" not in str(told)
    for tool, more in (("history", {}), ("forget", {}), ("revise", {"tags": ["x"]})):
        assert mcp.error(tool, id=margin.id, **more).startswith("NotFound: ")
    said = mcp("remember", text="Ben likes slate", metadata={"user": "ben", "visibility": "public"})
    assert (said["user"], said["visibility"]) == ("ana", "chat")


def test_revise_widens_nothing_and_stays_in_the_project(open_mcp, villa):
    villa.tags.restrict("health", areas=["clinic"])
    villa.users.put("ana", clearances=["payroll", "health"])
    ana = villa.scope(user="ana", project="villa", area="clinic")
    pay = ana.remember("Eli earns 50k", visibility="team", tags=["payroll", "health", "draft"])
    hens = villa.scope(user="ana", project="farm").remember("The hens are ill")
    mcp = open_mcp(key=villa.keys.create("ana", user="ana").secret, project="villa", area="clinic")
    for kept, lost in ((["health"], "payroll"), (["payroll"], "health"), ([], "health")):
        assert mcp.error("revise", id=pay.id, tags=kept).startswith(f"Forbidden: The tag {lost!r}")
    assert set(mcp("revise", id=pay.id, tags=["payroll", "health"])["tags"]) == {"payroll", "health"}
    revised = mcp("revise", id=pay.id, text="Eli earns 60k", tags=None)
    assert (set(revised["tags"]), revised["visibility"]) == ({"payroll", "health"}, "team")
    assert mcp.error("revise", id=pay.id, text="x", expected_version=1).startswith("Conflict: ")
    assert villa.scope(user="eli", project="villa", area="clinic").recall("earns") == []
    assert mcp.error("revise", id=hens.id, metadata={"a": 1}).startswith("NotFound: ")
    assert mcp.error("forget", id=hens.id).startswith("NotFound: ")


def test_a_read_only_key_lists_and_calls_only_reading_tools(open_mcp, store):
    id = store.scope(user="ana").remember("I take my coffee black").id
    mcp = open_mcp(key=store.keys.create("reader", user="ana", rights=["read"]).secret)
    assert set(mcp.tools()) == READING
    assert mcp.error("remember", text="x").startswith("Forbidden: This needs the right write")
    assert mcp.error("revise", id=id, text="x").startswith("Forbidden: ")
    assert mcp.error("forget", id=id).startswith("Forbidden: ")
    assert mcp.texts("coffee") == ["I take my coffee black"]


def test_a_bound_key_acts_as_nobody_else(open_mcp, store):
    mcp = open_mcp(key=store.keys.create("ana", user="ana").secret, user="ben")
    assert "bound to the user 'ana'" in mcp.error("recall", query="coffee")


def test_logs_hold_no_text_and_no_user(open_mcp):
    mcp = open_mcp(user="zebulon-7")
    id = mcp("remember", text="The quokka sleeps")["id"]
    mcp("context", query="quokka")
    mcp.error("revise", id=id, quokka="zebulon-7")
    mcp.error("quokka")
    log = mcp.log.read_text()
    assert "remember: ok" in log
    assert "quokka" not in log
    assert "zebulon" not in log
