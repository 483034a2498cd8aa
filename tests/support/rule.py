"""The access rule, stated again in plain Python, one person at a time. It shares nothing with the SQL."""

from dataclasses import dataclass, field

from reticent import Forbidden, InvalidInput, NotFound


@dataclass
class Person:
    id: str | None
    role: str = "client"
    clearances: frozenset = frozenset()
    projects: frozenset = frozenset()
    chats: frozenset = frozenset()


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

    @property
    def is_alive(self):
        needed = self.sources if self.shows is None else self.shows
        return not self.forgotten and all(source.is_alive for source in needed)


@dataclass
class World:
    users: dict = field(default_factory=dict)  # id: (role, clearances)
    members: dict = field(default_factory=dict)  # project: users
    chats: dict = field(default_factory=dict)  # id: {participants, project, strangers}
    restricted: set = field(default_factory=set)
    items: list = field(default_factory=list)

    def person(self, id):
        role, clearances = self.users.get(id, ("client", ()))
        projects = {project for project, members in self.members.items() if id in members or role == "admin"}
        chats = {name for name, chat in self.chats.items() if id in chat["participants"]}
        return Person(id, role, frozenset(clearances), frozenset(projects), frozenset(chats))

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

    def project_of(self, scope):
        return self.chats[scope["chat"]]["project"] if "chat" in scope else scope.get("project")

    def readable(self, scope, projects=None):
        searched = {self.project_of(scope), *(self.members if projects == "*" else projects or ())}
        if "chat" in scope:
            chat = self.chats[scope["chat"]]
            room = [self.person(id) for id in chat["participants"]]
            room += [Person(None, chats=frozenset([scope["chat"]]))] * chat["strangers"]
        elif "user" in scope:
            room = [self.person(scope["user"])]
        else:
            room = [Person(None, "employee", projects=frozenset(searched))]
        alone = "user" in scope and len(room) == 1

        def heard(item):
            at_home = item.visibility == "chat" and item.chat == scope.get("chat")
            return (
                all(self._may_read(person, item, at_home) for person in room)
                and (alone or at_home or item.visibility in ("team", "public"))
                and (at_home or item.project is None or item.project in searched)
                and ("agent" not in scope or item.agent in (None, scope["agent"]))
                and all(heard(source) for source in item.sources)
            )

        return [item for item in self.items if item.is_alive and heard(item)]

    def _may_read(self, person, item, at_home):
        admitted = {
            "chat": item.chat in person.chats,
            "private": person.id is not None and item.user == person.id,
            "team": person.role != "client",
            "public": True,
        }[item.visibility]
        in_project = at_home or item.project is None or item.project in person.projects
        cleared = item.visibility == "private" or item.tags & self.restricted <= person.clearances
        return admitted and in_project and cleared

    def write_refusal(self, scope, visibility, tags, sources):
        errors = set(self.refusal(scope))
        if errors:
            return tuple(errors)
        if (visibility == "chat" and "chat" not in scope) or (
            visibility == "private" and "user" not in scope
        ):
            errors.add(InvalidInput)
        if not all(source in self.readable(scope, "*") for source in sources):
            errors.add(NotFound)
        if "user" in scope:
            person = self.person(scope["user"])
            if person.role == "client" and visibility in ("team", "public"):
                errors.add(Forbidden)
            if visibility != "private" and not tags & self.restricted <= person.clearances:
                errors.add(Forbidden)
        return tuple(errors)

    def forget_refusal(self, scope, item):
        user = scope.get("user")
        if errors := self.refusal(scope):
            return errors
        if user and item.user == user and not item.forgotten:
            return ()
        if item not in self.readable(scope, "*"):
            return (NotFound,)
        role = self.person(user).role if user else "employee"
        if item.visibility == "chat":
            return () if role == "admin" or item.user is user is None else (Forbidden,)
        return () if role != "client" else (Forbidden,)
