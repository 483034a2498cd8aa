"""The dashboard's room preview: the viewer's own scope with added listeners, who can only narrow what it reads."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from reticent.access.directory import Directory
from reticent.access.models import Agent, Chat, Project, User
from reticent.answers.models import ContextRequest
from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.core.principal import Listeners, Principal
from reticent.diagnostics.room_models import (
    Cause,
    Person,
    Preview,
    PreviewRequest,
    Room,
    RoomRequest,
    Why,
    Withheld,
)
from reticent.errors import Forbidden
from reticent.search.requests import Search

if TYPE_CHECKING:
    from reticent.answers.prompt_builder import PromptBuilder
    from reticent.search.searcher import Searcher

_WHY_BY_VISIBILITY: dict[str, Why] = {"team": "client", "shared": "client", "chat": "not_in_chat"}


class _Failure(NamedTuple):
    """A row of the SQL function _withheld, without the memory's id."""

    clause: Any
    visibility: str
    person: str | None
    inherited: bool
    groups: list[str] | None
    left_at: datetime | None
    joined_at: datetime | None


@operation(right="read", logged_as="room.gather")
def describe_room(call: Call, request: RoomRequest) -> Room:
    """Return who is in the room. A chat, a project or a guest that the credential does not see is NotFound."""
    viewer = call.principal.scope_value("user")
    return call.database.transact(
        lambda connection: _read_room(Directory(connection, call.credential), viewer, request)
    )


@operation(right="read", logged_as="room.preview")
def preview_room(
    call: Call, request: PreviewRequest, searcher: "Searcher", prompts: "PromptBuilder"
) -> Preview:
    """Ask a question in a room. The call is logged, but stores nothing and counts no uses."""
    call.principal, projects = _room_scope(call, request.room)
    search = Search.of({"query": request.question, "limit": request.limit, "projects": projects})
    hits = searcher.recall(call, search)
    prompting = ContextRequest.of({"query": request.question, "projects": projects})
    context = prompts.build(call, prompting.query, prompting).context
    call.record.uses = 0
    withheld = [] if hits.skipped else _find_withheld(call, searcher, request.room, search)
    shown = [hit.memory for hit in (*hits, *(item.hit for item in withheld or ()))]
    call.record.add_reads([memory for memory in shown if memory.id not in call.record.memory_ids])
    return Preview(hits, withheld, context)


def _read_room(directory: Directory, name: str | None, request: RoomRequest) -> Room:
    bound = directory.credential.bound
    roles = {user.id: user.role for user in directory.list_all(User)}
    name = bound.get("user", name)
    viewer = None if name is None else directory.user_named(name)
    chat = None if request.chat is None else directory.get(Chat, request.chat)
    project = chat.project if chat else request.project and directory.get(Project, request.project).id
    people = {id: Person(id, roles.get(id)) for id in (chat.participants if chat else ())}
    for guest in request.guests or ():
        # What is withheld from a guest reveals their role and clearances, so the credential must see that user.
        user = directory.get(User, guest)
        people.setdefault(user.id, Person(user.id, user.role, is_guest=True))
    project = project or bound.get("project")
    record = directory.find(Project, project) if project else None
    is_member = record is not None and (
        viewer in (None, *record.members) or roles.get(viewer or "") == "admin"
    )
    searches_all = request.all_projects and not (chat or project)
    return Room(
        viewer=None if viewer is None else Person(viewer, roles.get(viewer)),
        others=[person for person in people.values() if person.id != viewer],
        chat=chat,
        project=project,
        viewers_projects=[project] if project and is_member else "*" if searches_all else None,
        agent=request.agent or bound.get("agent"),
        has_guest_stranger=request.stranger,
        absent=[Person(id, role) for id, role in roles.items() if id != viewer and id not in people],
        chats=[record.id for record in directory.list_all(Chat)],
        projects={record.id: record.name or record.id for record in directory.list_all(Project)},
        agents=[record.id for record in directory.list_all(Agent)],
    )


def _room_scope(call: Call, room: Room) -> tuple[Principal, list[str] | str | None]:
    """Return the room's principal, and the `projects` that its search must name."""
    place, projects = {"project": room.project}, None
    users, strangers = [person.id for person in room.others], room.has_strangers
    if room.chat and room.is_viewers_chat:
        place = {"chat": room.chat.id}
        users, strangers = [person.id for person in room.others if person.is_guest], room.has_guest_stranger
    elif room.chat or not room.project:
        # As in a real chat, a viewer who is not a member of the project narrows the room and is not refused.
        place, projects = {}, room.viewers_projects
    principal = call.caller.principal(user=room.viewer and room.viewer.id, agent=room.agent, **place)
    listeners = Listeners(tuple(users), strangers) if users or strangers else None
    return replace(principal, listeners=listeners), projects


def _find_withheld(call: Call, searcher: "Searcher", room: Room, search: Search) -> list[Withheld] | None:
    """Return what the viewer would find alone but not in the room. The database names the rule for each."""
    alone, projects = (
        call.caller.principal(user=call.principal.fields.user, agent=room.agent),
        room.viewers_projects,
    )
    try:
        hits = searcher.recall(
            replace(call, principal=alone), search.model_copy(update={"projects": projects})
        )
    except Forbidden:
        return None
    stored = [hit.memory for hit in hits if hit.memory.version > 0]
    rows_by_memory = defaultdict(list)
    for row in call.database.rows(
        "withheld",
        own=alone.to_sql(projects),
        room=call.principal.to_sql(search.projects),
        ids=[memory.id for memory in stored],
        versions=[memory.version for memory in stored],
    ):
        rows_by_memory[row[0]].append(_Failure(*row[1:]))
    visible = {person.id for person in (room.viewer, *room.others) if person and person.role}
    causes = {id: _causes(rows, visible) for id, rows in rows_by_memory.items()}
    if room.others or room.has_strangers:
        # Memories from the second source are not in the database, and are shown only to a user who is alone.
        causes |= {hit.memory.id: [Cause("private")] for hit in hits if hit.memory.version == 0}
    return [Withheld(hit, causes[hit.memory.id]) for hit in hits if hit.memory.id in causes]


def _causes(failures: list[_Failure], visible: Collection[str]) -> list[Cause]:
    """For people who are not `visible` to the credential, neither their name nor the failed rule is revealed."""
    # `chats=` is suggested only if nothing else would withhold the memory.
    failures = [one for one in failures if (one.clause, one.visibility) != ("not_alone", "chat")] or failures
    # Inherited causes are shown only if the memory has none of its own.
    inherited = all(one.inherited for one in failures)
    failures = [one for one in failures if one.inherited == inherited]
    # No one in particular is the cause of these.
    for one in failures:
        if one.clause == "not_alone":
            return [Cause("private" if one.visibility == "private" else "other_chat", (), inherited)]
    people: dict[Cause, set[str]] = defaultdict(set)
    for one in failures:
        if one.person is not None and one.person in visible:
            why = _WHY_BY_VISIBILITY[one.visibility] if one.clause == "visibility" else one.clause
            cause = Cause(why, (), inherited, tuple(one.groups or ()), one.left_at, one.joined_at)
            people[cause].add(one.person)
        else:
            why = "strangers" if one.clause == "strangers" else "other"
            people.setdefault(Cause(why, (), inherited), set())
    causes = [replace(cause, people=tuple(sorted(names))) for cause, names in people.items()]
    return sorted(causes, key=lambda cause: (get_args(Why).index(cause.why), cause.people))
