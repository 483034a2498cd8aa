"""Audiences and other chats, as a model's tools see them."""

import pytest

from tests.support import texts

FOR_HR = {"text": "My overtime was not paid", "audience": {"groups": ["hr"]}}


def test_model_gives_no_audience_by_default(over_http, villa):
    villa.groups.put("hr", members=["eli"])
    mcp = over_http(user="ana")
    assert "audience" not in mcp.tools()["remember"].input_schema["properties"]
    assert "audience" in mcp.error("remember", **FOR_HR)


@pytest.mark.parametrize("transport", ["http", pytest.param("stdio", marks=pytest.mark.slow)])
def test_model_shares_a_new_note_once_that_is_allowed(over_http, over_stdio, villa, transport):
    villa.groups.put("hr", members=["eli"])
    mcp = (
        over_http(user="ana", allow_sharing=True)
        if transport == "http"
        else over_stdio("--allow-sharing", user="ana")
    )
    schema = mcp.tools()["remember"].input_schema["properties"]["audience"]
    assert (schema["type"], set(schema["properties"])) == ("object", {"users", "groups", "staff"})
    note = mcp("remember", **FOR_HR)
    assert note["audience"] == {"users": [], "groups": ["hr"], "staff": False}
    assert "audience" in mcp.error("revise", id=note["id"], audience={"staff": True})
    assert mcp("revise", id=note["id"], text="It was paid late")["audience"] == note["audience"]
    assert [texts(villa.scope(user=user).memories()) for user in ("eli", "max")] == [["It was paid late"], []]


def test_other_chats_are_searched_only_if_everyone_present_is_in_them(over_http, villa):
    villa.chats.put("client", participants=["ana", "eli", "ben"])
    id = villa.scope(user="ben", chat="client").remember("Deliver on Tuesday").id
    villa.scope(user="ben", chat="owners").remember("Deliver no more of Eli's work")
    mcp = over_http(user="ana", chat="staff")
    assert mcp.texts("deliver") == []
    assert (
        mcp.texts("deliver", chats=["*"])
        == mcp.texts("deliver", chats=["client", "owners"])
        == ["Deliver on Tuesday"]
    )
    assert "Tuesday" in mcp("context", query="When do we deliver?", chats=["*"])["text"]
    assert mcp("history", id=id, chats=["client"])["versions"][0]["chat"] == "client"
