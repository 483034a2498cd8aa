"""The circuit breaker, when calls overlap."""

from contextlib import suppress

import pytest

from reticent.errors import Refused, Unavailable
from reticent.providers import breaker


def fail(circuit, error, times):
    for _ in range(times):
        with suppress(Unavailable), circuit.guard():
            raise error


def test_only_one_trial_runs_after_the_pause(monkeypatch):
    circuit = breaker.Breaker("The service")
    monkeypatch.setattr(breaker, "PAUSE_SECONDS", 0)
    fail(circuit, OSError(), breaker.FAILURE_THRESHOLD)
    monkeypatch.setattr(breaker, "PAUSE_SECONDS", 60)
    with circuit.guard(), pytest.raises(Unavailable, match="keeps failing"), circuit.guard():
        pass
    assert circuit.is_closed


def test_refused_request_neither_counts_nor_resets_the_count():
    circuit = breaker.Breaker("The service")
    fail(circuit, OSError(), breaker.FAILURE_THRESHOLD - 1)
    fail(circuit, Refused("Too long."), 3)
    assert circuit.is_closed
    fail(circuit, OSError(), 1)
    assert not circuit.is_closed
