"""Removing a user, an agent, a project, a group or a chat that nothing uses, and putting it back."""

from typing import Any, Literal

from pydantic import Field

from reticent.access.directory import Directory, noun_of
from reticent.access.directory_operations import OneRecord
from reticent.access.models import FIELDS, Agent, Chat, Group, Project, User, changes
from reticent.core.call import Call
from reticent.core.compliance_log import log_compliance_event
from reticent.core.fields import Id
from reticent.core.operations import operation
from reticent.db.database import Connection, run
from reticent.errors import Conflict

_KINDS: dict[str, Any] = {noun_of(kind): kind for kind in (User, Agent, Project, Group, Chat)}
_HAVE_MEMBERS: tuple[Any, ...] = (Project, Group)


class RemovalRequest(OneRecord):
    kind: Literal["user", "agent", "project", "group", "chat"] = Field(description="The kind of record.")


class RemovedRecord(RemovalRequest):
    fields: dict[str, Any] = Field(description="Its fields, as for `put`.")
    projects: list[Id] = Field([], description="The projects that a user was in.")
    groups: list[Id] = Field([], description="The groups that a user was in.")


@operation(right="admin", scoped=False, logged_as="directory.remove")
def remove_record(call: Call, request: RemovalRequest) -> dict[str, Any]:
    """Return the arguments for `restore_record`."""
    call.credential.require_unbound("agent", "project")
    call.record.subject, call.record.subject_kind = request.id, request.kind

    def remove(connection: Connection) -> dict[str, Any]:
        run(connection, "lock_tenant", tenant=call.tenant, alone=True)
        directory, kind = Directory(connection, call.credential), _KINDS[request.kind]
        record = directory.get(kind, request.id)
        id, fields = (
            record.id,
            {name: value for name, value in vars(record).items() if name in FIELDS[kind].model_fields},
        )
        memberships = {
            f"{noun_of(other)}s": [one.id for one in directory.list_all(other) if id in one.members]
            for other in (_HAVE_MEMBERS if kind is User else ())
        }
        log_compliance_event(
            connection, call.credential, f"{request.kind}.remove", subject=(request.kind, id)
        )
        run(connection, "remove_record", tenant=call.tenant, noun=request.kind, id=id)
        return {"kind": request.kind, "id": id, "fields": fields, **memberships}

    return call.database.transact(remove)


@operation(right="admin", scoped=False, logged_as="directory.restore")
def restore_record(call: Call, request: RemovedRecord) -> None:
    call.record.subject, call.record.subject_kind = request.id, request.kind
    call.database.transact(lambda connection: put_back(call, connection, request))


def put_back(call: Call, connection: Connection, request: RemovedRecord) -> None:
    call.credential.require_unbound("agent", "project")
    run(connection, "lock_tenant", tenant=call.tenant, alone=True)
    directory, kind = Directory(connection, call.credential), _KINDS[request.kind]
    if directory.find(kind, request.id) is not None:
        raise Conflict(
            f"There is a {request.kind} {request.id!r} again, so the removed one cannot come back."
        )
    directory.put(kind, request.id, changes(kind, FIELDS[kind].of(request.fields)))
    for other, ids in zip(_HAVE_MEMBERS, (request.projects, request.groups), strict=True):
        for id in ids:
            directory.add_member(other, id, request.id)
