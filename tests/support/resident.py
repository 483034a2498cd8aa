"""Homes in which the resident process may run. Elsewhere the tests switch it off."""

from contextlib import contextmanager

from reticent.resident import client


@contextmanager
def home_in(folder):
    try:
        yield folder / "home"
    finally:
        client.stop(folder / "home")
