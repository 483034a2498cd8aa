"""What holds for every form: it keeps what was entered, asks before it widens an audience, and is applied once."""

import re

import pytest

from tests.dashboard.forms import confirmation, form_of, send, words
from tests.support import texts

ADD, REVISE = "/ui/memories/add", "/ui/memories/revise"
USUAL = ["read", "write"]
ENTERED = {
    "text": ["\nThe bonus is <b>300</b>"],
    "place": ["project:villa"],
    "visibility": ["shared"],
    "users": ["eli"],
    "other_groups": ["nobody"],
    "tags": ["payroll"],
    "new_tags": ["x, y"],
    "type": ["task"],
    "valid_from": ["2024-03-01"],
    "pinned": ["yes"],
}


def entered(page, path=ADD):
    fields = form_of(page, path)[1]
    return {name: fields.get(name) for name in ENTERED}


def test_refused_form_comes_back_as_it_was_sent(villa, visit):
    client = visit("ana")
    refused = send(client, client.get(ADD), ADD, **ENTERED)
    assert (refused.status_code, entered(refused)) == (404, ENTERED)
    assert "the group 'nobody', which does not exist" in words(refused)


def test_form_outlives_its_session_and_is_not_sent_by_signing_in(villa, visit):
    client = visit("ana")
    page = client.get(ADD)
    client.cookies.clear()
    sign_in = send(client, page, ADD, **ENTERED)
    assert (sign_in.status_code, "Your session has ended" in sign_in.text) == (401, True)
    sign_in = send(client, sign_in, "/ui/sign-in", key="wrong")
    back = send(client, sign_in, "/ui/sign-in", key=client.key.secret)
    assert (entered(back), client.key.secret in back.text) == (ENTERED, False)
    assert texts(villa.scope(user="ana", project="villa").memories()) == []
    assert "Remembered." in send(client, back, ADD, visibility="").text


def test_text_is_handed_back_if_its_page_is_gone(ana, visit):
    note, client = ana.remember("Tea"), visit("ana")
    page = client.get(f"/ui/memories/one?id={note.id}")
    ana.forget(note.id)
    refused = send(client, page, REVISE, text="A long thought")
    assert (refused.status_code, "A long thought</textarea>" in refused.text) == (404, True)


@pytest.mark.slow
def test_form_that_is_sent_twice_is_applied_once(store, ana, visit):
    client, note = visit("ana"), ana.remember("Tea")
    for url, path, fields in (
        ("/ui/people/keys", "/ui/people/keys", {"name": "phone"}),
        (f"/ui/memories/one?id={note.id}", "/ui/memories/rate", {"stars": 5}),
        (f"/ui/memories/one?id={note.id}", REVISE, {"text": "Coffee"}),
    ):
        page = client.get(url)
        first, second = (send(client, page, path, **fields) for _ in range(2))
        assert ["done once" in first.text, "done once" in second.text] == [False, True]
    assert ([key.name for key in store.keys].count("phone"), ana.get(note.id).version) == (1, 2)
    assert len(store.audit.log(operation="rate").items) == 1


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"visibility": "team"}, "Staff: ana, eli, max Whoever joins the staff later"),
        ({"visibility": "public", "place": "project:villa"}, "Staff: ana, eli, max Clients: ben Whoever"),
        ({"place": "chat:owners"}, "Staff: ana Clients: ben Newcomers"),
        ({"visibility": "shared", "users": "cat"}, "Staff: ana Clients: cat Confirm"),
        ({"visibility": "public", "new_tags": "x, #Payroll"}, "Staff: ana Any new user"),
        (
            {"visibility": "team", "new_tags": "payrol"},
            "The tag payrol restricts nothing. Did you mean payroll?",
        ),
    ],
)
def test_readers_are_named_before_a_note_is_stored(villa, visit, fields, told):
    client, ana = visit("ana"), villa.scope(user="ana", project="villa")
    villa.users.put("ben", contexts=["group"])
    asked = send(client, client.get(ADD), ADD, text="The bonus", **fields)
    assert (told in words(asked), texts(ana.memories())) == (True, []), words(asked)
    send(client, asked, ADD, confirmed=confirmation(asked))
    assert (texts(ana.memories()), villa.users.get("ben").contexts) == (["The bonus"], ["group"])


def test_confirmation_lapses_if_the_readers_have_changed(villa, visit):
    client = visit("ana")
    asked = send(client, client.get(ADD), ADD, text="The bonus", visibility="team")
    villa.users.put("cat", role="employee")
    assert "Staff: ana, cat, eli" in words(send(client, asked, ADD, confirmed=confirmation(asked)))
    assert texts(villa.scope(user="ana").memories()) == []


def test_preview_names_no_one_whom_the_key_may_not_know(villa, visit):
    def preview(user, **fields):
        return words(visit(user, USUAL).submit("/ui/memories/readers", **fields))

    told = preview("eli", visibility="public")
    assert "Staff: ana, eli and 1 colleague whom your key does not list Clients: ben and 1 client" in told
    assert not re.search("ana|eli|max|colleague", preview("ben", visibility="shared", staff="yes"))
    assert "All staff, now or later" in preview("ben", visibility="shared", staff="yes")
    assert "needs a clearance" in preview("eli", visibility="team", tags="payroll")


@pytest.mark.parametrize(
    ("stored", "theirs", "mine", "kept"),
    [
        ("public", {"text": "Theirs"}, {"visibility": "team", "tags": "payroll"}, ("team", ["payroll"])),
        ("team", {"visibility": "public"}, {}, ("team", None)),
        ("public", {"visibility": "team", "tags": ["payroll"]}, {}, ("team", ["payroll"])),
    ],
)
def test_saving_again_after_a_conflict_widens_nothing(villa, visit, stored, theirs, mine, kept):
    ana, client = villa.scope(user="ana"), visit("ana")
    note = ana.remember("The roof", visibility=stored)
    page = client.get(f"/ui/memories/one?id={note.id}")
    ana.revise(note.id, **theirs)
    page = send(client, page, REVISE, text="Our margin", **mine)
    fields = form_of(page, REVISE)[1]
    assert (page.status_code, fields["visibility"][0], fields.get("tags")) == (409, *kept)
    if confirmation(page := send(client, page, REVISE)):
        send(client, page, REVISE, confirmed=confirmation(page))
    assert ana.get(note.id).text == "Our margin"
    assert texts(villa.scope(user="ben").memories()) == []


def test_revision_is_undone_for_todays_readers_after_naming_them(villa, visit):
    ana, client = villa.scope(user="ana"), visit("ana")
    note = ana.remember("Our margin is 30", visibility="public")
    ana.revise(note.id, "Our margin is 40", visibility="team", tags=["x"])
    action, fields = form_of(client.get(f"/ui/memories/one?id={note.id}"), REVISE, **{"from": "1"})
    asked = client.post(action, data=fields)
    client.post(action, data=fields | {"confirmed": confirmation(asked)})
    now = ana.get(note.id)
    assert ("Staff: ana, eli" in words(asked), now.text, now.visibility, now.tags) == (
        True,
        note.text,
        "team",
        ["x"],
    )


def test_forgetting_counts_what_goes_with_it_first(ana, visit):
    note, client = ana.remember("Tea"), visit("ana")
    ana.remember("Buy tea", derived_from=[note.id])
    asked = send(client, client.get(f"/ui/memories/one?id={note.id}"), "/ui/memories/forget")
    assert ("also forgets 1 other memory" in asked.text, len(texts(ana.memories()))) == (True, 2)


def test_times_and_dates_are_in_the_users_zone_or_else_the_browsers(store, ana, visit):
    note, client = ana.remember("Tea", valid_from="2024-03-01T20:00:00Z"), visit("ana")
    client.cookies.set("reticent_zone", "Asia%2FTokyo")
    assert "2 Mar 2024, 05:00" in client.get(f"/ui/memories/one?id={note.id}").text
    assert ["Tea" in client.get(f"/ui/memories?since=2024-03-0{day}").text for day in (2, 3)] == [True, False]
    store.users.put("ana", timezone="America/New_York")
    page = client.get(f"/ui/memories/one?id={note.id}").text
    assert ("1 Mar 2024, 15:00" in page, "Times are in America/New York" in page) == (True, True)


@pytest.mark.slow
def test_upload_keeps_its_file_through_a_question_and_an_ended_session(ana, browse):
    page = browse("ana")
    page.goto("/ui/memories/upload")
    for content, button in ((b"Sales rose", None), (b"Costs fell", "Confirm")):
        page.set_input_files("[type=file]", {"name": "a.md", "mimeType": "text/plain", "buffer": content})
        page.get_by_role("button", name="Store").click()
        if button:
            page.get_by_role("button", name=button).click()
        page.get_by_role("heading", name="Stored:").wait_for()
    assert ana.read_document("a.md") == "Costs fell"
    page.context.clear_cookies()
    page.get_by_role("button", name="Store").click()
    page.get_by_text("Your session has ended").wait_for()
    assert page.eval_on_selector("[type=file]", "input => input.files[0].name") == "a.md"
