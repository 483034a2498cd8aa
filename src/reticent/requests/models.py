"""The circumstances of a request, and what was done about it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from reticent.core.call import Call
from reticent.errors import ReticentError
from reticent.memories.models import Memory
from reticent.profiles.models import Profile

RequestKind = Literal[
    "forget", "confide", "remember", "instruct", "withdraw", "undo", "show_profile", "share", "confirm"
]
RequestStatus = Literal["done", "scheduled", "nothing", "unclear", "needs_confirmation", "refused"]


@dataclass(frozen=True)
class RequestOutcome:
    """`summary` is for the person who asked, and has none of their words. Only with `done` has anything changed."""

    kind: RequestKind
    status: RequestStatus
    summary: str
    # The ids of the memories that it forgot, limited, stored or brought back.
    memories: list[str] = field(default_factory=list)
    # The message that asked, if it is stored.
    message: str | None = None
    # After forgetting, the id that `restore` takes.
    restore_id: str | None = None
    profile: Profile | None = None
    # An earlier delivery of the same message did this, or an earlier request took a value that was said again.
    is_repeat: bool = False


class AddedMessages(list[Memory]):
    """The stored messages. `requests` lists what was done about the requests in them."""

    def __init__(self, memories: Iterable[Memory] = (), requests: Iterable[RequestOutcome] = ()) -> None:
        super().__init__(memories)
        self.requests = list(requests)


@dataclass(frozen=True)
class Circumstances:
    """What an interface knows about a message beyond its text."""

    # If given, only turns with these texts can be meant.
    visible_texts: Collection[str] | None = None
    # The message that it replies to.
    quoted_id: str | None = None
    # If given, other kinds of request are not meant for the assistant.
    kinds: Collection[RequestKind] | None = None
    # If several conversations share the session, this one's earlier texts. A yes or an undo follows only one of those.
    history: Collection[str] | None = None


@dataclass
class Followed:
    """What one call did. `memories` are the messages that it stored, and `values` what it removed from memory."""

    memories: list[Memory] = field(default_factory=list)
    outcomes: list[RequestOutcome] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    # False if memory failed. The request is then not stored later either, since it may hold a secret.
    may_store: bool = True
    # Each act's call and outcome, which are logged when all is done.
    unlogged: list[tuple[Call, RequestOutcome]] = field(default_factory=list)

    @property
    def question_id(self) -> str | None:
        return next((m.id for m in reversed(self.memories) if m.role == "user" and m.version), None)

    @contextmanager
    def reported_on_failure(self) -> Iterator[None]:
        """What was done stays done if no answer follows, so the error says so."""
        try:
            yield
        except ReticentError as error:
            if done := [outcome.summary for outcome in self.outcomes if outcome.status == "done"]:
                error.args = (f"{error} The request in the message was carried out: {' '.join(done)}",)
            raise
