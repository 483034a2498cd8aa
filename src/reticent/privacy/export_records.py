"""Reads the records of a subject's export, a page at a time."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from reticent.access.directory import Directory
from reticent.access.models import Agent, Chat, Project, User
from reticent.core.compliance_log import log_compliance_event
from reticent.core.credentials import Credential
from reticent.db.database import Connection, Database, run
from reticent.imports.export_format import FORMAT, VERSION, Record
from reticent.privacy.models import ExportRequest

_VERSIONS_PER_QUERY = 200
_PROFILE_TYPES: dict[str, Any] = {"user": User, "agent": Agent, "project": Project, "chat": Chat}


@dataclass(frozen=True)
class Export:
    """`entries` are the memory versions chosen when it began. Any that are erased while it is read are left out."""

    credential: Credential
    request: ExportRequest
    subject: str
    began_at: datetime
    profile: dict[str, Any] | None
    entries: list[int]
    # For the access log.
    memory_ids: list[str]
    owners: list[str]

    def read_records(self, database: Database) -> Iterator[Record]:
        kind, by = self.request.subject_kind, self.credential.to_sql()
        subject = {"kind": kind, "id": self.subject}
        yield (
            "export",
            {"format": FORMAT, "version": VERSION, "exported_at": self.began_at, "subject": subject},
        )
        if self.profile is not None:
            yield "profile", self.profile
        reader = self.subject if kind == "user" else None
        for start in range(0, len(self.entries), _VERSIONS_PER_QUERY):
            batch = self.entries[start : start + _VERSIONS_PER_QUERY]
            rows = database.rows(
                "exported_versions", tenant=self.credential.tenant, entries=batch, reader=reader
            )
            yield from (("memory", version) for (version,) in rows)
        if kind == "user":
            rows = database.rows("exported_revisions", by=by, subject=self.subject)
            yield from (("revision", revision) for (revision,) in rows)
        time, number = "-infinity", 0
        while self.request.with_access and (
            rows := database.rows(
                "exported_access",
                by=by,
                subject_kind=kind,
                subject=self.subject,
                after_time=time,
                after_number=number,
            )
        ):
            yield from (("access", row[2]) for row in rows)
            time, number = rows[-1][:2]


def begin(connection: Connection, credential: Credential, request: ExportRequest) -> Export:
    """Choose the versions to export, and record the export in the compliance log."""
    tenant, kind = credential.tenant, request.subject_kind
    [(subject,)] = run(connection, "resolve_subject", tenant=tenant, **request.sql_arguments())
    [(entries, now)] = run(
        connection, "exportable_entries", by=credential.to_sql(), subject_kind=kind, subject=subject
    )
    [(memory_ids, owners)] = run(connection, "exported_memories", tenant=tenant, entries=entries)
    profile = _read_profile(connection, credential, kind, subject)
    details = {"format": request.format, "with_access": request.with_access, "versions": len(entries)}
    log_compliance_event(connection, credential, "export.read", subject=(kind, subject), details=details)
    return Export(credential, request, subject, now, profile, entries, memory_ids, owners)


def _read_profile(
    connection: Connection, credential: Credential, kind: str, id: str
) -> dict[str, Any] | None:
    if (record := Directory(connection, credential).find(_PROFILE_TYPES[kind], id)) is None:
        return None
    if kind != "user":
        return {name: value for name, value in asdict(record).items() if name != "warnings"}
    [(projects, chats, groups)] = run(
        connection,
        "memberships_of",
        tenant=credential.tenant,
        user=id,
        project=credential.bound.get("project"),
    )
    profile = {**asdict(record), "projects": projects, "chats": chats, "groups": groups}
    # Requests are not kept by agent or project, so a credential that is bound to one gets none.
    if credential.bound.keys() <= {"user"} and (
        rows := run(connection, "exported_requests", tenant=credential.tenant, user=id)
    ):
        profile["requests"] = [
            dict(zip(("at", "kind", "status", "memories"), row, strict=True)) for row in rows
        ]
    return profile
