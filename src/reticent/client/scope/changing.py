"""Changing a memory that exists. Each of these reaches it in any project that the room may read."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from reticent.client.scope.base import Part, checked_memory_id
from reticent.db import memories
from reticent.model.access import Access
from reticent.model.checking import checked, own_arguments
from reticent.model.drafts import Revision
from reticent.model.fields import Amount, Moment, Stars, Status, Visibility
from reticent.model.memory import ForgetReport, Memory


class Changing(Part):
    def revise(
        self,
        id: str,
        text: str | None = None,
        *,
        valid_from: Moment | None = None,
        visibility: Visibility | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        status: Status | None = None,
        rationale: str | None = None,
        options: Sequence[str] | None = None,
        detach: bool = False,
        expected_version: int | None = None,
    ) -> Memory:
        """Make a new version, true from now or from `valid_from`. What is left out stays as it is.

        If the memory is not at `expected_version`, that is a Conflict. `detach` frees a derived memory from its
        sources, so that it may be read where they may not.
        """
        given = {name: value for name, value in own_arguments(locals()).items() if name != "id"}
        with self._doing("detach" if detach else "revise", "write") as access:
            [changes] = self._redacted([Revision.of(given).changes()])
            return self._change(access, "revise", id, changes=changes)

    def revert(self, id: str, *, version: int | None = None) -> Memory:
        """Undo the last revision, or go back to this version. It comes back whole, as a new one."""
        with self._doing("revert", "write") as access:
            return self._change(access, "revert", id, version=checked(Amount | None, version, "version"))

    def rate(self, id: str, stars: float) -> Memory:
        """Say how useful a memory was, from 1 to 5, which moves its confidence."""
        with self._doing("rate", "write") as access:
            self._asker.credential.require("read")
            stars = checked(Stars, stars, "stars")
            return memories.rate(self._runtime.database, self._asker, access, checked_memory_id(id), stars)

    def forget(self, id: str) -> ForgetReport:
        """Hide a memory, the notes and summaries derived from it, and the answers that replied to it or show it.

        Returns what went with it. It can be restored for 30 days.
        """
        with self._doing("forget", "write") as access:
            access.memory_ids = [checked_memory_id(id)]
            return memories.forget(self._runtime.database, self._asker, checked_memory_id(id))

    def restore(self, id: str) -> None:
        """Undo `forget`, or bring back an expired memory within its grace."""
        with self._doing("restore", "write") as access:
            access.memory_ids = [checked_memory_id(id)]
            memories.set_forgotten(self._runtime.database, self._asker, checked_memory_id(id), False)
        self._runtime.catch_up(self._asker.tenant)

    def _change(self, access: Access, how: Literal["revise", "revert"], id: str, **details: object) -> Memory:
        # The answer holds what the caller left out, so it is a reading too.
        self._asker.credential.require("read")
        access.memory_ids = [id := checked_memory_id(id)]
        database, asker = self._runtime.database, self._asker
        return self._embedding_after(lambda _: memories.change(database, asker, how, id, **details))[0]
