"""Random tenants in which people also get answers, import files, are erased, and send things again."""

import io
from contextlib import suppress
from functools import partial

from reticent import Conflict, Forbidden, InvalidInput, NotFound
from tests.support import postgres
from tests.support.rule import STRANGER, Item
from tests.support.worlds import USERS, Builder, expect


class LifecycleBuilder(Builder):
    # A run that meets none of one of these proves nothing about it.
    CASES = ("answer went", "answer stayed", "replay of forgotten", "replay of erased", "replay after purge")

    def __init__(self, store, seed, clock):
        super().__init__(store, seed)
        self.clock = clock
        self._sent = []  # (the call, the items that it stored)
        self._erased = set()
        self._purged = set()

    def new_text(self):
        return f"{self._code()} shared"

    def add(self):
        self.random.choice([self.write, self.write, self._say, self._import, self._answer, self._answer])()

    def disturb(self, step):
        if step % 25 == 0:
            self._erase()
        elif step % 30 == 0:
            self._purge()
        else:
            changes = [
                self._move_member,
                self.change_chat,
                self._move_group_member,
                self._restore,
                self._omit_user,
            ]
            self.random.choice([*changes, self._forget, self._forget_own, self._forget_own, self.replay])()

    def replay(self):
        """The model does not change: a repeat stores nothing, whatever became of the first."""
        removed = [
            one for one in self._sent if any(item.forgotten or item.id in self._erased for item in one[1])
        ]
        call, items = self.random.choice(removed if removed and self.random.random() < 0.8 else self._sent)
        with suppress(Conflict, Forbidden, NotFound):
            call()
        for item in items:
            self.seen["replay of forgotten"] += item.forgotten
            self.seen["replay of erased"] += item.id in self._erased
            self.seen["replay after purge"] += item.id in self._purged

    def check_what_is_stored(self):
        self._purge()
        stored = postgres.query(
            self.clock.url, "SELECT id::text FROM reticent.memories WHERE tenant = %s", [self.store.tenant]
        )
        assert sorted(id for (id,) in stored) == sorted(item.id for item in self.world.items)

    def _code(self):
        return str(self.random.randrange(10**6, 10**7))

    def _personal_scope(self):
        while (
            "user" not in (scope := self.scope()) or scope["user"] not in USERS or self.world.refusal(scope)
        ):
            pass
        return scope

    def _add(self, scope, memory, sources=(), **more):
        visibility = "chat" if "chat" in scope else "private"
        place = (scope["user"], scope.get("agent"), self.world.project_of(scope), scope.get("chat"))
        item = Item(memory.id, memory.text, visibility, *place, memory.session, set(), list(sources), **more)
        self.world.store(item)
        return item

    def _say(self):
        scope = self._personal_scope()
        message = {"content": self.new_text(), "ref": self._code(), "at": self.clock.now()}
        call = partial(self.store.scope(**scope).add_messages, [message], session="s1")
        self._sent.append((call, [self._add(scope, call()[0])]))

    def _import(self):
        scope = {"user": self.random.choice(USERS)}
        rows, writer = [self.new_text(), self.new_text()], self.store.scope(**scope)

        def call():
            writer.import_file(io.BytesIO("\n".join(["text", *rows]).encode()), name="notes.csv")

        call()
        stored = [memory for memory in writer.memories() if memory.text in rows]
        self._sent.append((call, [self._add(scope, memory) for memory in stored]))

    def _answer(self):
        scope = self._personal_scope()
        near = [item for item in self.world.reachable(scope) if item.shows is None]
        sources = self.random.sample(near, min(len(near), 3))
        shows = [source for source in sources if self.random.random() < 0.35]
        codes = "".join(f" Your code is {source.text.split()[0]}." for source in shows)
        reply = {
            "role": "assistant",
            "content": f"Simmer the lentils until they are soft, then add salt.{codes}",
            "derived_from": [source.id for source in sources],
        }
        [memory] = self.store.scope(**scope).add_messages([reply], session=f"answer-{self._code()}")
        self._add(scope, memory, sources, shows=shows)

    def _forget_own(self):
        sent = [item for _, items in self._sent for item in items]
        sources = [source for item in self.world.items if item.shows is not None for source in item.sources]
        choices = [
            item
            for item in self.random.choice([sent, sources])
            if item.user and item.is_alive and item in self.world.items
        ]
        if not choices:
            return
        item = self.random.choice(choices)
        answers = [
            one for one in self.world.items if one.shows is not None and one.is_alive and item in one.sources
        ]
        self.store.scope(user=item.user).forget(item.id)
        item.forgotten = True
        self.seen.update("answer stayed" if answer.is_alive else "answer went" for answer in answers)

    def _omit_user(self):
        expect(InvalidInput, lambda: self.store.scope(user=None).remember(self.new_text()))

    def _erase(self):
        user = self.random.choice([item.user for _, items in self._sent for item in items])
        self.store.privacy.erase(user=user, immediately=True)

        def is_taken(item):
            # An answer that has outlived a source is not derived from it any more.
            return item.id not in self._purged and (item.user == user or any(map(is_taken, item.sources)))

        self._erased |= {item.id for item in self.world.items if is_taken(item)}
        self.world.items = [item for item in self.world.items if item.id not in self._erased]
        # They come back with the roles that they had, but as a newcomer whom no audience names.
        for item in self.world.items:
            if item.chat and user in self.world.chats[item.chat]["participants"]:
                # They may still be listening, so the chat's unknown participant takes their place.
                others = item.witnesses if self.world.chats[item.chat]["strangers"] else {STRANGER}
                is_heard = user in item.witnesses and STRANGER in others
                item.is_heard_for_erased_user |= is_heard and STRANGER not in item.witnesses
                item.witnesses = item.witnesses - {STRANGER} | ({STRANGER} if is_heard else set())
            item.witnesses = item.witnesses - {user}
            if item.audience:
                item.audience["users"] = [named for named in item.audience.get("users", ()) if named != user]
        role, clearances = self.world.users[user]
        self.store.users.put(user, role=role, clearances=sorted(clearances))
        for project, members in self.world.members.items():
            self.store.projects.put(project, members=sorted(members))
        for group, members in self.world.groups.items():
            self.store.groups.put(group, members=sorted(members))
        for id, chat in self.world.chats.items():
            self.store.chats.put(id, **{**chat, "participants": sorted(chat["participants"])})

    def _purge(self):
        self.clock.advance(days=31)
        self.store.jobs.run("expire")
        self._purged |= {item.id for item in self.world.items if not item.is_alive}
        self.world.items = [item for item in self.world.items if item.is_alive]
