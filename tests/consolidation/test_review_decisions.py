"""A review applies to the words that it flagged, and each decision can be undone."""

import pytest

from reticent import Conflict
from tests.support import texts

OPEN, CLOSED = "The pool is open", "The pool is closed"


def flagged(store, scope):
    store.jobs.run("consolidate")
    (review,) = scope.reviews().items
    return review


@pytest.mark.parametrize("rewritten", [0, 1])
def test_review_of_a_rewritten_note_cannot_be_approved(store, ana, rewritten):
    notes = ana.remember_many([OPEN, CLOSED])
    review = flagged(store, ana)
    ana.revise(notes[rewritten].id, "The gym opens at six")

    with pytest.raises(Conflict, match="rewritten"):
        ana.approve(review.id, keep=notes[0].id)

    assert len(list(ana.memories())) == 2


def test_rewritten_notes_that_still_contradict_get_a_new_review(store, ana):
    first, second = ana.remember_many([OPEN, CLOSED])
    old = flagged(store, ana)
    ana.revise(second.id, "The pool is not open")
    ana.revise(first.id, tags=["pool"])
    ana.revise(first.id, tags=[])

    new = flagged(store, ana)
    assert new.id != old.id
    ana.approve(new.id, keep=first.id)
    assert texts(ana.memories()) == [OPEN]


def test_keeping_one_note_can_be_undone_and_decided_the_other_way(store, ana):
    first, second = ana.remember_many([OPEN, CLOSED])
    review = flagged(store, ana)
    ana.approve(review.id, keep=first.id)

    ana.reject(review.id)
    assert sorted(texts(ana.recall("pool"))) == [CLOSED, OPEN]

    ana.approve(review.id, keep=second.id)
    assert texts(ana.recall("pool")) == [CLOSED]


def test_undoing_a_decision_keeps_a_later_revision_the_only_current_version(store, ana):
    first, second = ana.remember_many([OPEN, CLOSED])
    review = flagged(store, ana)
    ana.approve(review.id, keep=first.id)
    ana.revise(second.id, "The sauna is closed")

    ana.reject(review.id)

    assert sorted(texts(ana.memories())) == [OPEN, "The sauna is closed"]


def test_undone_merge_can_be_made_again(store, ana):
    ana.remember_many(["Gate at 9", "gate at 9!"])
    review = flagged(store, ana)
    ana.reject(review.id)
    ana.approve(review.id)
    assert len(list(ana.memories())) == 1


def test_merged_note_that_is_rewritten_outlives_the_one_it_was_merged_into(store, ana):
    ana.remember_many(["Gate at 9", "gate at 9!"])
    kept, twin = flagged(store, ana).memories
    ana.revise(twin.id, "The back door opens at 7")

    ana.forget(kept.id)

    assert texts(ana.memories()) == ["The back door opens at 7"]


def test_rejecting_an_approved_pattern_forgets_its_note(villa):
    villa.projects.put("mill", members=["ana"])
    for project in ("villa", "farm", "mill"):
        words = f"Always drain the outdoor pipes before the first frost ({project})"
        villa.scope(user="ana", project=project).remember(words, visibility="team")
    ana, eli = villa.scope(user="ana"), villa.scope(user="eli")
    review = flagged(villa, ana)
    ana.approve(review.id, text="Drain outdoor pipes")

    ana.reject(review.id)
    assert list(eli.memories()) == []

    ana.approve(review.id, text="Drain outdoor pipes")
    assert texts(eli.memories()) == ["Drain outdoor pipes"]
