"""Removing a user, an agent, a project, a group or a chat that nothing uses, such as one with a mistyped name."""

from typing import Any, Literal

from pydantic import Field

from reticent.access.directory import Directory, noun_of
from reticent.access.directory_operations import OneRecord
from reticent.access.models import Agent, Chat, Group, Project, User
from reticent.core.call import Call
from reticent.core.compliance_log import log_compliance_event
from reticent.core.operations import operation
from reticent.db.database import Connection, run

_KINDS: dict[str, Any] = {noun_of(kind): kind for kind in (User, Agent, Project, Group, Chat)}


class RemovalRequest(OneRecord):
    kind: Literal["user", "agent", "project", "group", "chat"] = Field(description="The kind of record.")


@operation(right="admin", scoped=False, logged_as="directory.remove")
def remove_record(call: Call, request: RemovalRequest) -> None:
    call.credential.require_unbound("agent", "project")
    call.record.subject, call.record.subject_kind = request.id, request.kind

    def remove(connection: Connection) -> None:
        run(connection, "lock_tenant", tenant=call.tenant, alone=True)
        id = Directory(connection, call.credential).get(_KINDS[request.kind], request.id).id
        log_compliance_event(
            connection, call.credential, f"{request.kind}.remove", subject=(request.kind, id)
        )
        run(connection, "remove_record", tenant=call.tenant, noun=request.kind, id=id)

    call.database.transact(remove)
