"""A cache of the users' names that redaction looks for. It loads in advance, so that logging never runs a query."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from reticent.core.background import Background
from reticent.core.cache import DEFAULT_TTL
from reticent.db.database import Database
from reticent.errors import ReticentError
from reticent.redaction import Names, Redactor

_REFRESH_SECONDS = 5
_MAX_RECENT_NAMES = 100_000


@dataclass
class Pin:
    """While a reference to this exists, its names stay hidden in logs, even if the cache is reloaded."""

    names: tuple[str, ...]


@dataclass
class _TenantNames:
    names: Names = field(default_factory=Names)
    generation: int = -1
    # The position from which the query `user_names` continues.
    since: str | None = None
    refreshed_at: float = field(default_factory=time.monotonic)


class UserNames:
    """It needs no lock. Loading a name twice is harmless, and a load that races with `reload` has an old generation."""

    def __init__(self, database: Database, background: Background) -> None:
        self._database = database
        self._background = background
        self._tenants: dict[str, _TenantNames] = {}
        # Names that calls have mentioned, which may not be in the database yet.
        self._recent = self._previous = Names()
        self._pins: WeakValueDictionary[int, Pin] = WeakValueDictionary()
        self._generation = 0
        self._reloaded_at = time.monotonic()

    def cached(self, tenant: str | None) -> list[Names]:
        """Return the names of one tenant, or of all, without a query."""
        entries = list(self._tenants.values()) if tenant is None else [self._tenants.get(tenant)]
        return [self._recent, self._previous, *(entry.names for entry in entries if entry is not None)]

    def hide_in_logs(self, *names: str | None) -> Pin:
        """Hide these names in logs from now on, whether or not they are in the database."""
        pin = Pin(tuple(name for name in names if isinstance(name, str)))
        if pin.names:
            self._pins[id(pin)] = pin
            if len(self._recent) > _MAX_RECENT_NAMES + len(self._pins):
                self._rotate_recent()
            self._recent.add(pin.names)
        return pin

    def current(self, tenant: str) -> Names:
        """Return the tenant's names as they are in the database now."""
        generation, entry = self._generation, self._tenants.get(tenant)
        if entry is None or entry.generation != generation:
            entry = _TenantNames(generation=generation)
        since, names = self._database.rows("user_names", tenant=tenant, since=entry.since)[0]
        entry.names.add(names)
        entry.since, entry.refreshed_at = since, time.monotonic()
        self._tenants[tenant] = entry
        return entry.names

    def redactor(self, tenant: str) -> Redactor:
        """Return a redactor for all kinds, with the current names. If the database is down, it has the cached ones."""
        with suppress(ReticentError):
            return Redactor.from_name_sets([self.current(tenant)])
        return Redactor.from_name_sets(self.cached(tenant))

    def keep_fresh(self, tenant: str) -> None:
        """Refresh stale names in the background. Only a tenant's first call waits for the query."""
        entry, now = self._tenants.get(tenant), time.monotonic()
        if entry is None:
            self.redactor(tenant)
            self._tenants.setdefault(tenant, _TenantNames())
        elif now - entry.refreshed_at > _REFRESH_SECONDS:
            entry.refreshed_at = now
            if now - self._reloaded_at > DEFAULT_TTL:
                self.reload()
            else:
                self._background.start(("names", tenant), lambda: self.redactor(tenant))

    def reload(self) -> None:
        """Load all names from scratch, which drops erased ones. Until that succeeds, logs still use the old set."""
        self._generation += 1
        self._reloaded_at = time.monotonic()
        self._rotate_recent()
        self._background.start(("names", self._generation), self._load_all)

    def _rotate_recent(self) -> None:
        self._previous, self._recent = self._recent, (recent := Names())
        for reference in self._pins.valuerefs():
            if pin := reference():
                recent.add(pin.names)

    def _load_all(self) -> None:
        generation = self._generation
        with suppress(ReticentError):
            for tenant in list(self._tenants):
                self.current(tenant)
            if generation == self._generation:
                self._previous = Names()
