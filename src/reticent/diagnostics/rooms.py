"""Previews of a room, for the dashboard. Each is the viewer's own scope with listeners, who only narrow it."""

from dataclasses import replace

from reticent.access.directory import Directory
from reticent.access.models import Agent, Chat, Project, User
from reticent.answers.building import Building
from reticent.answers.exchange import build
from reticent.answers.models import ContextRequest
from reticent.core.caller import Caller
from reticent.core.principal import Listeners, Principal
from reticent.diagnostics import room_reasons
from reticent.diagnostics.room_models import Cause, Person, Preview, Room, RoomRequest, Withheld
from reticent.errors import Forbidden
from reticent.search.pipeline import recall
from reticent.search.requests import Search
from reticent.store import Reticent

MATCHES = 20


def gathered(store: Reticent, wanted: RoomRequest) -> Room:
    """Return who is in the room. A chat, a project or a guest that the credential does not see is NotFound."""
    caller = store._caller
    with caller.doing("room.gather", "read", principal=caller.principal(user=wanted.user)):
        return caller.runtime.database.transact(
            lambda connection: _gathered(Directory(connection, caller.credential), wanted)
        )


def preview(store: Reticent, room: Room, question: str, limit: int = MATCHES) -> Preview:
    """Ask in a room from `gathered`. It is logged, but stores nothing and counts no uses."""
    caller = store._caller
    principal, projects = _principal(caller, room)
    with caller.doing("room.preview", "read", principal=principal) as access:
        search = Search.of({"query": question, "limit": limit, "projects": projects})
        said = recall(caller.runtime, principal, search)
        wanted = ContextRequest.of({"query": question, "projects": projects})
        context = build(access, Building(caller.runtime, principal, wanted.query, wanted)).context
        access.uses = 0
        withheld = [] if said.skipped else _withheld(caller, room, principal, search)
        shown = [hit.memory for hit in (*said, *(one.hit for one in withheld or ()))]
        access.read([memory for memory in shown if memory.id not in access.memory_ids])
        return Preview(said, withheld, context)


def _gathered(directory: Directory, wanted: RoomRequest) -> Room:
    bound = directory.credential.bound
    roles = {user.id: user.role for user in directory.listed(User)}
    name = bound.get("user", wanted.user)
    viewer = None if name is None else directory.user_named(name)
    chat = None if wanted.chat is None else directory.get(Chat, wanted.chat)
    project = chat.project if chat else wanted.project and directory.get(Project, wanted.project).id
    people = {id: Person(id, roles.get(id)) for id in (chat.participants if chat else ())}
    for guest in wanted.guests or ():
        # What a guest takes away shows their role and clearances, so the credential must see those anyway.
        user = directory.get(User, guest)
        people.setdefault(user.id, Person(user.id, user.role, is_guest=True))
    project = project or bound.get("project")
    record = directory.find(Project, project) if project else None
    is_member = record is not None and (
        viewer in (None, *record.members) or roles.get(viewer or "") == "admin"
    )
    return Room(
        viewer=None if viewer is None else Person(viewer, roles.get(viewer)),
        others=[person for person in people.values() if person.id != viewer],
        chat=chat,
        project=project,
        viewers_projects=[project] if project and is_member else None,
        agent=wanted.agent or bound.get("agent"),
        has_guest_stranger=wanted.stranger,
        absent=[Person(id, role) for id, role in roles.items() if id != viewer and id not in people],
        chats=[one.id for one in directory.listed(Chat)],
        projects=[one.id for one in directory.listed(Project)],
        agents=[one.id for one in directory.listed(Agent)],
    )


def _principal(caller: Caller, room: Room) -> tuple[Principal, list[str] | None]:
    """Return the room's scope, and the projects that it must ask for."""
    place, projects = {"project": room.project}, None
    users, strangers = [person.id for person in room.others], room.has_strangers
    if room.chat and room.is_viewers_chat:
        place = {"chat": room.chat.id}
        users, strangers = [one.id for one in room.others if one.is_guest], room.has_guest_stranger
    elif room.chat and room.project:
        # As in a chat, a viewer who is no member narrows the room and is not refused.
        place, projects = {}, room.viewers_projects
    principal = caller.principal(user=room.viewer and room.viewer.id, agent=room.agent, **place)
    listeners = Listeners(tuple(users), strangers) if users or strangers else None
    return replace(principal, listeners=listeners), projects


def _withheld(caller: Caller, room: Room, principal: Principal, search: Search) -> list[Withheld] | None:
    alone = caller.principal(user=principal.fields.user, agent=room.agent)
    projects = room.viewers_projects
    try:
        hits = recall(caller.runtime, alone, search.model_copy(update={"projects": projects}))
    except Forbidden:
        return None
    causes = room_reasons.withheld(
        caller.runtime.database,
        alone.described(projects),
        principal.described(search.projects),
        [hit.memory for hit in hits if hit.memory.version > 0],
        {person.id for person in (room.viewer, *room.others) if person and person.role},
    )
    if room.others or room.has_strangers:
        # The second source's are not in the database, and open only to a user who is alone.
        causes |= {hit.memory.id: [Cause("private")] for hit in hits if hit.memory.version == 0}
    return [Withheld(hit, causes[hit.memory.id]) for hit in hits if hit.memory.id in causes]
