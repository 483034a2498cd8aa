import re

import pytest

from reticent import Forbidden
from tests.support import texts

MARKUP = "<img src=x onerror=alert(1)>"


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_lists_are_paged_and_searched_by_alias(store, visit):
    store.apply({"users": {f"u{number:02}": {"aliases": [f"tg:{number}x"]} for number in range(35)}})
    client = visit()

    def listed(**query):
        return re.findall(r"\?id=(u\d+)", client.get("/ui/people", params=query).text)

    assert (len(listed()), len(listed(cursor=30)), listed(q="TG:33X")) == (30, 5, ["u33"])


def test_bound_keys_get_only_what_they_may_change(villa, visit):
    client = visit(rights=["admin"], project="villa")
    page = client.get("/ui/people").text
    assert ("villa" in page, re.search("farm|Templates|New project", page)) == (True, None)
    assert client.get("/ui/people/chats?id=owners").status_code == 200
    assert client.submit("/ui/people/create", kind="users", id="zed").status_code == 403
    assert client.submit("/ui/people/keys", name="wider", rights="read").status_code == 403
    villa.agents.put("clerk")
    assert ">Save<" not in visit(agent="other").get("/ui/people/agents?id=clerk").text


def test_tag_is_restricted_and_lifted(villa, visit):
    villa.scope(user="ana").remember("The case", visibility="team", tags=["legal"])
    client, eli = visit(), villa.scope(user="eli")
    assert "Lift the restriction" in client.submit("/ui/people/create", kind="tags", id="legal").text
    assert texts(eli.memories()) == []
    assert "is not restricted" in client.submit("/ui/people/unrestrict", id="legal").text
    assert texts(eli.memories()) == ["The case"]


def test_template_is_versioned_and_a_bad_one_keeps_its_draft(store, visit):
    client = visit()
    for text in ("Be brief.", "Be thorough."):
        page = client.submit("/ui/people/templates", name="coach", text=text)
    assert "Roll back" in page.text
    refused = client.submit("/ui/people/templates", name="coach", text="My draft {{ nothing }}")
    assert (refused.status_code, "My draft" in refused.text) == (400, True)
    for version, text in (("1", "Be brief."), ("", "Be thorough.")):
        client.submit("/ui/people/templates/pin", name="coach", version=version)
        assert store.templates.get("coach").text == text


def test_secret_is_shown_once_and_in_no_header(store, visit):
    client = visit()
    made = client.submit("/ui/people/keys", name="phone", rights=["read"], user="ana", rate_limit="50")
    secret, key = re.search(r"rtk_\w+", made.text)[0], store.keys.list()[-1]
    assert (made.history, secret in str(made.headers), secret in client.get(made.url).text) == (
        [],
        False,
        False,
    )
    assert (key.rights, key.user, key.rate_limit, store.authenticate(secret).tenant) == (
        ["read"],
        "ana",
        50,
        store.tenant,
    )
    for fields in ({}, {"rights": "read", "expires_at": "2020-01-01"}, {"rights": "read", "rate_limit": "x"}):
        assert client.submit("/ui/people/keys", name="bad", **fields).status_code == 400
    client.submit("/ui/people/keys/revoke", id=key.id)
    with pytest.raises(Forbidden):
        store.authenticate(secret)


@pytest.mark.slow
def test_user_is_made_and_given_a_role_a_clearance_and_an_alias(villa, browse):
    page = browse(rights=["admin"])
    page.get_by_label("New user").fill(MARKUP)
    press(page, "Create")
    page.get_by_label("Role").select_option("employee")
    press(page, "Save")
    for item, value in (("clearance", "payroll"), ("alias", "telegram:1")):
        page.get_by_label(f"New {item}").fill(value)
        press(page, f"Add {item}")
    user = villa.users.get("telegram:1")
    assert (user.id, user.role, user.clearances, user.contexts) == (MARKUP, "employee", ["payroll"], None)


@pytest.mark.slow
def test_stale_page_undoes_no_one_elses_change(villa, browse):
    villa.chats.put("owners", purpose="\nTwo\nlines")
    page = browse()
    page.goto("/ui/people/chats?id=owners")
    villa.chats.put("owners", purpose="News", project="farm", participants=["ana", "ben", "cat"])
    page.get_by_label("Someone unknown").check()
    press(page, "Save")
    villa.chats.add("owners", "eli")
    page.get_by_role("listitem").filter(has_text="ben").locator("summary").click()
    press(page, "Remove")
    chat = villa.chats.get("owners")
    assert (chat.purpose, chat.project, chat.strangers) == ("News", "farm", True)
    assert chat.participants == ["ana", "cat", "eli"]


@pytest.mark.slow
def test_retention_that_expires_memories_asks_first_with_the_count(store, browse):
    clerk = store.scope(user="ana", agent="clerk")
    clerk.remember_many([{"text": text, "confidence": 0.5} for text in ("Figs", "Bees")])
    page = browse()
    page.goto("/ui/people/agents?id=clerk")
    page.get_by_label("Expire below").fill("0.9")
    page.get_by_label("Most memories").fill("500")
    press(page, "Save")
    assert page.get_by_role("alert").inner_text() == "This would expire 2 notes at once."
    assert (len(texts(clerk.memories())), store.agents.get("clerk").quota) == (2, None)
    press(page, "Save, and expire them")
    agent = store.agents.get("clerk")
    assert (texts(clerk.memories()), agent.confidence_floor, agent.quota, agent.memory) == (
        [],
        0.9,
        500,
        True,
    )
