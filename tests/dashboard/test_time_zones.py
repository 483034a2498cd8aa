"""Times are in the viewer's zone, also on the first page and inside sentences."""

import pytest

from reticent.dashboard.sessions import link_for


@pytest.mark.slow
def test_page_that_a_sign_in_link_opens_is_in_the_browsers_zone(store, server, browser):
    with browser.new_context(base_url=server.address, timezone_id="Asia/Tokyo") as context:
        page = context.new_page()
        page.goto(link_for(store, store.keys.create("ana", user="ana").id, "/ui/memories"))
        page.get_by_text("Times are in Asia/Tokyo").wait_for()
        assert page.url.endswith("/ui/memories")


def test_notice_is_in_the_viewers_zone(ana, visit):
    client = visit("ana")
    client.cookies.set("reticent_zone", "Asia%2FTokyo")
    fields = {"id": ana.remember("Figs").id, "version": 1, "text": "Pears", "valid_from": "2999-03-01"}
    assert "begins on 2999-03-01 00:00 JST" in client.submit("/ui/memories/revise", **fields).text
