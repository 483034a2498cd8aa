"""Redacts what is about to be stored, as its tenant's setting says."""

from dataclasses import dataclass
from typing import Any

from reticent.core.fields import SensitiveKind
from reticent.db.database import Database
from reticent.redaction import Names, Redactor, storing
from reticent.redaction.tenant_setting import RedactedKinds
from reticent.redaction.user_names import UserNames

Fields = dict[str, Any]


@dataclass(frozen=True)
class Redaction:
    """Every write of content goes through `apply`. PostgreSQL refuses a new memory that skipped it."""

    names: UserNames
    setting: RedactedKinds

    def apply(
        self, database: Database, tenant: str, drafts: list[Fields], writer: str | None = None
    ) -> list[Fields]:
        return self.apply_kinds(self.setting.current(database, tenant), tenant, drafts, writer)

    def apply_kinds(
        self, kinds: list[SensitiveKind], tenant: str, drafts: list[Fields], writer: str | None
    ) -> list[Fields]:
        """Also hides the names of the writer and of the drafts' users, who may not be in the database yet."""
        if not kinds:
            return drafts
        known = []
        if "name" in kinds:
            writers = {writer, *(draft.get("user") for draft in drafts)}
            known = [self.names.current(tenant), Names(name for name in writers if name)]
        redactor = Redactor.from_name_sets(known, kinds)
        # The database compares a new memory's `redacted` with the tenant's setting.
        return [
            storing.redact_draft(draft, redactor) | ({"redacted": kinds} if "kind" in draft else {})
            for draft in drafts
        ]
