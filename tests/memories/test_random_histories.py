"""Random writes out of order, against a plain model that replays what was known."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from reticent import NotFound
from reticent.search import database_search
from tests.support import texts

DAYS = [datetime(2020, month, 1, tzinfo=UTC) for month in (1, 3, 5, 7)]


@dataclass
class Version:
    id: str
    text: str
    key: str | None
    start: datetime
    recorded: datetime
    until: datetime | None = None
    supersedes: str | None = None
    voided: datetime | None = None

    @property
    def turn(self):
        return self.start, self.recorded


class History:
    def __init__(self, scope, seed):
        self.scope, self.random = scope, random.Random(seed)
        self.versions, self.forgotten = [], set()

    def true(self, as_of, known_at):
        known = [one for one in self.versions if one.recorded <= known_at]
        begun = [one for one in known if one.start <= as_of and not (one.voided and one.voided <= known_at)]

        def has_ended(one):
            rivals = [other for other in begun if other.id == one.id or (one.key and other.key == one.key)]
            return (
                max(rivals, key=lambda rival: rival.turn) is not one
                or (one.until is not None and one.until <= as_of)
                or any(other.supersedes == one.id and other.start <= as_of for other in known)
            )

        return {one.id: one.text for one in begun if one.id not in self.forgotten and not has_ended(one)}

    def step(self):
        alive = sorted({one.id: one for one in self.versions}.values(), key=lambda one: one.recorded)
        alive = [one for one in alive if one.id not in self.forgotten]
        # A superseded note is left alone: what revising it does has a test of its own.
        changeable = [one for one in alive if all(other.supersedes != one.id for other in self.versions)]
        revised = [one for one in changeable if sum(other.id == one.id for other in self.versions) > 1]
        text, start = f"fact number{len(self.versions)}", self.random.choice([*DAYS, None])
        dice = self.random.random()
        if dice < 0.08 and alive:
            self.forgotten.add(id := self.random.choice(alive).id)
            self.scope.forget(id)
        elif dice < 0.25 and revised:
            self._revert(self.random.choice(revised))
        elif dice < 0.55 and (endless := [one for one in changeable if one.until is None]):
            last = self.random.choice(endless)
            self._note(self.scope.revise(last.id, text, valid_from=start), text, last.key, start)
        elif dice < 0.68 and (plain := [one for one in changeable if one.key is None]):
            target = self.random.choice(plain).id
            memory = self.scope.remember(text, valid_from=start, supersedes=target)
            self._note(memory, text, None, start, supersedes=target)
        else:
            key = self.random.choice(["desk", "desk", "car", None])
            until = start + timedelta(days=75) if start and self.random.random() < 0.25 else None
            memory = self.scope.remember(text, key=key, valid_from=start, valid_until=until)
            self._note(memory, text, key, start, until=until)

    def _revert(self, last):
        own = [one for one in self.versions if one.id == last.id]
        number = self.random.randrange(len(own) - 1)
        self._note(self.scope.revert(last.id, version=number + 1), own[number].text, last.key, None)

    def _note(self, memory, text, key, start, **rest):
        at = memory.recorded_at
        peers = [
            one
            for one in self.versions
            if not one.voided and (one.id == memory.id or (key and one.key == key))
        ]
        if start and not any(
            one.start == start or (one.start < start and one.id == memory.id) for one in peers
        ):
            # A revision from before a note that never had a date replaces all of it.
            later = [one for one in peers if one.start > start]
            if all(one.id == memory.id and one.start == one.recorded for one in later):
                for one in later:
                    one.voided = at
        self.versions.append(Version(memory.id, text, key, start or at, at, **rest))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "is_large"),
    [(0, False), (1, True), *(pytest.param(seed, seed % 2, marks=pytest.mark.slow) for seed in range(2, 14))],
)
def test_every_pair_of_times_matches_the_model(ana, monkeypatch, seed, is_large):
    if is_large:
        monkeypatch.setattr(database_search, "WHOLE_SCOPE", 0)
    history = History(ana, seed)
    for _ in range(14 if seed < 2 else 24):
        history.step()
    recorded = [one.recorded for one in history.versions]
    starts = sorted({one.start for one in history.versions})
    vector = [1.0] * 384
    seen = 0
    for known_at in recorded:
        for as_of in [DAYS[0] - timedelta(days=1), DAYS[1] + timedelta(days=20), *starts]:
            expected, view = history.true(as_of, known_at), {"as_of": as_of, "known_at": known_at}
            found = sorted((one.id, one.text) for one in ana.memories(**view))
            assert found == sorted(expected.items()), view
            for query in ("fact", vector):
                assert sorted(texts(ana.recall(query, limit=50, **view))) == sorted(expected.values()), view
            id = history.random.choice(history.versions).id
            if id in expected:
                assert ana.get(id, **view).text == expected[id]
            else:
                with pytest.raises(NotFound):
                    ana.get(id, **view)
            seen += len(expected)
        assert {one.id: one.text for one in ana.memories(known_at=known_at)} == history.true(
            known_at, known_at
        )
    now = history.true(recorded[-1], recorded[-1])
    assert (
        sorted(texts(ana.recall("fact", limit=50))) == sorted(texts(ana.memories())) == sorted(now.values())
    )
    assert seen > 50
