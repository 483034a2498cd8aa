"""These tests move the clock, so they share a database that no others use."""

from tests.jobs.conftest import clock, store, use  # noqa: F401
