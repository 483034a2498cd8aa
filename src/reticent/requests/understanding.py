"""Recognises what a person asks about their own words, and what the request is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Kind = Literal[
    "forget", "confide", "remember", "instruct", "withdraw", "undo", "show_profile", "share", "confirm"
]
Embed = Callable[[Sequence[str]], NDArray[np.float32]]


class Turn(NamedTuple):
    """An earlier message of the conversation. `is_own` says that the same person wrote it."""

    id: str
    text: str
    is_own: bool


@dataclass(frozen=True)
class Request:
    """A request with no `text`, `values` or `points_to` names no target, and the person must be asked."""

    kind: Kind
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


def may_hold_request(text: str) -> bool:
    """A cheap test that rejects most messages. Call it before reading the earlier turns."""
    return False


def understand(text: str, earlier: Sequence[Turn] = (), embed: Embed | None = None) -> list[Request]:
    """Return the message's requests, in order. `earlier` ends with the latest turn; six are enough.

    `embed` must be the default embedder's `texts`, or None. A "confirm" is any plain yes, and an "undo" any
    plain undo: they mean something only if a request is waiting, or was just carried out.
    """
    return []
