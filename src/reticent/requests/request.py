"""What a person asks about their own words, and the words around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from reticent.requests.models import RequestKind
from reticent.requests.sentences import Span


class Turn(NamedTuple):
    """An earlier message of the conversation. `is_own` says that the same person wrote it."""

    id: str
    text: str
    is_own: bool


@dataclass(frozen=True)
class Request:
    """A request with no `text`, `values` or `points_to` names no target, and the person must be asked."""

    kind: RequestKind
    # The topic to forget, confide, share or withdraw, or the text of the note or instruction. It may be empty.
    text: str = ""
    # Literal values to remove, as the message spells them. If there are any, `text` only says what they mean.
    values: tuple[str, ...] = ()
    # What "this" or "that" means. "next" announces a secret, and "conversation" is the whole session.
    points_to: Literal["this", "earlier", "next", "conversation"] | None = None
    # The turns that "earlier" means. It is empty if the person has said nothing that fits.
    turn_ids: tuple[str, ...] = ()
    # Who must not hear a confidence, or who is to hear what is shared, as written: "Sam", "the team".
    names: tuple[str, ...] = ()
    # Values that the same message calls current, or asks to keep.
    kept: tuple[str, ...] = ()
    # It asks to forget at some later time.
    is_deferred: bool = False
    # The English words that name that time: "after Friday", "once we are done".
    when: str = ""
    # The language of the request, and so of the reply.
    language: str = "en"
    # Whom the sentence addresses, as written: "@ben", "Ben".
    addressee: str = ""
    # A language model found it, and not the grammar.
    is_interpreted: bool = False


class Context:
    """One sentence, with the rest of its message and the earlier turns."""

    def __init__(
        self,
        sentences: list[Span],
        place: int,
        earlier: Sequence[Turn],
        says_something: Callable[[str], bool],
    ) -> None:
        self.sentence = sentences[place]
        self.all_previous = sentences[:place]
        self.previous = sentences[max(place - 3, 0) : place]
        self.following = sentences[place + 1 : place + 4]
        self.earlier, self.says_something = earlier, says_something

    def own_turns(self) -> list[Turn]:
        """Return the person's earlier messages that say something, latest first."""
        return [turn for turn in reversed(self.earlier) if turn.is_own and self.says_something(turn.text)]

    def pointing_back(self, request: Request) -> Request:
        return replace(request, points_to="earlier", turn_ids=tuple(turn.id for turn in self.own_turns()[:1]))
