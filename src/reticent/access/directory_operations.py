"""Operations on users, agents, projects, groups, chats and tags."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeVar

from pydantic import Field

from reticent.access.directory import Directory, R, noun_of
from reticent.access.models import (
    Agent,
    AgentFields,
    Chat,
    ChatFields,
    Group,
    GroupFields,
    Move,
    Project,
    ProjectFields,
    Tag,
    TagFields,
    User,
    UserFields,
    changes,
)
from reticent.access.new_users import log_new_users, new_user_warnings
from reticent.core.call import Call
from reticent.core.caller import REPLAY_AS_DRY_RUN
from reticent.core.fields import Flag, Id, Sources
from reticent.core.http_forms import Batch
from reticent.core.operations import operation
from reticent.core.validation import Input

if TYPE_CHECKING:
    from reticent.redaction.service import Redaction

T = TypeVar("T")

_read = partial(operation, right=("read", "admin"), scoped=False)
# `check_change` decides which of the two rights a particular change needs.
_put = partial(operation, right=("write", "admin"), scoped=False, replay=REPLAY_AS_DRY_RUN)
_edit = partial(operation, right="admin", scoped=False, replay=REPLAY_AS_DRY_RUN)


class OneRecord(Input):
    id: Id = Field(description="Its id.")


class PutUserRequest(UserFields, OneRecord):
    pass


class PutAgentRequest(AgentFields, OneRecord):
    pass


class PutProjectRequest(ProjectFields, OneRecord):
    pass


class PutGroupRequest(GroupFields, OneRecord):
    pass


class PutChatRequest(ChatFields, OneRecord):
    pass


class PutTagRequest(TagFields, OneRecord):
    pass


class AliasRequest(OneRecord):
    alias: Id = Field(description="Another name for the user, such as telegram:123.")


class ClearanceRequest(OneRecord):
    tag: Id = Field(description="A restricted tag.")


class MemberRequest(OneRecord):
    user: Id = Field(description="The user's id or alias.")


class AddParticipantRequest(MemberRequest):
    history: Flag = Field(False, description="Also let them read what was stored before they joined.")


class MergeUserRequest(OneRecord):
    into: Id = Field(description="The user who remains.")
    dry_run: bool = Field(False, description="Only report who would gain access.")


class MoveMemoriesRequest(OneRecord):
    to: Id = Field(description="The project to move them to.")
    memories: Annotated[Sources | None, Batch] = Field(None, description="Move only these memories.")
    dry_run: bool = Field(False, description="Only report who would gain access.")


@_read("GET /users", logged_as="users.list")
def list_users(call: Call) -> list[User]:
    return _list_records(call, User)


@_read("GET /users/{id}", logged_as="users.get")
def get_user(call: Call, request: OneRecord) -> User:
    return _get_record(call, User, request)


@_put("PUT /users/{id}", logged_as="users.put")
def put_user(call: Call, request: PutUserRequest, redaction: "Redaction") -> User:
    user = _put_record(call, User, request)
    redaction.names.hide_in_logs(*user.aliases)
    return user


@_edit("PUT /users/{id}/aliases/{alias}", logged_as="users.add_alias")
def add_alias(call: Call, request: AliasRequest, redaction: "Redaction") -> User:
    redaction.names.hide_in_logs(request.id, request.alias)
    return _transact(call, User, request, lambda directory: directory.add_alias(request.id, request.alias))


@_edit("DELETE /users/{id}/aliases/{alias}", logged_as="users.remove_alias")
def remove_alias(call: Call, request: AliasRequest, redaction: "Redaction") -> User:
    redaction.names.hide_in_logs(request.id, request.alias)
    return _transact(call, User, request, lambda directory: directory.remove_alias(request.id, request.alias))


@_edit("PUT /users/{id}/clearances/{tag}", logged_as="users.add_clearance")
def add_clearance(call: Call, request: ClearanceRequest) -> User:
    return _transact(call, User, request, lambda directory: directory.add_clearance(request.id, request.tag))


@_edit("DELETE /users/{id}/clearances/{tag}", logged_as="users.remove_clearance")
def remove_clearance(call: Call, request: ClearanceRequest) -> User:
    return _transact(
        call, User, request, lambda directory: directory.remove_clearance(request.id, request.tag)
    )


@operation("POST /users/{id}/merge", right="admin", scoped=False, logged_as="users.merge", lane="bulk")
def merge_user(call: Call, request: MergeUserRequest) -> Move:
    moved, gains = _transact(
        call,
        User,
        request,
        lambda directory: directory.merge_users(request.id, request.into),
        tenant_wide=True,
        dry_run=request.dry_run,
    )
    return _report_move(call, moved, gains, request.dry_run)


@_read("GET /agents", logged_as="agents.list")
def list_agents(call: Call) -> list[Agent]:
    return _list_records(call, Agent)


@_read("GET /agents/{id}", logged_as="agents.get")
def get_agent(call: Call, request: OneRecord) -> Agent:
    return _get_record(call, Agent, request)


@_put("PUT /agents/{id}", logged_as="agents.put")
def put_agent(call: Call, request: PutAgentRequest) -> Agent:
    return _put_record(call, Agent, request)


@_read("GET /projects", logged_as="projects.list")
def list_projects(call: Call) -> list[Project]:
    return _list_records(call, Project)


@_read("GET /projects/{id}", logged_as="projects.get")
def get_project(call: Call, request: OneRecord) -> Project:
    return _get_record(call, Project, request)


@_put("PUT /projects/{id}", logged_as="projects.put")
def put_project(call: Call, request: PutProjectRequest, redaction: "Redaction") -> Project:
    project = _put_record(call, Project, request)
    redaction.names.hide_in_logs(*project.members)
    return project


@_edit("PUT /projects/{id}/members/{user}", logged_as="projects.add")
def add_member(call: Call, request: MemberRequest) -> Project:
    return _transact_with_warnings(
        call, Project, request, lambda directory: directory.add_member(Project, request.id, request.user)
    )


@_edit("DELETE /projects/{id}/members/{user}", logged_as="projects.remove")
def remove_member(call: Call, request: MemberRequest) -> Project:
    return _transact(
        call, Project, request, lambda directory: directory.remove_member(Project, request.id, request.user)
    )


@operation("POST /projects/{id}/move", right="admin", scoped=False, logged_as="projects.move", lane="bulk")
def move_memories(call: Call, request: MoveMemoriesRequest) -> Move:
    moved, gains = _transact(
        call,
        Project,
        request,
        lambda directory: directory.move_memories(request.id, request.to, request.memories),
        tenant_wide=True,
        dry_run=request.dry_run,
    )
    call.record.subject = f"{request.id} to {request.to}"
    return _report_move(call, moved, gains, request.dry_run)


@_read("GET /groups", logged_as="groups.list")
def list_groups(call: Call) -> list[Group]:
    return _list_records(call, Group)


@_read("GET /groups/{id}", logged_as="groups.get")
def get_group(call: Call, request: OneRecord) -> Group:
    return _get_record(call, Group, request)


@_put("PUT /groups/{id}", logged_as="groups.put")
def put_group(call: Call, request: PutGroupRequest, redaction: "Redaction") -> Group:
    group = _put_record(call, Group, request)
    redaction.names.hide_in_logs(*group.members)
    return group


@_edit("PUT /groups/{id}/members/{user}", logged_as="groups.add")
def add_group_member(call: Call, request: MemberRequest) -> Group:
    return _transact_with_warnings(
        call, Group, request, lambda directory: directory.add_member(Group, request.id, request.user)
    )


@_edit("DELETE /groups/{id}/members/{user}", logged_as="groups.remove")
def remove_group_member(call: Call, request: MemberRequest) -> Group:
    return _transact(
        call, Group, request, lambda directory: directory.remove_member(Group, request.id, request.user)
    )


@_read("GET /chats", logged_as="chats.list")
def list_chats(call: Call) -> list[Chat]:
    return _list_records(call, Chat)


@_read("GET /chats/{id}", logged_as="chats.get")
def get_chat(call: Call, request: OneRecord) -> Chat:
    return _get_record(call, Chat, request)


@_put("PUT /chats/{id}", logged_as="chats.put")
def put_chat(call: Call, request: PutChatRequest, redaction: "Redaction") -> Chat:
    chat = _put_record(call, Chat, request)
    redaction.names.hide_in_logs(*chat.participants)
    return chat


@_edit("PUT /chats/{id}/participants/{user}", logged_as="chats.add")
def add_participant(call: Call, request: AddParticipantRequest) -> Chat:
    return _transact_with_warnings(
        call,
        Chat,
        request,
        lambda directory: directory.add_participant(request.id, request.user, request.history),
    )


@_edit("DELETE /chats/{id}/participants/{user}", logged_as="chats.remove")
def remove_participant(call: Call, request: MemberRequest) -> Chat:
    return _transact(
        call, Chat, request, lambda directory: directory.remove_member(Chat, request.id, request.user)
    )


@_read("GET /tags", logged_as="tags.list")
def list_tags(call: Call) -> list[Tag]:
    return _list_records(call, Tag)


@_read("GET /tags/{id}", logged_as="tags.get")
def get_tag(call: Call, request: OneRecord) -> Tag:
    return _get_record(call, Tag, request)


@_put("PUT /tags/{id}", logged_as="tags.put")
def put_tag(call: Call, request: PutTagRequest) -> Tag:
    return _put_record(call, Tag, request)


def _list_records(call: Call, kind: type[R]) -> list[R]:
    return call.database.attempt(lambda connection: Directory(connection, call.credential).list_all(kind))


def _get_record(call: Call, kind: type[R], request: OneRecord) -> R:
    return _transact(call, kind, request, lambda directory: directory.get(kind, request.id))


def _put_record(call: Call, kind: type[R], request: OneRecord) -> R:
    fields = {name: value for name, value in changes(kind, request).items() if name != "id"}
    return _transact_with_warnings(
        call, kind, request, lambda directory: directory.put(kind, request.id, fields)
    )


def _transact_with_warnings(
    call: Call, kind: type[R], request: OneRecord, work: Callable[[Directory], R]
) -> R:
    """Run a change that may create users, and report them in its result."""
    warnings, record = _transact(
        call,
        kind,
        request,
        lambda directory: (new_user_warnings(directory, kind, request.set_fields()), work(directory)),
    )
    log_new_users(call, warnings)
    # Only a project, a group or a chat can have any.
    return replace(record, warnings=warnings) if warnings else record  # type: ignore[call-arg]


def _transact(
    call: Call,
    kind: type,
    request: OneRecord,
    work: Callable[[Directory], T],
    *,
    tenant_wide: bool = False,
    dry_run: bool = False,
) -> T:
    """Name the record as the call's subject in the access log, and run `work` in a transaction."""
    call.record.subject, call.record.subject_kind = request.id, noun_of(kind)
    if tenant_wide:
        call.credential.require_whole_tenant()
    return call.database.transact(
        lambda connection: work(Directory(connection, call.credential)), dry_run=dry_run
    )


def _report_move(call: Call, moved: list[str], gains: dict[str, int], dry_run: bool) -> Move:
    call.record.memory_ids = [] if dry_run else moved
    return Move(len(moved), {user: gain for user, gain in gains.items() if gain}, dry_run)
