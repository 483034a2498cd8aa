"""Export operations: a subject's data as a file, and signed links to that file."""

import hmac
import secrets
from collections.abc import Iterator
from uuid import UUID

from reticent.core.call import Call
from reticent.core.compliance_log import log_compliance_event
from reticent.core.credentials import Credential
from reticent.core.operations import operation
from reticent.db.database import Connection, Database, run
from reticent.errors import NotFound
from reticent.privacy import export_files, export_records, subjects
from reticent.privacy.models import ExportLink, ExportRequest


@operation(right=("read", "compliance"), scoped=False, logged_as="privacy.export")
def export_subject(call: Call, request: ExportRequest) -> Iterator[bytes]:
    _require_may_export(call, request)
    export = call.database.transact(
        lambda connection: export_records.begin(connection, call.credential, request)
    )
    record = call.record
    record.subject, record.subject_kind, record.returns_memories = export.subject, request.subject_kind, True
    record.memory_ids, record.owners = export.memory_ids, set(export.owners)
    return export_files.encode(export.read_records(call.database), request.format)


# Its route is hand-written, since the answer includes the server's address.
@operation(
    right=("read", "compliance"),
    scoped=False,
    logged_as="privacy.export_link",
    writes=True,
    clears_cache=False,
)
def make_export_link(call: Call, request: ExportRequest) -> ExportLink:
    _require_may_export(call, request)
    secret, credential, tenant = secrets.token_bytes(32), call.credential, call.tenant

    def store_link(connection: Connection) -> ExportLink:
        # With this lock, a concurrent erasure has either ended, or will see the link and delete it.
        run(connection, "lock_tenant", tenant=tenant, alone=False)
        fields = request.sql_arguments()
        fields["subject"] = subject = run(connection, "resolve_subject", tenant=tenant, **fields)[0][0]
        [(id, expires_at)] = run(
            connection, "add_export", tenant=tenant, credential=credential.id, secret=secret, **fields
        )
        log_compliance_event(
            connection, credential, "export.link", subject=(request.subject_kind, subject), reference=id
        )
        expires = str(int(expires_at.timestamp()))
        return ExportLink(
            f"/v1/exports/{id}?expires={expires}&signature={_sign(secret, id, expires)}", expires_at
        )

    return call.database.transact(store_link)


def verify_link(
    database: Database, id: str, expires: str, signature: str
) -> tuple[Credential, ExportRequest]:
    """Return a credential no wider than the one that created the link, and the export that the link is for."""
    refusal = NotFound(
        "This link is wrong or has expired, or its subject was erased or its key revoked. Ask for a new one."
    )
    try:
        rows = database.rows("export_by_id", id=UUID(id))
    except ValueError:
        raise refusal from None
    for secret, tenant, creator, kind, subject, file_format, with_access, agent, project in rows:
        if hmac.compare_digest(_sign(secret, id, expires).encode(), signature.encode(errors="replace")):
            bound = {
                part: name for part, name in (("agent", agent), ("project", project)) if name is not None
            }
            request = ExportRequest.of({kind: subject, "format": file_format, "with_access": with_access})
            return Credential(tenant, creator, ("read", "compliance"), bound), request
    raise refusal


def _require_may_export(call: Call, request: ExportRequest) -> None:
    # An export holds private text, so a credential bound to a user exports only that user, whatever its rights.
    if not subjects.is_compliance_officer(call.credential) or "user" in call.credential.bound:
        subjects.require_own_user(call, request.user)
    subjects.require_exists(call, request)


def _sign(secret: bytes, id: str, expires: str) -> str:
    return hmac.new(secret, f"{id}:{expires}".encode(errors="replace"), "sha256").hexdigest()
