"""What a process keeps of small scopes stays within its budget, and changes no result."""

import pytest

from reticent.search import vector_cache
from reticent.search.replica import ReadRouter
from reticent.store import application_of

SUBJECTS = ("boiler", "roof", "pool", "garden", "garage")


@pytest.fixture
def notes():
    return [f"The {subject} was checked in week {week}" for subject in SUBJECTS for week in range(50)]


@pytest.mark.slow
def test_scopes_past_the_budget_are_dropped_and_recall_the_same(open_store, notes):
    small, roomy = open_store(cache_mb=1), open_store()
    small.scope().remember_many({"text": note, "visibility": "public"} for note in notes)
    for user in [f"user{number}" for number in range(8)] * 2:
        hits = [store.scope(user=user).recall("who saw to the heating?") for store in (small, roomy)]
        assert hits[0] == hits[1]
        assert "boiler" in hits[0][0].memory.text
    assert application_of(small).vector_cache.size <= 2**20 < application_of(roomy).vector_cache.size


@pytest.mark.slow
def test_scope_that_changes_keeps_one_copy_of_its_vectors(open_store, notes):
    store = open_store()
    ana = store.scope(user="ana")
    stored = ana.remember_many(notes[:50])
    ana.recall("heating")
    before = application_of(store).vector_cache.size
    for old, note in zip(stored[:10], notes[50:], strict=False):
        ana.forget(old.id)
        ana.remember(note)
        kept = ana.recall("heating", now="2030-01-01")
    assert application_of(store).vector_cache.size == before
    assert kept == open_store().scope(user="ana").recall("heating", now="2030-01-01")


@pytest.mark.slow
def test_vectors_are_read_in_small_batches_which_change_no_result(open_store, notes, monkeypatch):
    open_store().scope(user="ana").remember_many([*notes, "The heating failed again. " * 200])
    sizes, read = [], ReadRouter.row

    def counted(router, query, /, **arguments):
        if query == "vectors":
            sizes.append(len(arguments["entries"]))
        return read(router, query, **arguments)

    def recalled():
        return open_store().scope(user="ana").recall("heating", limit=100, now="2030-01-01")

    monkeypatch.setattr(ReadRouter, "row", counted)
    in_batches = recalled()
    monkeypatch.setattr(vector_cache, "_BATCH", 1000)

    assert in_batches == recalled()
    assert sizes == [128, 123, 251]


def test_erasure_drops_the_readings_of_texts(open_store):
    store = open_store()
    ana, statements = store.scope(user="ana"), application_of(store).searcher.statements
    ana.remember("I live in Leeds", valid_from="2024-01-01")
    ana.remember("We finally moved to Lisbon")
    assert "Lisbon" in ana.recall("Where do I live?")[0].memory.text
    assert "I live in Leeds" in statements.items()
    store.privacy.erase(user="ana", immediately=True)
    assert not statements.items()
