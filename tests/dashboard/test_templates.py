"""Editing a prompt template."""

from tests.dashboard.forms import confirmation, form_of, send, words

PATH = "/ui/people/templates"
EDITOR = f"{PATH}?name=default"


def test_editor_starts_from_the_version_in_use_and_says_that_it_is_pinned(store, visit):
    for text in ("Good", "Bad"):
        store.templates.put("default", text)
    store.templates.roll_back("default")
    page = visit().get(EDITOR)
    assert form_of(page, PATH)[1]["text"] == ["Good"]
    assert "Version 1 is pinned, so a new version is not used" in words(page)


def test_colleagues_newer_version_is_shown_before_it_is_replaced(store, visit):
    client = visit()
    page = client.get(EDITOR)
    store.templates.put("default", "Their wording")
    asked = send(client, page, PATH, text="My wording")
    assert "Someone saved version 1" in asked.text
    assert "Their wording" in asked.text
    send(client, asked, PATH, confirmed=confirmation(asked))
    assert store.templates.history("default")[-1].text == "My wording"


def test_invalid_template_is_kept_in_the_form_with_what_to_do(visit):
    client = visit()
    page = send(client, client.get(EDITOR), PATH, text="Hello {% x")
    assert "unknown tag 'x'. Correct that line" in words(page)
    assert form_of(page, PATH)[1]["text"] == ["Hello {% x"]
