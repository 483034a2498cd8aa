"""The access rule, stated again in plain Python, one person at a time. It shares nothing with the SQL."""

from dataclasses import dataclass, field, replace

from reticent import Forbidden, InvalidInput, NotFound

# The unknown participant of a chat that has strangers.
STRANGER = ("stranger",)


@dataclass
class Person:
    id: object  # None for a service
    role: str = "client"
    clearances: frozenset = frozenset()
    projects: frozenset = frozenset()
    chats: frozenset = frozenset()
    groups: frozenset = frozenset()


@dataclass
class Item:
    id: str
    text: str
    visibility: str
    user: str | None
    agent: str | None
    project: str | None
    chat: str | None
    session: str | None
    tags: set
    sources: list
    forgotten: bool = False
    # Of a stored answer: the sources whose content it shows. It outlives the others.
    shows: list | None = None
    # Of a shared memory: {users, groups, staff}, each optional.
    audience: dict | None = None
    # Who was in its chat when it was stored, and anyone to whom the chat's past has been opened since.
    witnesses: set = field(default_factory=set)
    # Who had been in its chat at any time by then.
    regulars: set = field(default_factory=set)
    is_heard_for_erased_user: bool = False
    # Its earlier versions, oldest first. Each has the memory itself as a source.
    earlier: list = field(default_factory=list)
    version: int = 1

    @property
    def is_alive(self):
        needed = self.sources if self.shows is None else self.shows
        return not self.forgotten and all(source.is_alive for source in needed)


@dataclass
class World:
    users: dict = field(default_factory=dict)  # id: (role, clearances)
    members: dict = field(default_factory=dict)  # project: users
    chats: dict = field(default_factory=dict)  # id: {participants, project, strangers, history}
    visitors: dict = field(default_factory=dict)  # chat: everyone who has ever been in it
    groups: dict = field(default_factory=dict)  # group: users
    restricted: set = field(default_factory=set)
    items: list = field(default_factory=list)

    def person(self, id):
        role, clearances = self.users.get(id, ("client", ()))
        projects = {project for project, members in self.members.items() if id in members or role == "admin"}
        chats = {name for name, chat in self.chats.items() if id in chat["participants"]}
        groups = {group for group, members in self.groups.items() if id in members}
        return Person(id, role, *map(frozenset, (clearances, projects, chats, groups)))

    def present(self, chat):
        return self.chats[chat]["participants"] | ({STRANGER} if self.chats[chat]["strangers"] else set())

    def set_strangers(self, chat, are_present):
        """An unknown participant who stood for an erased user takes that user's hearing with them."""
        self.chats[chat]["strangers"] = are_present
        for item in self.items if not are_present else ():
            if item.chat == chat and item.is_heard_for_erased_user:
                item.witnesses, item.is_heard_for_erased_user = item.witnesses - {STRANGER}, False

    def store(self, item):
        self._witness(item)
        self.items.append(item)

    def note_visitors(self, chat):
        self.visitors[chat] = self.visitors.get(chat, set()) | self.present(chat)

    def _witness(self, item):
        if item.chat:
            item.witnesses, item.regulars = self.present(item.chat), self.visitors[item.chat]

    def open_past(self, chat, user):
        for item in self.items:
            for version in (item, *item.earlier) if item.chat == chat else ():
                version.witnesses = version.witnesses | {user}

    def revise(self, item, visibility, audience):
        item.earlier.append(replace(item, sources=[item, *item.sources], shows=None, earlier=[]))
        if item.visibility != "chat":
            self._witness(item)  # If it becomes a chat memory, it is said to the chat only now.
        item.visibility, item.audience, item.version = visibility, audience, item.version + 1

    def refusal(self, scope):
        """Return the errors, any of which may refuse this scope."""
        user, project, chat = scope.get("user"), scope.get("project"), self.chats.get(scope.get("chat"))
        errors = set()
        if ("chat" in scope and not chat) or (project and project not in self.members):
            errors.add(NotFound)
        if chat:
            if project and project != chat["project"]:
                errors.add(InvalidInput)
            if (user and user not in chat["participants"]) or not (chat["participants"] or chat["strangers"]):
                errors.add(Forbidden)
        elif user and project and project not in self.person(user).projects:
            errors.add(NotFound)
        return tuple(errors)

    def nameable(self, scope, projects):
        """Return those of these projects that exist for the scope's user."""
        if "user" not in scope:
            return projects
        known = {*self.person(scope["user"]).projects, self.chats.get(scope.get("chat"), {}).get("project")}
        return [project for project in projects if project in known]

    def nameable_chats(self, scope, chats):
        """Return those of these chats that exist for the scope's user."""
        if "user" not in scope:
            return chats if "chat" in scope else []
        return [chat for chat in chats if chat in self.person(scope["user"]).chats]

    def project_of(self, scope):
        return self.chats[scope["chat"]]["project"] if "chat" in scope else scope.get("project")

    def readable(self, scope, projects=None, chats=None):
        is_heard = self.hearing(scope, projects, chats)
        return [item for item in self.items if item.is_alive and is_heard(item)]

    def reachable(self, scope):
        """Return all that the room may read, in any project or chat."""
        return self.readable(scope, "*", "*")

    def versions(self, scope, projects=None, chats=None):
        """Return the readable versions of the readable memories."""
        is_heard = self.hearing(scope, projects, chats)
        items = self.readable(scope, projects, chats)
        return [version for item in items for version in (*item.earlier, item) if is_heard(version)]

    def messages(self, scope, session):
        return [
            item
            for item in self.readable(scope)
            if (item.session, item.chat) == (session, scope.get("chat"))
            and (item.chat or item.user == scope.get("user"))
        ]

    def hearing(self, scope, projects=None, chats=None):
        """Return a test of whether the rule lets a memory be said in this scope."""
        searched = {self.project_of(scope), *(self.members if projects == "*" else projects or ())}
        asked = set(self.chats if chats == "*" else chats or ())
        if "chat" in scope:
            stranger = Person(STRANGER, chats=frozenset([scope["chat"]]))
            room = [stranger if id == STRANGER else self.person(id) for id in self.present(scope["chat"])]
        elif "user" in scope:
            room = [self.person(scope["user"])]
        else:
            room = [Person(None, "employee", projects=frozenset(searched))]
        alone = "user" in scope and len(room) == 1

        def is_heard(item):
            at_home = item.visibility == "chat" and item.chat == scope.get("chat")
            is_searched = {"private": alone, "chat": alone or at_home or item.chat in asked}
            # Asking for a chat brings its project along, for that chat's own memories.
            is_brought = (
                item.visibility == "chat"
                and item.chat in asked
                and item.project == self.chats[item.chat]["project"]
            )
            return (
                all(self._may_read(person, item, at_home) for person in room)
                and is_searched.get(item.visibility, True)
                and (at_home or is_brought or item.project is None or item.project in searched)
                and ("agent" not in scope or item.agent in (None, scope["agent"]))
                and all(map(is_heard, item.sources))
            )

        return is_heard

    def admits(self, person, item):
        """Whether the memory's visibility admits this person."""
        is_owner, is_staff = person.id is not None and item.user == person.id, person.role != "client"
        if item.visibility == "chat":
            is_shared = self.chats[item.chat]["history"] == "shared"
            return item.chat in person.chats and (is_shared or person.id in item.witnesses)
        if item.visibility == "shared":
            return (
                is_owner
                or person.id in item.audience.get("users", ())
                or not person.groups.isdisjoint(item.audience.get("groups", ()))
                or (is_staff and item.audience.get("staff", False))
            )
        return {"private": is_owner, "team": is_staff, "public": True}[item.visibility]

    def _may_read(self, person, item, at_home):
        in_project = at_home or item.project is None or item.project in person.projects
        cleared = item.visibility == "private" or item.tags & self.restricted <= person.clearances
        return self.admits(person, item) and in_project and cleared

    def write_refusal(self, scope, visibility, tags, sources, audience=None):
        errors = set(self.refusal(scope))
        if errors:
            return tuple(errors)
        if (visibility == "chat" and "chat" not in scope) or (
            visibility == "private" and "user" not in scope
        ):
            errors.add(InvalidInput)
        if not all(source in self.reachable(scope) for source in sources):
            errors.add(NotFound)
        if "user" in scope:
            person = self.person(scope["user"])
            if person.role == "client" and visibility in ("team", "public"):
                errors.add(Forbidden)
            if visibility != "private" and not tags & self.restricted <= person.clearances:
                errors.add(Forbidden)
        return (*errors, *self.naming_refusal(scope, audience))

    def naming_refusal(self, scope, audience, before=None):
        """Names that the memory's audience had before may stay."""
        named = set((audience or {}).get("users", ())) - set((before or {}).get("users", ()))
        if "user" not in scope or (writer := self.person(scope["user"])).role != "client":
            return () if named <= self.users.keys() else (NotFound,)
        met = {writer.id}.union(*(self.chats[chat]["participants"] for chat in writer.chats))
        return () if named <= met else (Forbidden,)

    def forget_refusal(self, scope, item):
        user = scope.get("user")
        if errors := self.refusal(scope):
            return errors
        is_services_own = item.visibility == "shared" and "chat" not in scope
        if (user or is_services_own) and item.user == user and not item.forgotten:
            return ()
        if item not in self.reachable(scope):
            return (NotFound,)
        role = self.person(user).role if user else "employee"
        if item.visibility == "shared":
            return () if role == "admin" or (item.user is None and role != "client") else (Forbidden,)
        if item.visibility == "chat":
            return () if role == "admin" or item.user is user is None else (Forbidden,)
        return () if role != "client" else (Forbidden,)
