"""One request in progress, and the record of what was done about it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from reticent.core.call import Call
from reticent.core.validation import adapter
from reticent.db.database import Json
from reticent.memories.models import Memory
from reticent.requests import summaries
from reticent.requests.models import RequestOutcome, RequestStatus
from reticent.requests.request import Request, Turn

# "Undo that" also has everyday meanings, so it counts only this soon after a request.
_UNDO_MESSAGES = 3
_CONFIRM_WITHIN = timedelta(hours=1)


@dataclass(frozen=True)
class Schedule:
    """When to carry out a request, and with what limits. What to forget is read again from its message."""

    # In ISO 8601.
    at: str
    timezone: str
    credential: str
    # The parts of the scope that the credential is bound to.
    bound: list[str]
    area: str | None
    turn_ids: list[str]


@dataclass(frozen=True)
class Changes:
    """What an undo or a confirmation needs. It is stored, so it holds only ids and numbers."""

    # For `restore`.
    forgotten: list[str] = field(default_factory=list)
    added_notes: list[str] = field(default_factory=list)
    added_entries: list[str] = field(default_factory=list)
    # The memories that profile entries were removed from.
    unprofiled: list[str] = field(default_factory=list)
    # By id, the version before a change of audience.
    versions: dict[str, int] = field(default_factory=dict)
    # Who is to read the outcome's memories once their owner confirms.
    audience: dict[str, Any] | None = None
    schedule: Schedule | None = None


@dataclass(frozen=True)
class Act:
    outcome: RequestOutcome
    changes: Changes = field(default_factory=Changes)
    # The later messages that it applies to: see _under_earlier_requests.
    limits: Literal["reply", "next", "conversation"] | None = None
    language: str = "en"


def load_acts(stored: object) -> list[Act]:
    acts: list[Act] = adapter(list[Act]).validate_python(stored or [])
    return acts


def dump_acts(acts: Sequence[Act]) -> Json:
    # A profile is the person's own words.
    return Json(
        [adapter(Act).dump_python(replace(act, outcome=replace(act.outcome, profile=None))) for act in acts]
    )


def next_due(acts: Sequence[Act]) -> datetime | None:
    times = (datetime.fromisoformat(act.changes.schedule.at) for act in acts if act.changes.schedule)
    return min(times, default=None)


class State(NamedTuple):
    """The result of the SQL function _request_state."""

    now: datetime
    is_on: bool
    last_id: str | None
    last_acts: list[Act]
    last_at: datetime | None
    messages_since: int
    is_elsewhere: bool

    @classmethod
    def read(
        cls,
        call: Call,
        user: str | None,
        session: str,
        message: str | None = None,
        history: Collection[str] | None = None,
    ) -> "State":
        texts = None if history is None else list(history)
        [(now, is_on, id, acts, *rest)] = call.rows(
            "request_state", user=user, session=session, message=message, texts=texts
        )
        return cls(now, is_on, id, load_acts(acts), *rest)

    @property
    def waiting(self) -> list[Act]:
        """The requests that a yes would confirm. It must be the person's next message, in the same session."""
        is_soon = self.last_at and self.now - self.last_at < _CONFIRM_WITHIN
        is_next = is_soon and not (self.messages_since or self.is_elsewhere)
        return [act for act in self.last_acts if is_next and act.outcome.status == "needs_confirmation"]

    def gives_meaning_to(self, request: Request) -> bool:
        if request.kind == "undo":
            # In another session, "that" is whatever was said there.
            return bool(self.last_acts) and self.messages_since <= (
                0 if self.is_elsewhere else _UNDO_MESSAGES
            )
        return request.kind != "confirm" or bool(self.waiting)


@dataclass(frozen=True)
class Asked:
    """A request with its circumstances. `call` has the speaker's own scope, and an open transaction."""

    call: Call
    request: Request
    session: str
    state: State
    # None for a tool's call, and in a conversation that is not stored.
    message: Memory | None = None
    turns: Sequence[Turn] = ()
    may_store: bool = True

    @property
    def message_ids(self) -> list[str]:
        return [self.message.id] if self.message else []

    @property
    def is_from_tool(self) -> bool:
        return self.message is None and self.may_store

    @property
    def own_turn_ids(self) -> list[str]:
        others = {turn.id for turn in self.turns if not turn.is_own}
        return [id for id in self.request.turn_ids if id not in others]

    def result(
        self,
        status: RequestStatus,
        *sentences: str,
        memories: Sequence[str] = (),
        changes: Changes | None = None,
        limits: Literal["reply", "next", "conversation"] | None = None,
        **fields: Any,
    ) -> Act:
        language, message = self.request.language, self.message.id if self.message else None
        summary = " ".join(summaries.translated(sentence, language) for sentence in sentences if sentence)
        outcome = RequestOutcome(self.request.kind, status, summary, list(memories), message, **fields)
        return Act(outcome, changes or Changes(), limits, language)
