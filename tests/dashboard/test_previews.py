"""A preview does its action and rolls it back. Nothing of that may show outside the transaction."""

import io
import re

import pytest

from reticent.core.operations import OPERATIONS
from tests.dashboard.forms import confirmation
from tests.dashboard.test_memories import CHAT
from tests.dashboard.test_with_models import signed_in
from tests.support import embedders, postgres

# A preview is a call like any other: it is logged, under its own name.
LOG_TABLES = ("access_log", "pseudonyms", "rate_windows")
TABLES = """
    SELECT relname FROM pg_class
    WHERE relnamespace = 'reticent'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
"""


def contents(url):
    names = [name for (name,) in postgres.query(url, TABLES) if name not in LOG_TABLES]
    each = (f"SELECT '{name}', array_agg(t::text ORDER BY t::text) FROM reticent.{name} t" for name in names)
    return dict(postgres.query(url, " UNION ALL ".join(each)))


def forms(store):
    """Fill the store, and return each form that has a preview."""
    store.users.put("ana", role="admin")
    store.users.put("eli", role="employee")
    store.tags.restrict("payroll")
    store.chats.put("staff", participants=["ana"])
    ana = store.scope(user="ana")
    note = ana.remember("The gate is green", visibility="team")
    ana.remember("Paint it again", derived_from=[note.id])
    store.scope(user="ana", agent="clerk").remember("Figs are ripe", confidence=0.5)
    id = ana.import_file(io.BytesIO(CHAT), name="chat.txt", visibility="public").id
    ana.narrow_import(id, visibility="team")
    for text, visibility in ((b"Sales rose", "team"), (b"Costs fell", "private")):
        ana.ingest(io.BytesIO(text), name="a.md", visibility=visibility)
    eli, more = {"kind": "users", "id": "eli"}, CHAT + b"\n13/01/2024, 09:02 - Ana: Thanks"
    return [
        ("memories/add", {"text": "New", "visibility": "public"}),
        ("memories/revise", {"id": note.id, "version": 1, "text": "Red", "visibility": "public"}),
        ("memories/forget", {"id": note.id}),
        ("memories/forget", {"document": "a.md"}),
        ("memories/document/revert", {"id": next(ana.memories(document="a.md")).id}),
        ("memories/imports/narrow", {"id": id, "visibility": "private"}),
        ("memories/imports/undo-narrowing", {"id": id}),
        ("memories/imports/forget", {"id": id}),
        ("memories/upload", {"step": "store", "visibility": "private", "file": ("a.md", b"Other")}),
        ("memories/upload", {"step": "store", "visibility": "private", "file": ("chat.txt", more)}),
        ("mine/forget", {"text": "the gate"}),
        ("people/save", eli | {"role": "client", "was_role": "employee"}),
        (
            "people/save",
            {"kind": "agents", "id": "clerk", "confidence_floor": 0.9, "was_confidence_floor": ""},
        ),
        ("people/add", {"kind": "chats", "id": "staff", "list": "participants", "item": "newcomer"}),
        ("people/create", {"kind": "tags", "id": "secret"}),
        ("people/unrestrict", {"id": "payroll"}),
        (
            "people/restore",
            {"kind": "users", "removed": '{"kind": "user", "id": "zoe", "fields": {"role": "admin"}}'},
        ),
    ]


@pytest.mark.slow
def test_previews_write_and_embed_no_memory_and_keep_the_cache(open_store, empty_database, caplog):
    store = open_store(empty_database, embedder=(embedder := embedders.Wrapped()), result_cache=True)
    with signed_in(store) as client:
        csrf = re.search(r'name="csrf" value="(\w+)"', client.get("/ui/mine").text)[1]
        posts, ana = forms(store), store.scope(user="ana")
        ana.profile()
        ana.recall("gate")
        [last], embedded, before = (
            store.audit.log(limit=1).items,
            len(embedder.seen),
            contents(empty_database),
        )
        caplog.clear()

        for path, fields in posts:
            files = {"file": fields.pop("file")} if "file" in fields else None
            page = client.post(f"/ui/{path}", data={"csrf": csrf, "once": "1", **fields}, files=files)
            assert confirmation(page) or "Would forget" in page.text, path

        assert (contents(empty_database), caplog.messages) == (before, [])
        # A description has to be embedded to find what it means.
        assert ["gate" in text for text in embedder.seen[embedded:]] == [True]
        calls = store.audit.log(since=last.at, limit=100).items
        assert {call.outcome for call in calls} == {"ok"}
        writes = {one.logged_as or one.name for one in OPERATIONS.values() if one.is_write}
        assert {call.operation for call in calls} & writes == set()
        assert ana.recall("gate").cached
