import math

import pytest

from reticent import InvalidInput
from tests.support import texts


def near(number):
    return pytest.approx(number, abs=0.0006)


@pytest.mark.slow
def test_unused_confidence_decays_from_when_it_was_recorded_and_no_job_compounds_it(store, ana, clock):
    note = ana.remember("The roof is slate", valid_from="2001-01-01")
    assert note.current_confidence == 0.95
    clock.advance(days=30)
    assert ana.get(note.id).current_confidence == near(0.704)
    store.jobs.run()
    clock.advance(days=60)
    assert (ana.get(note.id).current_confidence, ana.get(note.id).confidence) == (near(0.386), 0.95)
    clock.advance(days=3000)
    assert texts(ana.recall("roof")) == [note.text]


@pytest.mark.slow
def test_nine_uses_halve_the_rate(ana, clock, use):
    note = use(ana.remember("The roof is slate", confidence=0.5), 9)
    assert (note.uses, note.confidence) == (9, 0.68)
    clock.advance(days=100)
    assert ana.get(note.id).current_confidence == near(0.68 * math.exp(-0.5))


def test_only_a_recall_that_says_so_is_a_use(ana):
    note = ana.remember("The roof is slate")
    ana.recall("roof")
    assert ana.get(note.id).uses == 0
    ana.recall("roof", use=True)
    assert (ana.get(note.id).uses, ana.get(note.id).confidence) == (1, 0.97)


def test_last_use_adds_a_bonus_after_decay_for_a_week(ana, clock, use):
    note = use(ana.remember("The roof is slate", confidence=0.48), 1)
    rate, age = 0.01 / (1 + math.log10(2)), 0
    for days, bonus in ((0.9, 0.02), (1.1, 0.01), (6.9, 0.01), (7.1, 0)):
        clock.advance(days=days - age)
        age = days
        assert ana.get(note.id).current_confidence == near(0.5 * math.exp(-rate * days) + bonus)


@pytest.mark.parametrize(("stars", "result"), [(4.5, 0.55), (4.4, 0.52), (3.5, 0.52), (3.4, 0.47)])
def test_rating_moves_confidence(ana, stars, result):
    assert ana.rate(ana.remember("The roof is slate", confidence=0.5).id, stars).confidence == result


def test_boosts_apply_in_order_and_stop_at_099(ana, use):
    note = use(ana.remember("The roof is slate"), 5)
    assert (note.confidence, note.current_confidence) == (0.99, 0.99)
    assert ana.rate(note.id, 1).confidence == 0.96
    with pytest.raises(InvalidInput, match="stars"):
        ana.rate(note.id, 6)


def test_value_above_a_half_halves_the_rate_for_good(ana, clock, use):
    plain, valued = (use(ana.remember(text), n) for text, n in (("Slate roof", 50), ("Oak door", 51)))
    assert (plain.value, valued.value) == (near(0.495), near(0.5049))
    clock.advance(days=365)
    for note, halving in ((plain, 1), (valued, 2)):
        confidence = 0.99 * math.exp(-3.65 / (1 + math.log10(note.uses + 1)) / halving)
        aged = ana.get(note.id)
        assert (aged.current_confidence, aged.value) == (near(confidence), near(confidence * note.uses / 200))


def test_memory_keeps_the_highest_tier_that_it_reached(ana, clock, use):
    note = ana.remember("The roof is slate")
    tiers = [use(note, more).tier for more in (10, 1, 19, 1, 39, 1)]
    assert tiers == ["session", "temporary", "temporary", "standard", "standard", "eternal"]
    clock.advance(days=900)
    aged = use(note, 1)
    assert (aged.value < 0.1, aged.tier) == (True, "eternal")


def test_year_unused_is_marked_archived_and_still_recalled(store, ana, clock, use):
    idle, used = ana.remember_many(["The roof is slate", "The door is oak"])
    clock.advance(days=364)
    use(used, 1)
    assert store.jobs.run("archive") == {"archive": {"archived": 0}}
    clock.advance(days=2)
    assert store.jobs.run("archive") == {"archive": {"archived": 1}}
    assert ana.recall("roof")[0].memory.archived
    assert not use(idle, 1).archived
