"""Checking an import against what was forgotten or erased."""

from typing import Literal

from psycopg.types.json import Jsonb

from reticent.core.principal import Principal
from reticent.db.database import Connection, Database, run
from reticent.documents.models import BringBack
from reticent.memories.drafts import Draft

Verdict = Literal["forgotten", "erased", "restored"] | None


def screen(
    database: Database,
    principal: Principal,
    drafts: list[Draft],
    bring_back: BringBack | None,
    *,
    dry_run: bool,
) -> list[Verdict]:
    """Return a verdict for each draft. Only those with None are to be written."""
    scope = principal.described() | {"bring_back": bring_back, "dry_run": dry_run}

    def work(connection: Connection) -> list[Verdict]:
        return run(connection, "screen_import", scope=scope, drafts=Jsonb(drafts))[0][0] or [None] * len(
            drafts
        )

    return database.transact(work, dry_run=dry_run)
