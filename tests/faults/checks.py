"""Compares a store with what its clients were told. Each check yields its problems."""

import re
from collections import Counter

from tests.faults.clients import MARK
from tests.support import postgres


def problems(store, people):
    for person in people:
        yield from (_erased if person.erasure else _kept)(store, person)
    drift = store.debug.drift(full=True)
    yield from (f"drift: {finding.sentence}" for finding in drift.findings)
    if drift.unchecked:
        yield f"drift: {drift.unchecked}"
    yield from (f"compliance log: {problem}" for problem in store.audit.verify().problems)
    if waiting := postgres.value(store.database_url, "SELECT count(*) FROM reticent.unembedded"):
        yield f"{waiting} texts have no vectors"


def _kept(store, person):
    scope = store.scope(user=person.id)
    memories = scope.memories(kinds=["note", "message", "chunk"])
    found = Counter(mark for memory in memories for mark in re.findall(MARK, memory.text))
    if lost := person.marks - set(found):
        yield f"lost: {sorted(lost)}"
    if extra := found - Counter(person.marks):
        yield f"doubled, or never acknowledged: {sorted(extra)}"
    for id, texts in person.histories.items():
        if sorted(history := [version.text for version in scope.history(id)]) != sorted(texts):
            yield f"the history of {id} is {history}, not {texts}"
    for id, confidence in person.confidences.items():
        if round(actual := scope.get(id).confidence, 4) != confidence:
            yield f"the rating of {id} left {actual}, not {confidence}"


def _erased(store, person):
    rows = """SELECT (SELECT count(*) FROM reticent.memories WHERE user_id = %(id)s OR text ~ (%(id)s || '[a-z]'))
                   + (SELECT count(*) FROM reticent.users WHERE id = %(id)s)"""
    if left := postgres.value(store.database_url, rows, {"id": person.id}):
        yield f"{person.id} was erased, and has {left} rows"
    if (status := store.privacy.get(person.erasure).status) != "purged":
        yield f"the erasure of {person.id} is still {status}"
    elif not store.privacy.receipt(person.erasure).complete:
        yield f"the receipt of {person.id} is not complete"
