"""Rich messages and checklists, in the shapes that Telegram Desktop exports."""

from reticent.imports.readers import telegram
from tests.imports.test_telegram import chat, message
from tests.support.chat_exports import read_with


def plain(text):
    return {"type": "plain", "text": text}


def row(*cells):
    return {"cells": [{"text": plain(cell), "header": False, "align": "left"} for cell in cells]}


def text_of(**fields):
    (said,), _ = read_with(telegram, chat(message(1, "", **fields)))
    return said.text


def test_rich_message_keeps_the_words_of_every_block():
    sentence = [
        plain("Dogs are "),
        {"type": "strikethrough", "text": plain("not")},
        plain(" allowed in "),
        {"type": "text_link", "href": "https://example.com", "text": plain("the flat")},
        plain(" of 40 m"),
        {"type": "superscript", "text": plain("2")},
    ]
    items = [
        {"task_state": "checked", "content": "text", "text": plain("Keys")},
        {"task_state": "none", "content": "blocks", "blocks": [{"type": "paragraph", "text": plain("Bins")}]},
    ]
    blocks = [
        {"type": "heading", "level": 1, "text": plain("Rules")},
        {"type": "paragraph", "text": {"type": "concat", "text": sentence}},
        {"type": "divider"},
        {"type": "list", "kind": "bullet", "items": items},
        {"type": "table", "title": plain("Rent"), "rows": [row("Month", "Euros"), row("May", "900")]},
        {"type": "photo", "photo": "a.jpg", "caption": {"text": plain("The door"), "credit": plain("Bo")}},
        {"type": "invented_later", "text": plain("Thanks")},
    ]
    assert text_of(rich_message={"rtl": False, "part": False, "blocks": blocks}).splitlines() == [
        "Rules",
        "Dogs are ~~not~~ allowed in the flat (https://example.com) of 40 m^2",
        "[x] Keys",
        "- Bins",
        "Rent",
        "Month | Euros",
        "May | 900",
        "The door",
        "Bo",
        "Thanks",
    ]


def test_checklist_is_imported():
    tasks = [{"id": 1, "text": "Milk"}, {"id": 2, "text": "Eggs"}]
    assert text_of(todo_list={"title": "Shopping", "answers": tasks}) == "Shopping\n- Milk\n- Eggs"
