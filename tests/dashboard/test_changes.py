import html
import re

import pytest
from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def test_timeline_pages_from_the_newest_and_misses_none(ana, visit):
    ana.remember_many([f"Item {number}." for number in range(45)])
    client = visit("ana")
    first = client.get("/ui/changes").text
    second = client.get(html.unescape(re.search(r'rel="next" href="(.*?)"', first)[1])).text
    assert re.findall(r"Item (\d+)\.", first + second) == [str(number) for number in reversed(range(45))]
    assert "Item" not in client.get("/ui/changes?day=2020-01-01").text


def test_timeline_shows_each_memorys_audience(villa, visit):
    villa.scope(user="ana").remember("The roofers come", visibility="public")
    assert "<bdi>staff and clients</bdi>" in visit("ben").get("/ui/changes").text


def test_polling_is_logged_only_when_it_tells_something(villa, visit):
    villa.scope(user="ana", project="villa").remember("The margin is thin", visibility="team")
    client = visit("eli")
    mark = re.search(r'data-mark="(\w+)"', client.get("/ui/changes").text)[1]

    def poll():
        status = client.get("/ui/changes/live", params={"shown": mark}).status_code
        return status, sum(row.operation == "changes" for row in villa.audit.log().items)

    assert [poll(), poll()] == [(204, 1)] * 2
    villa.scope(user="ana", project="villa").remember("Only for me")
    assert poll() == (204, 1)
    villa.scope(user="eli").remember("Buy nails")
    assert poll() == (200, 2)
    villa.projects.remove("villa", "eli")
    assert "margin" not in client.get("/ui/changes/live", params={"shown": mark}).text


@pytest.mark.slow
def test_client_sees_no_staff_note_and_no_other_project_in_any_tab(villa, visit):
    ana = villa.scope(user="ana", project="villa")
    ana.remember("Roofers come", visibility="public")
    note = ana.remember("Our margin", visibility="team")
    ana.create_branch("cheap")
    villa.scope(user="ana", project="villa", branch="cheap").revise(note.id, "No margin")
    for client, refusal in ((visit("ben"), 404), (visit("ben", project="villa"), 403)):
        pages = [client.get(f"/ui/changes{tab}").text for tab in ("", "/live", "/past", "/branch")]
        assert ["Roofers" in page for page in pages] == [True, True, True, False]
        assert not re.search("margin|farm", "".join(pages))
        assert client.get("/ui/changes/past?project=farm").status_code == refusal


@pytest.mark.slow
def test_timeline_is_live_until_signed_out_and_rests_in_a_hidden_tab(villa, browse):
    ana, page = villa.scope(user="ana", project="villa"), browse("ben")
    page.clock.install()
    page.goto("/ui/changes")
    ana.remember("Our margin", visibility="team")
    ana.remember(MARKUP, visibility="public")
    expect(page.locator(".timeline .text")).to_have_text([MARKUP], timeout=20_000)

    def hide(hidden):
        page.evaluate(
            """value => {
                Object.defineProperty(document, "hidden", {value, configurable: true});
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    def polls_in_a_minute():
        page.evaluate(
            "() => { window.polls = 0; window.real ??= fetch; fetch = (...all) => (polls++, real(...all)) }"
        )
        page.clock.run_for(60_000)
        return page.evaluate("polls")

    hide(True)
    assert polls_in_a_minute() == 0
    villa.keys.revoke(villa.keys.list()[-1].id)
    hide(False)
    page.get_by_text("You are signed out").wait_for()
    assert (polls_in_a_minute(), page.locator(".timeline").count()) == (0, 0)


@pytest.mark.slow
def test_project_is_shown_as_it_was_and_beside_a_branch(villa, browse):
    ana = villa.scope(user="ana", project="villa")
    rent = ana.remember("The rent is 900", visibility="team", valid_from="2024-01-01")
    ana.revise(rent.id, "The rent is 950", valid_from="2024-07-01")
    ana.create_branch(MARKUP)
    villa.scope(user="ana", project="villa", branch=MARKUP).revise(rent.id, "The rent is 800")
    page = browse("eli")
    page.goto("/ui/changes/past")
    page.get_by_label("At the end of").fill("2024-03-01")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".memory .text")).to_have_text(["The rent is 900"])
    page.get_by_label("Going by").select_option("known")
    page.get_by_role("button", name="Show").click()
    page.get_by_text("Nothing on that day").wait_for()
    page.get_by_role("link", name="Branches").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".sides :is(del, ins)")).to_have_text(["950", "800"])
