"""Storing notes and messages."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from reticent.client.scope.base import Part, checked_session
from reticent.db import memories
from reticent.model.access import Access
from reticent.model.checking import checked, own_arguments
from reticent.model.drafts import Draft, Note, attribute_replies, message_drafts, note_drafts
from reticent.model.fields import Moment, Status, TimeToLive, Visibility
from reticent.model.memory import Memory


class Writing(Part):
    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        visibility: Visibility | None = None,
        tags: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        source: str | None = None,
        confidence: float | None = None,
        valid_from: Moment | None = None,
        valid_until: Moment | None = None,
        expires_at: Moment | None = None,
        derived_from: Sequence[str] | None = None,
        key: str | None = None,
        supersedes: str | Sequence[str] | None = None,
        status: Status | None = None,
        rationale: str | None = None,
        options: Sequence[str] | None = None,
    ) -> Memory:
        """Store a note. If an equal one is already in its place, return that.

        Notes with one `key` succeed each other by `valid_from`. The last three arguments make it a decision.
        """
        note = own_arguments(locals())
        with self._doing("remember", "write") as access:
            return self._write(access, [Note.of(note).draft()], None)[0]

    def remember_many(self, notes: Iterable[str | Mapping[str, Any]]) -> list[Memory]:
        """Store all of these or none: strings, or dicts of `remember`'s arguments."""
        with self._doing("remember", "write") as access:
            return self._write(access, note_drafts(notes), "notes")

    def add_messages(
        self, messages: Iterable[Mapping[str, Any]], *, session: str | None = None
    ) -> list[Memory]:
        """Store all of these or none, in order.

        Each is a dict with `content`, and optionally `role`, `user`, `speaker`, `at`, `ref`, `metadata`,
        `tool_calls`, `tool_call_id`, `derived_from`, and a `session` of its own.
        """
        with self._doing("add_messages", "write") as access:
            is_service, in_chat = self._asker.named("user") is None, self._asker.fields.chat is not None
            drafts = message_drafts(
                messages, checked_session(session), goes_to_team=is_service and not in_chat
            )
            if is_service:
                attribute_replies(drafts, in_chat=in_chat)
            return access.wrote(self._store_messages(drafts, "messages"))

    def set_session_ttl(self, session: str | None, ttl: timedelta | float | None) -> int:
        """Let a session expire once it has had no message for this long, or this many seconds.

        The count starts now, so nothing goes at once. None takes the limit away. Returns how many memories it has.
        """
        with self._doing("set_session_ttl", "write"):
            seconds = checked(TimeToLive | None, ttl, "ttl")
            return memories.set_session_ttl(
                self._runtime.database, self._asker, checked_session(session), seconds
            )

    def _write(self, access: Access, drafts: list[Draft], batch_name: str | None) -> list[Memory]:
        database, asker = self._runtime.database, self._asker
        return access.wrote(
            self._embedding_after(
                lambda pipeline: self._write_redacted(
                    drafts, lambda ready: memories.write(database, asker, ready, batch_name, pipeline.start)
                )
            )
        )
