"""Drift replays ratings from the access log, and repair takes the log's word. So the two must never part."""

import pytest

from reticent import Unavailable
from tests.faults.proxy import in_front_of


@pytest.mark.parametrize(("applied", "confidence"), [(False, 0.5), (True, 0.55)])
def test_rating_that_is_cut_is_logged_only_if_it_was_applied(url, open_store, applied, confidence):
    with in_front_of(url) as proxy:
        store = open_store(proxy.url)
        ana = store.scope(user="ana")
        note = ana.remember("The gate opens at 9", confidence=0.5)
        proxy.cut_at("reticent._rate(", applied=applied)
        with pytest.raises(Unavailable):
            ana.rate(note.id, 5)
        assert ana.get(note.id).confidence == pytest.approx(confidence)
        assert store.debug.drift().findings == []


def test_repeated_rating_is_logged_as_one(store, ana, api):
    note = ana.remember("The gate opens at 9", confidence=0.5)
    for _ in range(2):
        body, headers = {"user": "ana", "stars": 5}, {"Idempotency-Key": "once"}
        rated = api.post(f"/v1/memories/{note.id}/rate", json=body, headers=headers)
        assert rated.json()["confidence"] == pytest.approx(0.55)
    assert store.debug.drift().findings == []
