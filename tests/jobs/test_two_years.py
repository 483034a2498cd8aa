"""Two years on the injected clock, beside a list of when each memory should go."""

import random
from datetime import timedelta

import pytest

from tests.support import postgres, texts

NEVER = 10**6


@pytest.mark.slow
@pytest.mark.parametrize("stride", [29, pytest.param(1, marks=pytest.mark.slow)])
def test_two_years_lose_nothing_that_should_stay_and_keep_nothing_that_should_go(
    store, ana, clock, use, stride
):
    """With a stride of more than a day, the jobs have to catch up."""
    dice = random.Random(stride)
    store.agents.put("clerk", retention_days=45)
    store.agents.put("scout", retention_tier="auto")
    clerk, scout = (store.scope(user="ana", agent=agent) for agent in ("clerk", "scout"))
    fates, decisions = {}, []  # An id, and the days on which it should be hidden and purged.

    def write(day, way):
        text = f"Entry {day} of way {way}"
        if way == 0:
            return [ana.remember(text)], NEVER, 0
        if way == 1:
            return [ana.remember(text, expires_at=clock.now() + timedelta(days=20))], 20, 7
        if way == 2:
            return [clerk.remember(text)], 45, 7
        if way == 3:
            uses, days, grace = dice.choice([(1, 30, 0), (15, 90, 14), (40, 730, 7), (80, NEVER, 0)])
            return [use(scout.remember(text), uses)], days, grace
        if way == 4:
            ana.forget((note := ana.remember(text)).id)
            return [note], 0, 30
        if way == 5:
            decisions.append(ana.remember(text, type="decision", key="plan"))
            return decisions[-1:], NEVER, 0
        said = ana.add_messages([{"content": f"{text}, part {part}."} for part in "ab"], session=text)
        if way == 6:
            ana.set_session_ttl(text, timedelta(days=60))
            return said, 60, 7
        return said, NEVER, 0

    for day in range(0, 760, stride):
        for way in dice.sample(range(8), 3) if day % 29 == 0 else ():
            written, days, grace = write(day, way)
            fates |= {memory.id: (day + days, day + days + grace) for memory in written}
        clock.advance(minutes=10)
        store.jobs.run()
        retired = {decision.id for decision in decisions[:-1]}
        shown = {memory.id for memory in ana.memories(kinds=["note", "message"])}
        assert shown == {id for id, (hidden, _) in fates.items() if day < hidden} - retired, day
        stored = "SELECT id::text FROM reticent.memories WHERE tenant = %s AND kind <> 'summary'"
        found = {id for (id,) in postgres.query(clock.url, stored, [store.tenant])}
        assert found == {id for id, (_, purged) in fates.items() if day < purged}, day
        clock.advance(days=stride, minutes=-10)

    for decision in decisions:
        assert texts(ana.recall("entry", types=["decision"], as_of=decision.valid_from)) == [decision.text]
    summaries = list(ana.memories(kinds=["summary"]))
    assert summaries
    assert all(ana.messages(summary.session) for summary in summaries)
    assert len(found) < len(fates) - 20
    assert {job.failures for job in store.jobs} == {0}
