"""Reading and changing users, agents, projects, groups, chats and tags."""

from dataclasses import dataclass
from typing import Any, TypeVar

from reticent.access import permissions
from reticent.access.compliance_entries import entries_for_change
from reticent.access.models import RETENTION, Agent, Chat, Group, Project, Tag, User, members_of
from reticent.core.compliance_log import log_compliance_event, log_compliance_events
from reticent.core.credentials import Credential
from reticent.core.tags import tag_key, tag_keys
from reticent.db.database import Connection, Database, Row, run
from reticent.errors import Conflict, InvalidInput, NotFound

R = TypeVar("R", User, Agent, Project, Group, Chat, Tag)
WithMembers = TypeVar("WithMembers", Project, Group, Chat)


@dataclass(frozen=True)
class Directory:
    """Reads and changes these records within one transaction, as far as the credential may."""

    connection: Connection
    credential: Credential

    def user_named(self, name: str) -> str:
        return str(self._run("user_named", name=name)[0][0])

    def get(self, kind: type[R], id: str) -> R:
        if (record := self.find(kind, id)) is None or not permissions.may_see(self.credential, record):
            raise NotFound(f"There is no {noun_of(kind)} {id!r}. Create it first.")
        return record

    def find(self, kind: type[R], id: str) -> R | None:
        rows = self._run(f"{noun_of(kind)}s", id=self._resolve_id(kind, id))
        return next((kind(*row) for row in rows), None)

    def list_all(self, kind: type[R]) -> list[R]:
        records = (kind(*row) for row in self._run(f"{noun_of(kind)}s", id=None))
        return [record for record in records if permissions.may_see(self.credential, record)]

    def put(self, kind: type[R], id: str, fields: dict[str, Any]) -> R:
        """Create the record if it is missing, and set the fields given."""
        noun = noun_of(kind)
        # Tags, aliases and retention affect every memory, so changing them waits for all writes that are under way.
        self._run("lock_tenant", alone=kind is Tag or not fields.keys().isdisjoint(("aliases", *RETENTION)))
        id = self._resolve_id(kind, id)
        before = self.find(kind, id)
        if kind is Chat and before is None and "project" in self.credential.bound:
            fields = {"project": self.credential.bound["project"], **fields}
        permissions.check_change(self.credential, kind, id, before, fields)
        if fields.get("project") is not None:
            self.get(Project, fields["project"])
        if fields.get("timezone") is not None:
            self._run("check_timezone", name=fields["timezone"])
        if not self._run(f"create_{noun}", id=id):
            # It exists. Lock its row and read it again, so that concurrent changes are logged in the order applied.
            self._run(f"put_{noun}", id=id, fields={})
            before = self.find(kind, id)
        if kind is Tag:
            self._restrict(id, fields.get("restricted"), fields.get("areas"))
        columns = {f"{name}_id" if name == "project" else name: value for name, value in fields.items()}
        self._run(f"put_{noun}", id=id, fields=columns)
        if (people := fields.get("members", fields.get("participants"))) is not None:
            self._run("create_missing_users", users=people)
            staying = {user for (user,) in self._run("users_named", names=people)}
            leaving = set(members_of(before) if before else ()) - staying
            self._run(f"change_{noun}_members", id=id, joining=list(staying), leaving=list(leaving))
        if "strangers" in fields:
            self._run("set_strangers", id=id, strangers=fields["strangers"])
        if "aliases" in fields:
            self._set_aliases(id, fields["aliases"])
        after = kind(*self._run(f"{noun}s", id=id)[0])
        self._attest_changes(before, after)
        if any(getattr(before, name, None) != getattr(after, name, None) for name in RETENTION):
            self._apply_retention(noun, id, fields.get("confirm", False))
        return after

    def add_member(self, kind: type[WithMembers], id: str, user: str) -> WithMembers:
        before = self._lock(kind, id)
        self._run("create_missing_users", users=[user])
        self._run(f"change_{noun_of(kind)}_members", id=id, joining=[self.user_named(user)], leaving=[])
        self._attest_changes(before, after := self.get(kind, id))
        return after

    def remove_member(self, kind: type[WithMembers], id: str, user: str) -> WithMembers:
        before = self._lock(kind, id)
        self._refuse_misspelling(user, before)
        self._run(f"change_{noun_of(kind)}_members", id=id, joining=[], leaving=[self.user_named(user)])
        self._attest_changes(before, after := self.get(kind, id))
        return after

    def add_participant(self, id: str, user: str, history: bool) -> Chat:
        chat, user = self.add_member(Chat, id, user), self.user_named(user)
        if history and self._run("open_history", id=id, user=user):
            people = {"subject": ("chat", id), "object": ("user", user)}
            log_compliance_event(self.connection, self.credential, "participant.history", **people)
        return chat

    def add_alias(self, id: str, alias: str) -> User:
        self._run("lock_tenant", alone=True)
        user = self.find(User, id)
        return self.put(User, id, {"aliases": [*(user.aliases if user else ()), alias]})

    def remove_alias(self, id: str, alias: str) -> User:
        self._run("lock_tenant", alone=True)
        return self.put(
            User, id, {"aliases": [other for other in self.get(User, id).aliases if other != alias]}
        )

    def add_clearance(self, id: str, tag: str) -> User:
        # An empty `put` creates the user if need be, and locks the row.
        clearances = self.put(User, id, {}).clearances
        if tag_key(tag) not in tag_keys(clearances):
            clearances = [*clearances, tag]
        return self.put(User, id, {"clearances": clearances})

    def remove_clearance(self, id: str, tag: str) -> User:
        clearances = [other for other in self._lock(User, id).clearances if tag_key(other) != tag_key(tag)]
        return self.put(User, id, {"clearances": clearances})

    def merge_users(self, leaving: str, staying: str) -> Row:
        self._run("lock_tenant", alone=True)
        leaving, staying = self.get(User, leaving).id, self.get(User, staying).id
        if leaving == staying:
            raise InvalidInput(f"Both of those name the user {staying!r}, so there is nothing to merge.")
        log_compliance_event(
            self.connection,
            self.credential,
            "user.merge",
            subject=("user", leaving),
            object=("user", staying),
        )
        return self._run("merge_users", leaving=leaving, staying=staying)[0]

    def move_memories(self, origin: str, destination: str, ids: list[str] | None) -> Row:
        self._run("lock_tenant", alone=True)
        if self.get(Project, origin) == self.get(Project, destination):
            raise InvalidInput("The two projects are the same. Name another to move to.")
        moved = self._run("move_memories", origin=origin, destination=destination, ids=ids)[0]
        places = {"subject": ("project", origin), "object": ("project", destination)}
        log_compliance_event(
            self.connection, self.credential, "project.move", **places, details={"memories": len(moved[0])}
        )
        return moved

    def _lock(self, kind: type[R], id: str) -> R:
        """Return an existing record that the credential may change, and lock its row."""
        self.get(kind, id)
        return self.put(kind, id, {})

    def _refuse_misspelling(self, user: str, record: Project | Group | Chat) -> None:
        """Removing "Ben" would otherwise succeed silently, while "ben" kept his access."""
        for member in members_of(record):
            if member.strip().casefold() == user.strip().casefold() and self.find(User, user) is None:
                raise NotFound(f"There is no user {user!r}, so no one was removed. Did you mean {member!r}?")

    def _resolve_id(self, kind: type, name: str) -> str:
        """A user may be named by an alias, and a tag by another spelling."""
        if kind is Tag:
            return str(self._run("tag_named", name=name)[0][0])
        return self.user_named(name) if kind is User else name

    def _attest_changes(self, before: R | None, after: R) -> None:
        log_compliance_events(self.connection, self.credential, list(entries_for_change(before, after)))

    def _restrict(self, tag: str, restricted: bool | None, areas: list[str] | None) -> None:
        if areas is not None and restricted is False:
            raise InvalidInput("Only a restricted tag can be limited to areas. Leave out one of the two.")
        if restricted is not None or areas is not None:
            self._run("restrict_tag", id=tag, restricted=restricted is not False)

    def try_retention(self, kind: type[R], id: str, fields: dict[str, Any]) -> dict[str, int]:
        """Set retention fields, and count by kind what expires at once. Nothing is logged, so it is for a dry run."""
        self._run("lock_tenant", alone=True)
        permissions.check_change(self.credential, kind, id, self.get(kind, id), fields)
        self._run(
            f"put_{noun_of(kind)}", id=id, fields={name: fields[name] for name in RETENTION if name in fields}
        )
        return self._expire(noun_of(kind), id)

    def _expire(self, noun: str, id: str) -> dict[str, int]:
        return self._run("apply_retention", **{"agent": None, "project": None, noun: id})[0][0] or {}

    def _apply_retention(self, noun: str, id: str, confirmed: bool) -> None:
        expiring = self._expire(noun, id)
        if expiring and not confirmed:
            listed = ", ".join(
                f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in sorted(expiring.items())
            )
            raise Conflict(
                f"This would expire {listed} at once, so nothing was changed. To go ahead, confirm the change."
            )

    def _set_aliases(self, id: str, aliases: list[str]) -> None:
        aliases = [alias for alias in aliases if alias != id]
        for (taken,) in self._run("taken_alias", id=id, aliases=aliases):
            raise Conflict(
                f"{taken!r} already names another user. If they are one person, merge the two users."
            )
        self._run("set_aliases", id=id, aliases=aliases)

    def _run(self, query: str, **arguments: object) -> list[Row]:
        return run(self.connection, query, tenant=self.credential.tenant, **arguments)


def user_named(database: Database, tenant: str, name: str) -> str:
    return str(database.value("user_named", tenant=tenant, name=name))


def noun_of(kind: type) -> str:
    return kind.__name__.lower()
