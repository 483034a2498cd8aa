"""The users' names that redaction looks for. They are read ahead of need, so that logging never waits for them."""

import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from reticent.core.cache import MOST_SECONDS
from reticent.db.database import Database
from reticent.errors import ReticentError
from reticent.redaction import Names, Redactor

_FRESH_SECONDS = 5
_MOST_MET = 100_000


@dataclass
class Meeting:
    """While this is held, its names stay hidden in logs, whatever else is dropped."""

    names: tuple[str, ...]


@dataclass
class _Known:
    names: Names = field(default_factory=Names)
    era: int = -1
    since: str | None = None
    tried_at: float = field(default_factory=time.monotonic)


class UserNames:
    """It takes no lock: what a race reads twice is harmless, and what it reads too early has an old era."""

    def __init__(self, database: Database, start: Callable[[Hashable, Callable[[], object]], object]) -> None:
        self._database = database
        self._start = start
        self._tenants: dict[str, _Known] = {}
        # Whom calls have named, who may not be in the database yet.
        self._met = self._met_before = Names()
        self._meetings: WeakValueDictionary[int, Meeting] = WeakValueDictionary()
        self._era = 0
        self._dropped_at = time.monotonic()
        _by_database[database] = self

    def at_hand(self, tenant: str | None) -> list[Names]:
        """Return what is known of one tenant, or of all, without asking the database."""
        known = list(self._tenants.values()) if tenant is None else [self._tenants.get(tenant)]
        return [self._met, self._met_before, *(one.names for one in known if one is not None)]

    def meet(self, *names: str | None) -> Meeting:
        meeting = Meeting(tuple(name for name in names if isinstance(name, str)))
        if meeting.names:
            self._meetings[id(meeting)] = meeting
            if len(self._met) > _MOST_MET + len(self._meetings):
                self._meet_anew()
            self._met.add(meeting.names)
        return meeting

    def current(self, tenant: str) -> Names:
        """Return the tenant's names as they are in the database now."""
        era, known = self._era, self._tenants.get(tenant)
        if known is None or known.era != era:
            known = _Known(era=era)
        since, names = self._database.rows("user_names", tenant=tenant, since=known.since)[0]
        known.names.add(names)
        known.since, known.tried_at = since, time.monotonic()
        self._tenants[tenant] = known
        return known.names

    def redactor(self, tenant: str) -> Redactor:
        """In an outage, it has the names that were last read."""
        with suppress(ReticentError):
            return Redactor._knowing([self.current(tenant)])
        return Redactor._knowing(self.at_hand(tenant))

    def keep_fresh(self, tenant: str) -> None:
        """Only a tenant's first call waits."""
        known, now = self._tenants.get(tenant), time.monotonic()
        if known is None:
            self.redactor(tenant)
            self._tenants.setdefault(tenant, _Known())
        elif now - known.tried_at > _FRESH_SECONDS:
            known.tried_at = now
            if now - self._dropped_at > MOST_SECONDS:
                self.drop()
            else:
                self._start(("names", tenant), lambda: self.redactor(tenant))

    def drop(self) -> None:
        """Read all anew. Until that succeeds the old hashes serve the logs, which would else show every name."""
        self._era += 1
        self._dropped_at = time.monotonic()
        self._meet_anew()
        self._start(("names", self._era), self._read_anew)

    def _meet_anew(self) -> None:
        self._met_before, self._met = self._met, (met := Names())
        for held in self._meetings.valuerefs():
            if meeting := held():
                met.add(meeting.names)

    def _read_anew(self) -> None:
        era = self._era
        with suppress(ReticentError):
            for tenant in list(self._tenants):
                self.current(tenant)
            if era == self._era:
                self._met_before = Names()


_by_database: WeakValueDictionary[Database, UserNames] = WeakValueDictionary()


def of(database: Database) -> UserNames:
    """Return those of the store that has this database."""
    return _by_database.get(database) or UserNames(database, lambda kind, chore: chore())
