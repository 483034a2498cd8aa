"""Each tenant's setting of which kinds are redacted before text is stored."""

from collections.abc import Collection

from reticent.core.credentials import Credential
from reticent.core.fields import SensitiveKind
from reticent.db.database import Database
from reticent.errors import Conflict
from reticent.redaction import KINDS


class RedactedKinds:
    """Caches the setting. PostgreSQL refuses a write that was redacted with an outdated one.

    `required` are the kinds in this process's settings, which it adds to each tenant that it writes to.
    """

    def __init__(self, required: Collection[SensitiveKind], pool: Database) -> None:
        self._pool = pool
        self._required = frozenset(required)
        self._known: dict[str, list[SensitiveKind]] = {}

    def cached(self, database: Database, tenant: str) -> list[SensitiveKind]:
        known = self._known.get(tenant)
        return self.current(database, tenant) if known is None else known

    def current(self, database: Database, tenant: str) -> list[SensitiveKind]:
        kinds = database.value("redacted_kinds", tenant=tenant)
        if not self._required.issubset(kinds):
            # This uses its own connection, so that it stays in force if the call's transaction is rolled back.
            actor = Credential(tenant).to_sql()
            kinds = self._pool.value("set_redacted_kinds", by=actor, kinds=list(self._required), adding=True)
        self._known[tenant] = known = _in_order(kinds)
        return known

    def set(
        self, database: Database, credential: Credential, kinds: list[SensitiveKind]
    ) -> list[SensitiveKind]:
        if missing := [kind for kind in _in_order(self._required) if kind not in kinds]:
            raise Conflict(
                f"This process's setting redact_stored (RETICENT_REDACT_STORED) has {', '.join(missing)}, and "
                "would switch that on again. First remove it from the settings of every process."
            )
        stored = database.value("set_redacted_kinds", by=credential.to_sql(), kinds=kinds, adding=False)
        self._known.pop(credential.tenant, None)
        return _in_order(stored)


def _in_order(kinds: Collection[str]) -> list[SensitiveKind]:
    return [kind for kind in KINDS if kind in kinds]
