"""Requests for erasure, and legal holds."""

from dataclasses import dataclass
from uuid import UUID

from reticent.core.credentials import Credential
from reticent.core.paging import Cursors, Page
from reticent.db.database import Connection, Database, run
from reticent.errors import NotFound
from reticent.privacy.models import (
    Erasure,
    ErasurePreview,
    ErasureQuery,
    Hold,
    HoldRequest,
    MentionErasure,
    OneStepErasure,
    Receipt,
    Selection,
)

_CURSORS = Cursors("T", "16s")


@dataclass(frozen=True)
class Erasures:
    database: Database
    credential: Credential

    def preview(self, wanted: Selection, with_mentions: bool) -> ErasurePreview:
        given = {
            "by": self.credential.described(),
            "wanted": wanted.described(),
            "with_mentions": with_mentions,
        }
        rows = self.database.transact(
            lambda connection: run(connection, "preview_erasure", **given), dry_run=True
        )
        return ErasurePreview(*rows[0])

    def request(self, wanted: OneStepErasure) -> Erasure:
        return self.database.attempt(lambda connection: self._request(connection, wanted))

    def step(self, verb: str, id: str, **how: bool) -> Erasure:
        return self.database.attempt(lambda connection: self._run(connection, verb, id=id, **how))

    def all_steps(self, wanted: OneStepErasure, immediately: bool) -> Erasure:
        """In one transaction, so that a refusal leaves no request behind."""

        def work(connection: Connection) -> Erasure:
            run(connection, "lock_tenant", tenant=self.credential.tenant, alone=True)
            id = self._request(connection, wanted).id
            self._run(connection, "decide", id=id, approving=True, alone=True)
            return self._run(connection, "execute", id=id, immediately=immediately)

        return self.database.transact(work)

    def erase_mentions(self, id: str, wanted: MentionErasure) -> Erasure:
        by = self.credential.described()
        return Erasure(*self.database.rows("erase_mentions", by=by, id=id, **dict(wanted))[0])

    def get(self, id: str, user: str | None = None) -> Erasure:
        for erasure in self.page(ErasureQuery(user=user), id).items:
            return erasure
        raise NotFound(f"There is no erasure {id!r}. privacy.list shows them.")

    def page(self, query: ErasureQuery, id: str | None = None) -> Page[Erasure]:
        before, before_id = (None, bytes(16)) if query.cursor is None else _CURSORS.read(query.cursor)
        position = {"id": id, "before": before, "before_id": UUID(bytes=before_id)}
        rows = self.database.rows("erasures", tenant=self.credential.tenant, **position, **dict(query))
        items = [Erasure(*row) for row in rows[: query.limit]]
        has_more = len(rows) > query.limit
        return Page(
            items, _CURSORS.made(items[-1].requested_at, UUID(items[-1].id).bytes) if has_more else None
        )

    def receipt(self, id: str) -> Receipt | None:
        return next(
            (Receipt(*row) for row in self.database.rows("receipt", tenant=self.credential.tenant, id=id)),
            None,
        )

    def hold(self, wanted: HoldRequest) -> Hold:
        return Hold(
            *self.database.rows("place_hold", by=self.credential.described(), **wanted.described())[0]
        )

    def release(self, id: str) -> Hold:
        return Hold(*self.database.rows("release_hold", by=self.credential.described(), id=id)[0])

    def holds(self) -> list[Hold]:
        return [Hold(*row) for row in self.database.rows("holds", tenant=self.credential.tenant)]

    def _request(self, connection: Connection, wanted: OneStepErasure) -> Erasure:
        return self._run(connection, "request", wanted=wanted.described(), days=wanted.days_to_answer)

    def _run(self, connection: Connection, verb: str, **arguments: object) -> Erasure:
        return Erasure(*run(connection, f"{verb}_erasure", by=self.credential.described(), **arguments)[0])
