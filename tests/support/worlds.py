"""Random tenants, built in a real store and in the plain model side by side."""

import random
from collections import Counter

import pytest

from reticent import Forbidden, NotFound
from tests.support import postgres
from tests.support.rule import Item, World

# Ids that a pattern, a quote or a change of case would confuse.
USERS = ["ana", "Ana", "%", "o'neil", 'a,"b)', "project:"]
PROJECTS = ["villa", "farm", "_"]
CHATS = ["owners", "staff", "ana", "*"]
GROUPS = ["hr", "ana", "staff"]
AGENTS = ["concierge", "clerk"]
TAGS = ["payroll", "legal", "roof"]
SESSIONS = ["s1", "s2"]


class Builder:
    # A run whose reads meet none of one of these proves nothing about it.
    CASES = ("kept from a newcomer", "shared history", "other chat", "named", "in a group", "revised")

    def __init__(self, store, seed):
        self.store = store
        self.world = World()
        self.links = set()  # (source, target), by id
        self.reviews = []  # pairs of ids
        self.seen = Counter()
        self.random = random.Random(seed)
        self.spelling = random.Random(seed)
        for user in USERS:
            self._put_user(user)
        for project in PROJECTS:
            self._put_project(project)
        for chat in CHATS:
            self._put_chat(chat)
        for group in GROUPS:
            self._put_group(group)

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

    def chats_to_search(self, scope):
        """A value of `chats=` that the scope may give."""
        named = self.world.nameable_chats(scope, sorted(self.some(CHATS, 0.7) - {"*"}))
        return self.random.choice([None, "*", "*", named])

    def audience(self):
        users = self.some(USERS, 0.25) | self.some(["nobody"], 0.05)
        parts = {
            "users": sorted(users),
            "groups": sorted(self.some(GROUPS, 0.3)),
            "staff": bool(self.some([1], 0.3)),
        }
        return {part: value for part, value in parts.items() if value} or self.audience()

    def change(self):
        pick = self.random.choice
        pick(
            [
                lambda: self._put_user(pick(USERS)),
                lambda: self._put_project(pick(PROJECTS)),
                lambda: self._put_chat(pick(CHATS)),
                self._move_member,
                self._toggle_tag,
                lambda: self._put_group(pick(GROUPS)),
                self._move_group_member,
                self.change_chat,
                self.change_chat,
                self.change_chat,
                self.revise,
                self.revise,
                self._forget,
                self._forget,
                self._restore,
            ]
        )()

    def change_chat(self, id=None, change=None):
        """Someone joins, leaves, comes back or is given the past, or the chat's strangers or history are switched."""
        pick, chats = self.random.choice, self.store.chats
        chat = self.world.chats[id := id or pick(CHATS)]
        people = chat["participants"]
        gone = [user for user in USERS if user in self.world.visitors[id] - people]
        change = change or pick(
            ["join", "leave", "leave", "rejoin", "rejoin", "open", "strangers", "history"]
        )
        if change == "leave" and len(people) > 1:
            chats.remove(id, user := pick(sorted(people)))
            people.remove(user)
        elif change == "strangers":
            self.world.set_strangers(id, not chat["strangers"])
            chats.put(id, strangers=chat["strangers"])
        elif change == "history":
            chat["history"] = "shared" if chat["history"] == "from_join" else "from_join"
            chats.put(id, history=chat["history"])
        elif change == "open":
            chats.add(id, user := pick([*sorted(people), pick(USERS)]), history=True)
            people.add(user)
            self.world.open_past(id, user)
        else:
            people.add(user := pick(gone if gone and change == "rejoin" else USERS))
            if self.random.random() < 0.5:
                chats.add(id, user)
            else:
                chats.put(id, participants=sorted(people))
        self.world.note_visitors(id)

    def write(self, scope=None, to_chat=False):
        scope, world = scope or self.scope(), self.world
        is_message = self.random.random() < 0.25
        choices = [
            None,
            None,
            None,
            "private",
            "chat",
            "team",
            "public",
            "public",
            "shared",
            "shared",
            "shared",
        ]
        asked = None if to_chat else self.random.choice(choices + [None] * 20 * is_message)
        visibility = asked or ("chat" if "chat" in scope else "private" if "user" in scope else "team")
        audience = self.audience() if asked == "shared" else None
        tags = self.some(TAGS, 0.05 if is_message else 0.15)
        near = world.items if world.refusal(scope) or self.random.random() < 0.2 else world.reachable(scope)
        sources = self.random.sample(near, min(len(near), self.random.choice([0, 0, 0, 1, 2])))
        text, session = self.new_text(), self.random.choice(SESSIONS) if is_message else None
        writer, ids = self.store.scope(**scope), [source.id for source in sources]
        fields = {"audience": audience} if audience else {"visibility": asked}
        fields["tags"] = list(map(self.typed, sorted(tags)))

        def write():
            if not is_message:
                return writer.remember(text, derived_from=ids, **fields)
            own, common = self.spelling.choice([(fields, {}), ({}, fields)])
            return writer.add_messages(
                [{"content": text, "derived_from": ids, **own}], session=session, **common
            )[0]

        if memory := expect(world.write_refusal(scope, visibility, tags, sources, audience), write):
            place = (scope.get("user"), scope.get("agent"), world.project_of(scope), scope.get("chat"))
            assert (memory.visibility, memory.user, memory.agent, memory.project, memory.chat) == (
                visibility,
                *place,
            )
            world.store(Item(memory.id, text, visibility, *place, session, tags, sources, audience=audience))

    def converse(self):
        """People come and go in one chat while it is written to, which random changes alone seldom bring about.

        Two of them then meet in another chat. Return the scopes of both chats.
        """
        chat, side = self.random.sample(CHATS, 2)
        for change in (None, "leave", "rejoin"):
            self.change_chat(chat, change)
            people = sorted(self.world.chats[chat]["participants"])
            scope = {"chat": chat, **({"user": self.random.choice(people)} if people else {})}
            self.write(scope, to_chat=change == "leave")
        if len(people) > 1:
            self.store.chats.put(side, participants=(pair := self.random.sample(people, 2)), strangers=False)
            self.world.chats[side]["participants"] = set(pair)
            self.world.set_strangers(side, False)
            self.world.note_visitors(side)
        return [scope, {"chat": side}]

    def revise(self):
        """Give a note another audience, and keep its text."""
        world, notes = self.world, [item for item in self.world.items if not item.session and item.is_alive]
        if not notes:
            return
        item = self.random.choice([item for item in notes if item.audience or self.some([1], 0.3)] or notes)
        scope = {"user": item.user} if item.user and self.random.random() < 0.7 else self.scope()
        visibility = self.random.choice(
            ["shared"] * 4 + ["private"] * bool(item.user) + ["chat"] * bool(item.chat)
        )
        audience = self.audience() if visibility == "shared" else None
        if world.refusal(scope) or (visibility, audience) == (item.visibility, item.audience):
            return
        if item not in world.reachable(scope):
            errors = (NotFound,)
        elif not self._may_change(scope, item):
            errors = (Forbidden,)
        elif item.user != scope.get("user") and item.user:
            return  # Staff who narrow another's team memory are left to the example tests.
        else:
            errors = world.naming_refusal(scope, audience, item.audience)
            if "user" in scope and visibility != "private":
                is_cleared = item.tags & world.restricted <= world.person(scope["user"]).clearances
                errors += () if is_cleared else (Forbidden,)
        changes = {"audience": audience} if audience else {"visibility": visibility}
        if expect(errors, lambda: self.store.scope(**scope).revise(item.id, **changes)):
            world.revise(item, visibility, audience)

    def link(self):
        scope = self.scope()
        if self.world.refusal(scope) or not (near := self.world.reachable(scope)):
            return
        source, target = self.random.choice(near), self.random.choice(near)
        writer, may = self.store.scope(**scope), self._may_change(scope, source)
        if expect(() if may else Forbidden, lambda: writer.link(source.id, "depends_on", target.id)):
            self.links.add((source.id, target.id))

    def flag(self):
        """Put any two memories up for review, as if their audiences had parted since."""
        self.reviews.append(pair := sorted(item.id for item in self.random.sample(self.world.items, 2)))
        flag = "INSERT INTO reticent.reviews (tenant, kind, memory_ids) VALUES (%s, 'lookalike', %s::uuid[])"
        postgres.query(self.store.database_url, flag, [self.store.tenant, pair])

    def count_cases(self, scope, readable):
        world, chat = self.world, scope.get("chat")
        room = world.present(chat) if chat else {scope.get("user")}
        for item in world.items:
            is_read, is_missed = item in readable, item.visibility == "chat" and not room <= item.witnesses
            named = set((item.audience or {}).get("users", ()))
            cases = {
                "kept from a newcomer": not is_read and is_missed and item.chat == chat,
                "shared history": is_read and is_missed,
                "other chat": is_read and item.visibility == "chat" and item.chat != chat and len(room) > 1,
                "named": is_read and (room - {item.user}) & named,
                "in a group": is_read
                and item.audience
                and not item.audience.get("staff")
                and room - {item.user} - named,
                "revised": is_read and item.earlier,
            }
            self.seen.update(case for case, is_met in cases.items() if is_met)

    def _may_change(self, scope, item):
        is_staff = "user" not in scope or self.world.person(scope["user"]).role != "client"
        if item.visibility == "shared" and item.user is None:
            return is_staff
        return item.user == scope.get("user") or (is_staff and item.visibility in ("team", "public"))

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

    def _put_group(self, group):
        self.world.groups[group] = self.some(USERS, 0.5)
        self.store.groups.put(group, members=sorted(self.world.groups[group]))

    def _put_chat(self, id):
        chat = self.world.chats[id] = {
            "participants": set(self.random.sample(USERS, self.random.choice([0, 1, 1, 2, 2, 2, 3, 4]))),
            "project": self.random.choice([None, *PROJECTS]),
            "strangers": self.random.random() < 0.2,
            "history": self.random.choice(["from_join", "from_join", "from_join", "shared"]),
        }
        self.store.chats.put(id, **{**chat, "participants": sorted(chat["participants"])})
        self.world.note_visitors(id)

    def _move_member(self):
        project = self.random.choice(PROJECTS)
        self._move(self.store.projects, project, self.world.members[project])

    def _move_group_member(self):
        group = self.random.choice(GROUPS)
        self._move(self.store.groups, group, self.world.groups[group])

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
        near = [] if self.world.refusal(scope) or self.random.random() < 0.3 else self.world.reachable(scope)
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
