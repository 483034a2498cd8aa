"""When the embedder is down, nothing is lost."""

import numpy as np
import pytest

from reticent import Unavailable
from reticent.providers import breaker
from tests.support import texts
from tests.support.embedders import Wrapped


@pytest.fixture
def embedder():
    return Wrapped()


@pytest.fixture
def store(open_store, empty_database, embedder):
    """Until a tenant has a vector, any server on the shared database would embed what waits there."""
    return open_store(empty_database, embedder=embedder)


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 100])
def test_write_is_found_by_keyword_and_gets_its_vector_from_the_job(store, ana, embedder, caplog, others):
    embedder.down = True
    ana.remember_many(["My puppy hates thunder", *(f"note {number}" for number in range(others))])
    hits = ana.recall("thunder")
    assert (texts(hits), hits.degraded) == (["My puppy hates thunder"], "keywords")
    assert "ConnectionError" in caplog.text
    assert "thunder" not in caplog.text
    with pytest.raises(Unavailable, match="embedder 'wrapped' failed"):
        store.jobs.run()

    embedder.down = False

    assert store.jobs.run("embed")["embed"]["embedded"] == 1 + others
    assert texts(ana.recall("dog afraid of storms"))[0] == "My puppy hates thunder"


@pytest.mark.slow
def test_next_recall_makes_the_missing_vectors(ana, embedder):
    ana.remember("The invoice is paid")
    embedder.down = True
    ana.remember("My puppy hates thunder")
    embedder.down = False

    ana.recall("anything")

    assert "My puppy hates thunder" in embedder.seen


@pytest.mark.slow
def test_one_refused_text_holds_up_no_other(store, ana, embedder):
    embedder.refuses = "poison"
    ana.remember_many(["poison", *(f"note {number}" for number in range(90))])
    assert store.jobs.run("embed")["embed"]["embedded"] == 90


@pytest.mark.slow
def test_repeated_note_is_not_embedded_again(ana, embedder):
    ana.remember_many(["tea", "tea"])
    ana.remember("tea")
    assert embedder.seen == ["tea"]


@pytest.mark.slow
@pytest.mark.parametrize("vectors", [[], [[float("nan")] * 384], [[1.0] * 3], [[1], [1, 2]], None, [[]]])
def test_nonsense_from_the_embedder_counts_as_an_outage(ana, embedder, vectors):
    ana.remember("first")
    embedder.embed = lambda texts: vectors
    ana.remember("second")
    hits = ana.recall("second")
    assert (texts(hits), hits.degraded) == (["second"], "keywords")


@pytest.mark.slow
def test_zero_vector_gives_a_score_that_is_a_number(ana, embedder):
    embedder.embed = lambda texts: np.zeros((len(texts), 384))
    ana.remember("nothing")
    assert 0 < ana.recall("nothing")[0].score <= 1


@pytest.mark.slow
def test_breaker_opens_after_five_failures_and_tries_again_after_its_pause(ana, embedder, monkeypatch):
    embedder.down = True
    for _ in range(5):
        ana.recall("tea")
    embedder.down = False
    assert ana.recall("tea").degraded

    later = breaker.time.monotonic() + 61
    monkeypatch.setattr(breaker, "time", type("Clock", (), {"monotonic": lambda: later}))

    assert not ana.recall("tea").degraded
