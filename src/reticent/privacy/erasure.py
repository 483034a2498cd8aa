"""Erasure operations. A request is approved, then executed, which hides the data, and finally purged."""

from dataclasses import replace
from typing import TYPE_CHECKING
from uuid import UUID

from reticent.core.call import Call
from reticent.core.operations import Replay, operation
from reticent.core.paging import Cursors, Page
from reticent.db.database import Connection, run
from reticent.errors import Conflict, Forbidden, NotFound
from reticent.privacy import subjects
from reticent.privacy.models import (
    EraseRequest,
    Erasure,
    ErasurePreview,
    ErasureQuery,
    ErasureRequest,
    ExecutionRequest,
    MentionsRequest,
    OneErasure,
    Receipt,
    Selection,
)

if TYPE_CHECKING:
    from reticent.embeddings.service import Embeddings
    from reticent.privacy.purging import Eraser

_CURSORS = Cursors("T", "16s")


def _read_again(call: Call, request: object, id: str) -> Erasure:
    call.record.subject = id
    return _get(call, id)


def _resume_execution(call: Call, request: ExecutionRequest, id: str, eraser: "Eraser") -> Erasure:
    eraser.follow_up(call, id, purge=request.immediately)
    return _read_again(call, request, id)


_READ_AGAIN = Replay(_read_again, lambda erasure: erasure.id)
_RESUME = Replay(_resume_execution, takes_services=True)


@operation(right="compliance", scoped=False, logged_as="privacy.erase")
def erase(call: Call, request: EraseRequest, eraser: "Eraser") -> Erasure:
    call.credential.require_database_owner()
    subjects.require_exists(call, request)
    by = call.credential.to_sql()

    # One transaction, so that a refusal at any step leaves no request behind.
    def request_approve_and_execute(connection: Connection) -> str:
        run(connection, "lock_tenant", tenant=call.tenant, alone=True)
        selection, days = request.sql_arguments(), request.days_to_answer
        id = Erasure(*run(connection, "request_erasure", by=by, selection=selection, days=days)[0]).id
        run(connection, "decide_erasure", by=by, id=id, approve=True, self_approval=True)
        run(connection, "execute_erasure", by=by, id=id, immediately=request.immediately)
        return id

    call.record.subject = id = call.database.transact(request_approve_and_execute)
    eraser.follow_up(call, id, purge=request.immediately)
    return _get(call, id)


@operation(
    "POST /erasures/preview",
    right=("write", "compliance"),
    scoped=False,
    logged_as="privacy.preview",
    writes=False,
)
def preview_erasure(call: Call, request: Selection) -> ErasurePreview:
    _require_may_request(call, request)
    is_officer = subjects.is_compliance_officer(call.credential)
    by, selection = call.credential.to_sql(), request.sql_arguments()
    [row] = call.database.transact(
        lambda connection: run(
            connection, "preview_erasure", by=by, selection=selection, with_mentions=is_officer
        ),
        dry_run=True,
    )
    preview = ErasurePreview(*row)
    if "project" in call.credential.bound:
        preview = replace(preview, stranger_chats=[])  # Most would be another project's.
    return preview if is_officer else replace(preview, hold=None)


@operation(
    "POST /erasures",
    right=("write", "compliance"),
    scoped=False,
    logged_as="privacy.request",
    status=201,
    replay=_READ_AGAIN,
)
def request_erasure(call: Call, request: ErasureRequest) -> Erasure:
    _require_may_request(call, request)
    erasure = _change(call, "request_erasure", selection=request.sql_arguments(), days=request.days_to_answer)
    call.record.subject = erasure.id
    return erasure


@operation(
    "POST /erasures/{id}/approve",
    right="compliance",
    scoped=False,
    logged_as="privacy.approve",
    replay=_READ_AGAIN,
)
def approve_erasure(call: Call, request: OneErasure) -> Erasure:
    _authorize(call, request)
    return _change(call, "decide_erasure", id=request.id, approve=True, self_approval=False)


@operation(
    "POST /erasures/{id}/reject",
    right="compliance",
    scoped=False,
    logged_as="privacy.reject",
    replay=_READ_AGAIN,
)
def reject_erasure(call: Call, request: OneErasure) -> Erasure:
    _authorize(call, request)
    return _change(call, "decide_erasure", id=request.id, approve=False, self_approval=False)


@operation(
    "POST /erasures/{id}/execute",
    right="compliance",
    scoped=False,
    logged_as="privacy.execute",
    lane="bulk",
    commit="manual",
    replay=_RESUME,
)
def execute_erasure(call: Call, request: ExecutionRequest, eraser: "Eraser") -> Erasure:
    _authorize(call, request)
    with call.write_once():
        _change_alone(call, "execute_erasure", **dict(request))
        call.save_for_replay(request.id)
    eraser.follow_up(call, request.id, purge=request.immediately)
    return _get(call, request.id)


@operation(
    "POST /erasures/{id}/mentions/erase",
    right="compliance",
    scoped=False,
    logged_as="privacy.erase_mentions",
    status=201,
    commit="manual",
    replay=_RESUME,
)
def erase_mentions(call: Call, request: MentionsRequest, eraser: "Eraser") -> Erasure:
    _authorize(call, request)
    with call.write_once():
        id = _change_alone(call, "erase_mentions", **dict(request)).id
        call.save_for_replay(id)
    eraser.follow_up(call, id, purge=request.immediately)
    return _get(call, id)


@operation(
    "POST /erasures/{id}/restore",
    right="compliance",
    scoped=False,
    logged_as="privacy.restore",
    commit="manual",
    replay=_READ_AGAIN,
)
def restore_erasure(call: Call, request: OneErasure, embeddings: "Embeddings") -> Erasure:
    _authorize(call, request)
    with call.write_once():
        erasure = _change(call, "restore_erasure", id=request.id)
        call.save_for_replay(request.id)
    embeddings.embed_pending(call.tenant)
    return erasure


@operation("GET /erasures/{id}", right=("read", "compliance"), scoped=False, logged_as="privacy.get")
def get_erasure(call: Call, request: OneErasure) -> Erasure:
    return _get(call, request.id, _visible_user(call, None))


@operation("GET /erasures", right=("read", "compliance"), scoped=False, logged_as="privacy.list")
def list_erasures(call: Call, request: ErasureQuery) -> Page[Erasure]:
    return _page(call, request.model_copy(update={"user": _visible_user(call, request.user)}))


@operation("GET /erasures/{id}/receipt", right="compliance", scoped=False, logged_as="privacy.receipt")
def erasure_receipt(call: Call, request: OneErasure) -> Receipt:
    _authorize(call, request)
    if rows := call.database.rows("erasure_receipt", tenant=call.tenant, id=request.id):
        return Receipt(*rows[0])
    raise Conflict(f"This erasure is {_get(call, request.id).status}, and only a purged one has a receipt.")


def _authorize(call: Call, request: OneErasure) -> None:
    """Require a credential that covers the tenant, and name the erasure in the access log."""
    call.credential.require_unbound("agent", "project")
    call.record.subject = request.id


def _require_may_request(call: Call, request: Selection) -> None:
    credential = call.credential
    if not subjects.is_compliance_officer(credential):
        credential.require("write")
        subjects.require_own_user(call, request.user)
        # An erasure covers all of a user's data, so a key for one agent or project must be that user's own.
        if "user" not in credential.bound:
            credential.require_unbound("agent", "project")
    subjects.require_exists(call, request)


def _visible_user(call: Call, user: str | None) -> str | None:
    """Return the user whose requests the caller may see, or None for everyone's."""
    if subjects.is_compliance_officer(call.credential):
        return user
    if (user := user or call.credential.bound.get("user")) is None:
        raise Forbidden("Seeing everyone's requests needs the right compliance. List one user's instead.")
    call.credential.require("read")
    subjects.require_own_user(call, user)
    return user


def _change(call: Call, query: str, /, **arguments: object) -> Erasure:
    return Erasure(*call.database.rows(query, by=call.credential.to_sql(), **arguments)[0])


def _change_alone(call: Call, query: str, /, **arguments: object) -> Erasure:
    """Wait for the writers in a statement of its own, so that the erasure's time is later than all that they wrote."""

    def change(connection: Connection) -> Erasure:
        run(connection, "lock_tenant", tenant=call.tenant, alone=True)
        return Erasure(*run(connection, query, by=call.credential.to_sql(), **arguments)[0])

    return call.database.transact(change)


def _get(call: Call, id: str, user: str | None = None) -> Erasure:
    if items := _page(call, ErasureQuery(user=user), id).items:
        return items[0]
    raise NotFound(f"There is no erasure {id!r}. List the erasures to find its id.")


def _page(call: Call, query: ErasureQuery, id: str | None = None) -> Page[Erasure]:
    before, before_id = (None, bytes(16)) if query.cursor is None else _CURSORS.decode(query.cursor)
    rows = call.database.rows(
        "list_erasures",
        tenant=call.tenant,
        id=id,
        before=before,
        before_id=UUID(bytes=before_id),
        **dict(query),
    )
    items = [Erasure(*row) for row in rows[: query.limit]]
    if not subjects.is_compliance_officer(call.credential):
        items = [replace(erasure, mentions=None) for erasure in items]
    if "project" in call.credential.bound:
        items = [replace(erasure, stranger_chats=None) for erasure in items]
    if len(rows) <= query.limit:
        return Page(items, None)
    return Page(items, _CURSORS.encode(items[-1].requested_at, UUID(items[-1].id).bytes))
