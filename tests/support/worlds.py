"""Random tenants, built in a real store and in the plain model side by side."""

import random

import pytest

from reticent import Forbidden
from tests.support import postgres
from tests.support.rule import Item, World

# Ids that a pattern, a quote or a change of case would confuse.
USERS = ["ana", "Ana", "%", "o'neil", 'a,"b)', "project:"]
PROJECTS = ["villa", "farm", "_"]
CHATS = ["owners", "staff", "ana", "*"]
AGENTS = ["concierge", "clerk"]
TAGS = ["payroll", "legal", "roof"]
SESSIONS = ["s1", "s2"]


class Builder:
    def __init__(self, store, seed):
        self.store = store
        self.world = World()
        self.links = set()  # (source, target), by id
        self.reviews = []  # pairs of ids
        self.random = random.Random(seed)
        self.spelling = random.Random(seed)
        for user in USERS:
            self._put_user(user)
        for project in PROJECTS:
            self._put_project(project)
        for chat in CHATS:
            self._put_chat(chat)

    def some(self, choices, share=0.5):
        return {choice for choice in choices if self.random.random() < share}

    def typed(self, tag):
        """A tag as someone may type it."""
        return self.spelling.choice([tag, tag, tag.title(), f"#{tag}", f" {tag.upper()} "])

    def new_text(self):
        return f"word{len(self.world.items)} shared"

    def scope(self):
        pick, scope = self.random.choice, {}
        if self.random.random() < 0.45:
            scope["chat"] = pick(CHATS)
        present = sorted(self.world.chats[scope["chat"]]["participants"]) if scope else USERS
        if self.random.random() < 0.8:
            scope["user"] = pick(present if present and self.random.random() < 0.9 else USERS)
        if self.random.random() < (0.05 if "chat" in scope else 0.5):
            scope["project"] = pick(PROJECTS)
        if self.random.random() < 0.25:
            scope["agent"] = pick(AGENTS)
        if self.random.random() < 0.03:
            scope[pick(["user", "chat", "project"])] = "unknown"
        return scope

    def change(self):
        pick = self.random.choice
        pick(
            [
                lambda: self._put_user(pick(USERS)),
                lambda: self._put_project(pick(PROJECTS)),
                lambda: self._put_chat(pick(CHATS)),
                self._move_member,
                self._move_participant,
                self._toggle_tag,
                self._forget,
                self._forget,
                self._restore,
            ]
        )()

    def write(self):
        scope, world = self.scope(), self.world
        is_message = self.random.random() < 0.25
        asked = (
            None
            if is_message
            else self.random.choice([None, None, "private", "chat", "team", "public", "public"])
        )
        visibility = asked or ("chat" if "chat" in scope else "private" if "user" in scope else "team")
        tags = set() if is_message else self.some(TAGS, 0.15)
        near = (
            world.items if world.refusal(scope) or self.random.random() < 0.2 else world.readable(scope, "*")
        )
        sources = self.random.sample(near, min(len(near), self.random.choice([0, 0, 0, 1, 2])))
        text, session = self.new_text(), self.random.choice(SESSIONS) if is_message else None
        writer, ids = self.store.scope(**scope), [source.id for source in sources]

        def write():
            if is_message:
                return writer.add_messages([{"content": text, "derived_from": ids}], session=session)[0]
            return writer.remember(
                text, visibility=asked, tags=list(map(self.typed, sorted(tags))), derived_from=ids
            )

        if memory := expect(world.write_refusal(scope, visibility, tags, sources), write):
            place = (scope.get("user"), scope.get("agent"), world.project_of(scope), scope.get("chat"))
            assert (memory.visibility, memory.user, memory.agent, memory.project, memory.chat) == (
                visibility,
                *place,
            )
            world.items.append(Item(memory.id, text, visibility, *place, session, tags, sources))

    def link(self):
        scope = self.scope()
        if self.world.refusal(scope) or not (near := self.world.readable(scope, "*")):
            return
        source, target = self.random.choice(near), self.random.choice(near)
        is_staff = "user" not in scope or self.world.person(scope["user"]).role != "client"
        may = source.user == scope.get("user") or (is_staff and source.visibility in ("team", "public"))
        writer = self.store.scope(**scope)
        if expect(() if may else Forbidden, lambda: writer.link(source.id, "depends_on", target.id)):
            self.links.add((source.id, target.id))

    def flag(self):
        """Put any two memories up for review, as if their audiences had parted since."""
        self.reviews.append(pair := sorted(item.id for item in self.random.sample(self.world.items, 2)))
        flag = "INSERT INTO reticent.reviews (tenant, kind, memory_ids) VALUES (%s, 'lookalike', %s::uuid[])"
        postgres.query(self.store.database_url, flag, [self.store.tenant, pair])

    def _put_user(self, user):
        role, clearances = (
            self.random.choice(["client", "employee", "employee", "admin"]),
            self.some(TAGS, 0.6),
        )
        self.store.users.put(user, role=role, clearances=list(map(self.typed, sorted(clearances))))
        self.world.users[user] = (role, clearances)

    def _put_project(self, project):
        self.world.members[project] = self.some(USERS, 0.7)
        self.store.projects.put(project, members=sorted(self.world.members[project]))

    def _put_chat(self, id):
        chat = self.world.chats[id] = {
            "participants": set(self.random.sample(USERS, self.random.choice([0, 1, 1, 2, 2, 2, 3, 4]))),
            "project": self.random.choice([None, *PROJECTS]),
            "strangers": self.random.random() < 0.2,
        }
        self.store.chats.put(id, **{**chat, "participants": sorted(chat["participants"])})

    def _move_member(self):
        project = self.random.choice(PROJECTS)
        self._move(self.store.projects, project, self.world.members[project])

    def _move_participant(self):
        chat = self.random.choice(CHATS)
        self._move(self.store.chats, chat, self.world.chats[chat]["participants"])

    def _move(self, records, id, people):
        user = self.random.choice(USERS)
        (records.remove if user in people else records.add)(id, user)
        people ^= {user}

    def _toggle_tag(self):
        tag = self.random.choice(TAGS)
        self.world.restricted ^= {tag}
        self.store.tags.put(self.typed(tag), restricted=tag in self.world.restricted)

    def _forget(self):
        scope = self.scope()
        near = (
            [] if self.world.refusal(scope) or self.random.random() < 0.3 else self.world.readable(scope, "*")
        )
        item = self.random.choice(near or self.world.items)
        errors = self.world.forget_refusal(scope, item)
        expect(errors, lambda: self.store.scope(**scope).forget(item.id))
        item.forgotten |= not errors

    def _restore(self):
        for item in [item for item in self.world.items if item.forgotten and item.user][:1]:
            self.store.scope(user=item.user).restore(item.id)
            item.forgotten = False


def expect(errors, call):
    if not errors:
        return call()
    with pytest.raises(errors):
        call()
    return None
