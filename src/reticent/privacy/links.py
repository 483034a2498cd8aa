"""Signed links to an export."""

import hmac
import secrets
from uuid import UUID

from reticent.core.compliance_log import attest
from reticent.core.credentials import Credential
from reticent.db.database import Connection, Database, run
from reticent.errors import NotFound
from reticent.privacy.models import ExportLink, ExportRequest


def made(database: Database, credential: Credential, wanted: ExportRequest) -> ExportLink:
    secret, tenant = secrets.token_bytes(32), credential.tenant

    def work(connection: Connection) -> ExportLink:
        # So that an erasure is either over, or sees the link.
        run(connection, "lock_tenant", tenant=tenant, alone=False)
        given = wanted.described()
        given["subject"] = run(connection, "subject_named", tenant=tenant, **given)[0][0]
        id, expires_at = run(
            connection, "add_export", tenant=tenant, credential=credential.id, secret=secret, **given
        )[0]
        attest(
            connection,
            credential,
            "export.link",
            subject=(wanted.subject_kind, given["subject"]),
            reference=id,
        )
        expires = str(int(expires_at.timestamp()))
        return ExportLink(
            f"/v1/exports/{id}?expires={expires}&signature={_signature(secret, id, expires)}", expires_at
        )

    return database.transact(work)


def opened(database: Database, id: str, expires: str, signature: str) -> tuple[Credential, ExportRequest]:
    """Return what a link exports, and a credential that reaches no further than the one that made it."""
    refusal = NotFound(
        "This link is wrong, has expired, or ended with an erasure or its key. Ask for a new one."
    )
    try:
        rows = database.rows("export_by_id", id=UUID(id))
    except ValueError:
        raise refusal from None
    for secret, tenant, maker, kind, subject, form, with_access, agent, project in rows:
        if hmac.compare_digest(_signature(secret, id, expires).encode(), signature.encode(errors="replace")):
            bound = {
                part: name for part, name in (("agent", agent), ("project", project)) if name is not None
            }
            wanted = ExportRequest.of({kind: subject, "format": form, "with_access": with_access})
            return Credential(tenant, maker, ("read", "compliance"), bound), wanted
    raise refusal


def _signature(secret: bytes, id: str, expires: str) -> str:
    return hmac.new(secret, f"{id}:{expires}".encode(errors="replace"), "sha256").hexdigest()
