"""These tests move the clock, so they share a database that no others use."""

import pytest

from tests.jobs.conftest import clock, store  # noqa: F401


@pytest.fixture
def holder(store):  # noqa: F811
    """The store as a new key may use it."""
    return lambda *rights, **bound: store.authenticate(store.keys.create("k", rights=rights, **bound).secret)
