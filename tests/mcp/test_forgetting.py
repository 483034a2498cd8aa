"""A model forgets by description, and is not told again what went."""


def test_the_tool_previews_forgets_and_stays_in_its_project(villa, open_mcp):
    mcp, ana = open_mcp(user="ana"), villa.scope(user="ana")
    ana.remember("I take sertraline")
    farm = villa.scope(user="ana", project="farm")
    farm.remember("Order more sertraline")

    assert [one["text"] for one in mcp("forget_about", text="sertraline", dry_run=True)["memories"]] == [
        "I take sertraline"
    ]
    done = mcp("forget_about", text="sertraline")

    assert done == {"id": done["id"], "summary": "Forgot 1 memory."}
    assert [memory.text for memory in farm.memories()] == ["Order more sertraline"]
