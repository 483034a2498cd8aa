"""Groups, audiences and chat history in the dashboard."""

import re

import pytest

from tests.dashboard.forms import post_and_confirm, send
from tests.support import texts

MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def readers(store):
    return [user.id for user in store.users if texts(store.scope(user=user.id).memories())]


@pytest.mark.slow
def test_group_is_made_and_a_mistyped_member_is_reported(villa, visit):
    client, hr = visit(), {"kind": "groups", "id": "hr", "list": "members"}
    client.submit("/ui/people/create", **hr)
    assert "Saved." in client.submit("/ui/people/add", **hr, item="eli").text
    for typed, told in (("anna", "Did you mean &#39;ana&#39;?"), (MARKUP, "&lt;img")):
        assert told in client.post("/ui/people/add", data={"csrf": client.csrf, **hr, "item": typed}).text
    assert (villa.groups.get("hr").members, len(villa.users.list())) == (["eli"], 5)
    assert "<dt>Groups</dt><dd><bdi>hr<" in visit("eli", ["read"]).get("/ui/mine").text


@pytest.mark.slow
def test_history_is_shared_with_one_participant_or_with_all(villa, visit):
    villa.scope(user="ana", chat="staff").remember("Our lowest price is 900")
    villa.projects.add("villa", "cat")
    villa.chats.put("staff", participants=["ana", "eli", "ben", "cat"])
    client = visit()

    def reads(user):
        return bool(texts(villa.scope(user=user, project="villa").memories()))

    client.submit("/ui/people/share-history", id="staff", item="ben")
    assert (reads("ben"), reads("cat")) == (True, False)
    assert client.submit("/ui/people/share-history", id="staff", item="max").status_code == 409
    assert "max" not in villa.chats.get("staff").participants
    client.submit("/ui/people/save", kind="chats", id="staff", was_history="from_join", history="shared")
    assert reads("cat")


@pytest.mark.parametrize(("holds", "name"), [("document", "lease.txt"), ("export", "notes.csv")])
def test_upload_takes_an_audience(villa, visit, holds, name):
    client = visit("ana")
    fields = {"csrf": client.csrf, "holds": holds, "visibility": "shared", "users": ["ben"]}
    for step, expected in (("preview", []), ("store", ["ana", "ben"])):
        file = {"file": (name, b"text\nThe lease ends in May\n")}
        assert (
            post_and_confirm(client, "/ui/memories/upload", {**fields, "step": step}, files=file).status_code
            == 200
        )
        assert readers(villa) == expected
    listing = "/ui/memories/documents" if holds == "document" else "/ui/memories"
    assert "shared with <bdi>ben</bdi>" in client.get(listing).text


@pytest.mark.parametrize(("mine", "theirs"), [("shared", "team"), ("team", "shared")])
def test_colleagues_document_has_no_button_that_would_forget_the_viewers_own(
    villa, visit, tmp_path, mine, theirs
):
    (path := tmp_path / "lease.txt").write_text("The lease ends in May")
    for user, visibility in (("max", mine), ("ana", theirs)):
        audience = {"staff": True} if visibility == "shared" else None
        villa.scope(user=user).ingest(path, visibility=visibility, audience=audience)
    rows = visit("max").get("/ui/memories/documents").text.split("<li ")[1:]
    assert sorted(("<bdi>max</bdi>" in row.split("</li>")[0], "Forget…" in row) for row in rows) == [
        (False, False),
        (True, True),
    ]


def test_sharing_with_no_one_is_refused(villa, visit):
    refused = visit("ana").submit("/ui/memories/add", text="Tea", visibility="shared")
    assert (refused.status_code, "No one was chosen" in refused.text, readers(villa)) == (400, True, [])


def test_client_is_offered_and_shown_no_stranger(villa, visit):
    villa.users.put("zelda")
    id = villa.scope(user="ana").remember("The lease", audience={"users": ["ben", "zelda"]}).id
    client = visit("ben", ["read", "write"])
    form = client.get("/ui/memories/add").text
    assert ('name="users" value="ana"' in form, "zelda" in form) == (True, False)
    for path in ("/ui/memories", f"/ui/memories/one?id={id}"):
        page = client.get(path).text
        assert ("The lease" in page, "zelda" in page) == (True, False)


@pytest.mark.slow
def test_note_is_shared_with_those_who_are_ticked_or_typed(villa, browse):
    villa.groups.put("hr", name="People team", members=["eli"])
    page = browse("ana")
    page.goto("/ui/memories/add")
    page.get_by_label("Text").fill("The lease ends in May")
    assert not page.get_by_label("People team").is_visible()
    page.get_by_label("Who may read it").select_option("shared")
    page.get_by_label("People team").check()
    page.get_by_text("Others who are not listed").click()
    page.get_by_label("Other people").fill("cat")
    page.get_by_text("Clients: cat").wait_for()
    press(page, "Remember")
    assert readers(villa) == ["ana", "cat", "eli"]
    assert "cat, the group hr" in page.locator("#audience").inner_text()


@pytest.mark.slow
def test_revising_the_text_keeps_an_audience_that_the_key_cannot_list(villa, browse):
    for user in (MARKUP, " padded "):
        villa.users.put(user)
    villa.groups.put("hr", members=["eli"])
    ana = villa.scope(user="ana")
    note = ana.remember("May", audience={"users": [MARKUP, " padded ", "cat"], "groups": ["hr"]})
    page = browse("ana", ["read", "write"])
    page.goto(f"/ui/memories/one?id={note.id}")
    page.get_by_text("Revise…").click()
    page.get_by_label("Text").fill("June")
    press(page, "Save")
    assert (ana.get(note.id).text, ana.get(note.id).audience) == ("June", note.audience)


@pytest.mark.parametrize(("sent", "ticked"), [(["ben", "cat"], ["ben"]), (["cat"], ["cat"])])
def test_stale_form_changes_nothing_and_keeps_only_a_choice_that_the_viewer_made(villa, visit, sent, ticked):
    ana = villa.scope(user="ana")
    note = ana.remember("May", audience={"users": ["ben", "cat"]})
    client = visit("ana")
    page = client.get(f"/ui/memories/one?id={note.id}")
    narrowed = ana.revise(note.id, audience={"users": ["ben"]})
    page = send(client, page, "/ui/memories/revise", text="June", users=sent)
    assert (page.status_code, ana.get(note.id)) == (409, narrowed)
    assert re.findall(r'name="users" value="(\w+)" checked', page.text) == ticked
