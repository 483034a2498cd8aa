import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from psycopg.conninfo import make_conninfo

from reticent import Forbidden, InvalidInput, NotFound, Unavailable
from tests.support import postgres, texts


def test_note_comes_back_as_it_was_given(villa):
    scope = villa.scope(user="ana", agent="clerk", project="villa")
    fields = {
        "type": "decision",
        "tags": ["b", "a"],
        "source": "crm",
        "confidence": 0.5,
        "visibility": "team",
    }
    metadata = {"floor": 2, "price": 1.5, "rooms": [{"name": "é'\"%s"}], "none": None}

    note = scope.remember(" Use slate\n", metadata=metadata, **fields)

    assert scope.get(note.id) == note
    assert {name: getattr(note, name) for name in fields} == fields
    assert (note.text, note.metadata, note.kind, note.layer) == (" Use slate\n", metadata, "note", "project")
    assert note.id == str(uuid.UUID(note.id))


@pytest.mark.parametrize("given", ["2026-03-01T12:00:00", "2026-03-01T14:00+02:00", datetime(2026, 3, 1, 12)])
def test_times_come_back_in_utc_whatever_the_servers_zone(open_store, url, given):
    store = open_store(make_conninfo(url, options="-c TimeZone=Asia/Tokyo"))
    assert (
        store.scope().remember("then", valid_from=given).valid_from.isoformat() == "2026-03-01T12:00:00+00:00"
    )


def test_first_and_last_years_are_kept(ana):
    note = ana.remember("always", valid_from="0001-01-01", valid_until="9999-12-31T23:59:59.999999")
    assert (note.valid_from.year, note.valid_until.microsecond) == (1, 999999)
    assert texts(ana.recall("always")) == ["always"]


def test_only_what_is_true_now_is_recalled(ana):
    now, day = datetime.now(UTC), timedelta(days=1)
    ana.remember("lease past", valid_from=now - 2 * day, valid_until=now - day)
    ana.remember("lease future", valid_from=now + day)
    ana.remember("lease expired", expires_at=now - day)
    ana.remember("lease current", valid_until=now + day, expires_at=now + day)

    assert texts(ana.recall("lease")) == texts(ana.memories()) == ["lease current"]


def test_equal_note_is_stored_once_also_under_concurrency(ana):
    with ThreadPoolExecutor(8) as threads:
        ids = set(threads.map(lambda _: ana.remember("I like tea", tags=["a", "b"]).id, range(24)))
    ids |= {note.id for note in ana.remember_many([{"text": "I like tea", "tags": ["b", "a"]}] * 2)}
    assert len(ids) == 1


def test_note_that_differs_in_a_field_or_in_its_place_is_another(villa):
    ana = villa.scope(user="ana")
    differences = [
        {},
        {"type": "x"},
        {"tags": ["x"]},
        {"metadata": {"x": 1}},
        {"visibility": "team"},
        {"valid_from": "2020-01-01"},
    ]
    notes = [ana.remember("tea", **fields) for fields in differences]
    notes += [
        villa.scope(**scope).remember("tea") for scope in ({"user": "ben"}, {"user": "ana", "agent": "a"})
    ]
    assert len({note.id for note in notes}) == 8


def test_likeness_retires_nothing(ana):
    ana.remember("The shop sells tea")
    ana.remember("The shop sells bread")
    assert len(ana.recall("What does the shop sell?")) == 2


def test_forgotten_note_is_gone_until_restored(ana):
    note = ana.remember("My bicycle is green")
    ana.forget(note.id)
    assert ana.recall("bicycle") == list(ana.memories()) == []
    with pytest.raises(NotFound):
        ana.get(note.id)

    ana.restore(note.id)

    assert ana.get(note.id) == note
    assert ana.recall("what colour is my bike?")[0].score > 0.2


def test_writing_a_forgotten_note_again_makes_a_new_one(ana):
    first = ana.remember("tea")
    ana.forget(first.id)
    assert ana.remember("tea").id != first.id


def test_restore_ends_after_thirty_days(ana, url):
    note = ana.remember("old")
    ana.forget(note.id)
    postgres.query(
        url, "UPDATE reticent.memories SET forgotten_at = now() - interval '31 days' WHERE id = %s", [note.id]
    )
    with pytest.raises(NotFound):
        ana.restore(note.id)


@pytest.mark.parametrize("place", [1, 150])
@pytest.mark.parametrize(
    ("bad", "error"),
    [({"text": ""}, InvalidInput), ({"text": "x", "visibility": "team"}, Forbidden), (7, InvalidInput)],
)
def test_batch_is_all_or_nothing_and_names_the_item(store, ana, place, bad, error):
    notes = [f"note {number}" for number in range(160)]
    notes[place] = bad

    with pytest.raises(error, match=rf"notes\[{place}\]"):
        ana.remember_many(iter(notes))

    assert list(ana.memories()) == store.users.list() == []


@pytest.mark.slow
def test_batch_has_no_limit_and_keeps_its_order(ana):
    given = [f"n{number}" for number in range(1100)]
    assert texts(ana.remember_many(text for text in given)) == texts(ana.memories()) == given
    assert ana.remember_many([]) == []


@pytest.mark.slow
def test_pages_give_each_note_once_while_others_are_written(ana):
    notes = ana.remember_many([f"note {number}" for number in range(230)])
    seen, cursor, pages = [], None, 0
    while pages == 0 or cursor:
        page = ana.page(limit=50, cursor=cursor)
        seen, cursor, pages = seen + page.items, page.next, pages + 1
        ana.remember_many([f"late {pages} {number}" for number in range(60)])
        ana.forget(page.items[0].id)
    assert (seen, pages) == (notes, 5)


def test_closed_store_says_so(store, ana):
    store.close()
    with pytest.raises(Unavailable, match="closed"):
        ana.remember("late")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_opens_connections_of_its_own(ana):
    ana.remember("parent")
    if (child := os.fork()) == 0:
        try:
            ana.remember("child")
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert texts(ana.memories()) == ["parent", "child"]
