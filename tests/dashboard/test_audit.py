import html
import re

import pytest

from tests.support import interfaces

MARKUP = '<img src=x onerror="alert(1)">'
TABS = ("compliance", "report", "receipts", "drift")


@pytest.fixture
def drifted(store, ana, url, connect):
    note = ana.remember("The gate opens at nine")
    ana.recall("gate", use=True)
    connect(url).execute("UPDATE reticent.usage SET uses = 40 WHERE id = %s", [note.id])
    return note


@pytest.mark.parametrize(
    ("key", "opened"),
    [
        ({"rights": ["compliance", "debug"]}, TABS),
        ({"rights": ["compliance"]}, TABS[:3]),
        ({"rights": ["compliance"], "agent": "clerk"}, ()),
        ({"rights": ["debug"]}, ("drift",)),
        ({"rights": ["debug"], "user": "ana"}, ("drift",)),
    ],
)
def test_only_the_tabs_that_open_are_offered(store, server, key, opened):
    with interfaces.client(server) as client:
        client.post("/ui/sign-in", data={"key": store.keys.create("tests", **key).secret})
        first = client.get("/ui/audit")
        statuses = [client.get(f"/ui/audit/{tab}").status_code for tab in TABS]
    assert first.status_code == 200
    assert tuple(re.findall(r'href="/ui/audit/(\w+)"', first.text)) == opened
    assert statuses == [200 if tab in opened else 403 for tab in TABS]


def test_access_log_is_filtered_and_paged(store, visit):
    for number in range(27):
        store.scope(user="ana", agent="clerk", request_id=f"call-{number}").recall("gate")
    store.scope(user="ben", agent="other", request_id="call-99").recall("gate")
    client = visit()
    first = client.get("/ui/audit?operation=recall&user=ana&since=2020-01-01").text
    second = client.get(html.unescape(re.search(r'rel="next" href="(.*?)"', first)[1])).text
    assert re.findall(r"call-(\d+)", first + second) == [str(number) for number in reversed(range(27))]
    assert re.findall(r"call-\d+", visit(agent="other").get("/ui/audit").text) == ["call-99"]
    assert "No calls match" in client.get("/ui/audit?until=2020-01-01").text


def test_filters_ignore_case_and_outer_spaces_and_operations_have_plain_names(store, visit):
    note = store.scope(user="ana", agent="clerk", request_id="call-1").remember("Tea")
    client = visit(rights=["compliance"])
    for name, typed in {
        "user": " ANA",
        "agent": "Clerk ",
        "operation": "Remember",
        "memory": f" {note.id}\t",
    }.items():
        page = client.get("/ui/audit", params={name: typed}).text
        assert ("call-1" in page, "<bdi>Add a note</bdi>" in page) == (True, True), name


def test_verify_fails_for_a_head_that_the_chain_does_not_pass(store, visit):
    client = visit()
    assert "The log is whole" in client.submit("/ui/audit/verify", head=store.audit.verify().head).text
    assert "does not verify" in client.submit("/ui/audit/verify", head="1:" + "0" * 64).text


def test_report_is_made_only_on_request(store, visit):
    store.agents.put("clerk", framework="GDPR", retention_days=10)
    store.users.put("dana")
    store.privacy.request(user="dana", reason="She asked", legal_basis="Art. 17")
    store.privacy.hold(agent="clerk", reason=MARKUP)
    client = visit()
    client.get("/ui/audit/report")
    assert store.audit.log(operation="audit.report").items == []
    page = client.get("/ui/audit/report?make=yes&framework=GDPR").text
    assert [word in page for word in ("dana", "On hold", "10 days", "&lt;img", MARKUP)] == [True] * 4 + [
        False
    ]


def test_erasure_page_names_the_chats_that_get_a_stranger(store, visit):
    store.chats.put("<sales>", participants=["dana", "eli"])
    erasure = store.privacy.request(user="dana", reason="She asked", legal_basis="Art. 17")
    page = visit().get("/ui/review/erasures", params={"id": erasure.id}).text
    assert "the purge gives these chats a stranger" in page
    assert "&lt;sales&gt;" in page


def test_erasure_that_is_not_purged_has_no_receipt(store, visit):
    store.users.put("dana")
    erasure = store.privacy.request(user="dana", reason="She asked", legal_basis="Art. 17")
    assert visit().get("/ui/audit/receipt", params={"id": erasure.id}).status_code == 409


def test_only_an_admin_repairs(ana, drifted, visit):
    client = visit(rights=["debug"])
    page = client.submit("/ui/audit/drift").text
    assert (drifted.id in page, "/ui/audit/repair" in page) == (True, False)
    assert (client.submit("/ui/audit/repair").status_code, ana.get(drifted.id).uses) == (403, 40)


@pytest.mark.slow
def test_drift_is_found_and_repaired_in_a_browser(ana, drifted, browse):
    page = browse()
    page.goto("/ui/audit/drift")
    page.get_by_role("button", name="Check for drift").click()
    page.get_by_text("Repair…").click()
    page.get_by_role("button", name="Repair", exact=True).click()
    page.get_by_text("All that was found is repaired").wait_for()
    assert ana.get(drifted.id).uses == 1


@pytest.mark.slow
def test_receipt_is_opened_and_verified_in_a_browser(store, browse):
    store.scope(user="dana").remember("I am allergic to walnuts")
    store.privacy.erase(user="dana", immediately=True, legal_basis=MARKUP)
    page = browse()
    page.goto("/ui/audit/compliance?action=erasure")
    assert page.locator("tbody tr").count() == len(store.audit.compliance_log(action="erasure").items)
    page.get_by_role("link", name="Receipts").click()
    page.get_by_role("link", name="Open the receipt").click()
    page.get_by_text("This erasure is complete").wait_for()
    assert "dana" not in page.content()
    page.get_by_role("button", name="Verify against the log").click()
    page.get_by_text("passes through the head").wait_for()
    assert [row.outcome for row in store.audit.log(operation="audit.verify").items] == ["ok"]


@pytest.mark.slow
def test_log_in_a_browser_names_a_user_on_request_and_shows_no_text(store, browse):
    store.users.put(MARKUP, role="employee")
    store.scope(user=MARKUP, agent=MARKUP).remember("Our margin is a third", visibility="team")
    page = browse("ben")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/ui/audit?operation=remember")
    page.locator("tbody summary").click()
    assert ("a third" in page.content(), page.evaluate("document.body.scrollWidth")) == (False, 390)
    page.get_by_role("link", name=re.compile("^u_")).click()
    page.get_by_role("button", name="Who is").click()
    assert page.locator("h2 bdi").inner_text() == MARKUP
    assert len(store.audit.log(operation="audit.identify").items) == 1
