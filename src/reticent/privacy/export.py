"""The records of a subject's export, read a page at a time."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from reticent.access.directory import Directory
from reticent.access.models import Agent, Chat, Project, User
from reticent.core.compliance_log import attest
from reticent.core.credentials import Credential
from reticent.db.database import Connection, Database, run
from reticent.privacy.export_files import FORMAT, VERSION, Record
from reticent.privacy.models import ExportRequest

_VERSIONS_AT_ONCE = 200
_KINDS: dict[str, Any] = {"user": User, "agent": Agent, "project": Project, "chat": Chat}


class Export:
    """It is attested and its versions are chosen as it is made. What is erased while it is read is left out."""

    def __init__(self, database: Database, credential: Credential, wanted: ExportRequest) -> None:
        self._database = database
        self._credential = credential
        self._wanted = wanted
        database.transact(self._begin)

    def records(self) -> Iterator[Record]:
        subject = {"kind": self._wanted.subject_kind, "id": self.subject}
        yield "export", {"format": FORMAT, "version": VERSION, "exported_at": self._at, "subject": subject}
        if self._profile is not None:
            yield "profile", self._profile
        reader = self.subject if self._wanted.subject_kind == "user" else None
        for start in range(0, len(self._entries), _VERSIONS_AT_ONCE):
            some = self._entries[start : start + _VERSIONS_AT_ONCE]
            for (version,) in self._database.rows(
                "exported", tenant=self._credential.tenant, entries=some, reader=reader
            ):
                yield "memory", version
        if reader is not None:
            yield from (
                ("revision", row[0]) for row in self._database.rows("exported_revisions", **self._which)
            )
        if self._wanted.with_access:
            yield from self._access()

    def _begin(self, connection: Connection) -> None:
        wanted, credential = self._wanted, self._credential
        named = run(connection, "subject_named", tenant=credential.tenant, **wanted.described())
        self.subject: str = named[0][0]
        self._which = {
            "by": credential.described(),
            "subject_kind": wanted.subject_kind,
            "subject": self.subject,
        }
        self._entries, self._at = run(connection, "exportable", **self._which)[0]
        # For the access log.
        self.memory_ids, self.owners = run(
            connection, "exported_memories", tenant=credential.tenant, entries=self._entries
        )[0]
        self._profile = self._profile_in(Directory(connection, credential))
        details = {"format": wanted.format, "with_access": wanted.with_access, "versions": len(self._entries)}
        attest(
            connection,
            credential,
            "export.read",
            subject=(wanted.subject_kind, self.subject),
            details=details,
        )

    def _profile_in(self, directory: Directory) -> dict[str, Any] | None:
        if (record := directory.find(_KINDS[self._wanted.subject_kind], self.subject)) is None:
            return None
        if not isinstance(record, User):
            return asdict(record)
        only_project = self._credential.bound.get("project")
        projects, chats = run(
            directory.connection,
            "groups_of",
            tenant=self._credential.tenant,
            user=record.id,
            project=only_project,
        )[0]
        return {**asdict(record), "projects": projects, "chats": chats}

    def _access(self) -> Iterator[Record]:
        time, number = "-infinity", 0
        while rows := self._database.rows(
            "exported_access", after_time=time, after_number=number, **self._which
        ):
            yield from (("access", row[2]) for row in rows)
            time, number = rows[-1][:2]
