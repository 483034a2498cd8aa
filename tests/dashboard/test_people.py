import re

import pytest

from reticent import Forbidden
from tests.dashboard.forms import confirmation, form_of, send, words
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


def test_change_of_access_says_first_who_gains_or_loses_how_much(villa, visit):
    ana, client = villa.scope(user="ana", project="villa"), visit()
    ana.remember_many([{"text": text, "visibility": "team", "tags": ["legal"]} for text in ("A", "B")])
    ana.remember("C", visibility="team", tags=["payroll"])
    ana.remember("D", visibility="public")
    villa.scope(user="ana", chat="staff").remember("E")
    villa.chats.add("staff", "max")
    before = [list(records) for records in (villa.users, villa.projects, villa.chats, villa.tags)]
    for path, fields, told in (
        (
            "create",
            {"kind": "tags", "id": "Legal"},
            "covers 2 memories now, and any that get the tag later. ana, eli, max will no longer be able to read 2",
        ),
        ("unrestrict", {"id": "payroll"}, "eli, max will be able to read 1 more memory."),
        (
            "save",
            {"kind": "users", "id": "ben", "was_role": "client", "role": "employee"},
            "ben will be able to read 2 more",
        ),
        (
            "add",
            {"kind": "users", "id": "eli", "list": "clearances", "item": "payroll"},
            "eli will be able to read 1 more",
        ),
        (
            "add",
            {"kind": "projects", "id": "villa", "list": "members", "item": "cat"},
            "cat will be able to read 1 more",
        ),
        (
            "remove",
            {"kind": "projects", "id": "villa", "list": "members", "item": "ben"},
            "ben will no longer be able to read 1",
        ),
        ("share-history", {"id": "staff", "item": "max"}, "max will be able to read 1 more"),
        (
            "save",
            {"kind": "chats", "id": "staff", "was_history": "from_join", "history": "shared"},
            "max will be able",
        ),
    ):
        assert told in words(client.post(f"/ui/people/{path}", data={"csrf": client.csrf, **fields})), fields
    assert before == [list(records) for records in (villa.users, villa.projects, villa.chats, villa.tags)]
    assert "covers 1 memory" in words(client.get("/ui/people/tags?id=payroll"))


def test_mistyped_clearance_or_context_is_not_saved(villa, visit):
    client = visit()
    page = client.get("/ui/people?id=eli")
    assert send(client, page, "/ui/people/add", item="payrol").status_code == 400
    asked = send(client, page, "/ui/people/save", new_contexts="grup")
    assert ("No area is called grup" in asked.text, form_of(asked, "/ui/people/save")[1]["new_contexts"]) == (
        True,
        ["grup"],
    )
    assert (villa.users.get("eli").clearances, villa.users.get("eli").contexts) == ([], None)
    assert confirmation(send(client, page, "/ui/people/save", contexts="group")) is None
    assert villa.users.get("eli").contexts == ["group"]


def test_only_a_record_that_nothing_uses_is_removed(villa, visit):
    villa.groups.put("hr"), villa.groups.put("idle"), villa.agents.put("idle"), villa.users.put("anna")
    villa.scope(user="max", project="villa").remember("A", audience={"users": ["cat"], "groups": ["hr"]})
    villa.scope(user="ana", chat="owners").remember("B")
    client = visit()
    for kind, used, unused in (
        ("users", ["max", "cat", "eli"], "anna"),
        ("groups", ["hr"], "idle"),
        ("projects", ["villa"], "farm"),
        ("chats", ["owners"], "staff"),
        ("agents", [], "idle"),
    ):
        statuses = [
            client.submit("/ui/people/delete", kind=kind, id=id).status_code for id in [*used, unused]
        ]
        left = [record.id for record in getattr(villa, kind)]
        assert (statuses, set(used) <= set(left), unused in left) == ([409] * len(used) + [200], True, False)
    assert len(villa.audit.compliance_log(action="user.remove").items) == 1


def test_key_form_says_what_a_new_key_inherits_and_the_list_when_each_was_used(villa, visit):
    secret = villa.keys.create("idle", user="ana").secret
    page = words(visit("ana", expires_at="2999-01-01").get("/ui/people/keys"))
    assert "It will be only for the user ana. It will stop working by 1 Jan 2999" in page
    assert f"idle {secret[:10]}…" in page
    assert (page.count("last used"), page.count("never used")) == (1, 1)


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
    store.users.put("ana")
    assert client.submit("/ui/people/keys", name="typo", rights=["read"], user="anna").status_code == 404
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
    page.get_by_label("New clearance").select_option("payroll")
    press(page, "Add clearance")
    page.get_by_label("New alias").fill("telegram:1")
    press(page, "Add alias")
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
    press(page, "Remove ben")
    press(page, "Confirm")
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
    assert "This would expire 2 notes at once." in page.get_by_role("alert").inner_text()
    assert (len(texts(clerk.memories())), store.agents.get("clerk").quota) == (2, None)
    press(page, "Confirm")
    agent = store.agents.get("clerk")
    assert (texts(clerk.memories()), agent.confidence_floor, agent.quota, agent.memory) == (
        [],
        0.9,
        500,
        True,
    )
