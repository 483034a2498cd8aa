"""Requests as MCP tools."""

from tests.support import texts


def test_a_model_forgets_withdraws_and_undoes(open_mcp, ana):
    mcp = open_mcp(user="ana")
    ana.remember("My medication is sertraline")
    ana.remember("The gate code is 4711", pinned=True)
    assert mcp("withdraw", text="gate code")["status"] == "done"
    mcp("forget_about", text="my medication")
    assert list(ana.memories()) == []
    assert mcp("undo_request")["status"] == "done"
    assert texts(ana.memories()) == ["My medication is sertraline"]
    assert mcp("keep_confidential", text="my medication")["status"] == "done"
