"""Sorts candidates by thread and time, and finds their neighbours and sessions."""

import numpy as np
from numpy.typing import NDArray

from reticent.search.candidates import Candidates, Flag

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

KINDS = CHAT, SHORT_ANSWERS, LONG_ANSWERS, NOTE, CHUNK = (
    "chat",
    "short_answers",
    "long_answers",
    "note",
    "chunk",
)

# A messenger's thread never ends, so a silence of this many microseconds starts a new session.
_SILENCE = 8 * 3600 * 10**6
# An assistant's answers are long if they average more terms than this.
_LONG_ANSWER = 30
# With a smaller share of short answers, a chat is ranked like one between people.
_ASSISTANT_SHARE = 0.25
_BITS = np.arange(len(Flag), dtype=np.int16)[:, None]


class Layout:
    """Every array here, and every signal, is in the order of `order`."""

    def __init__(self, candidates: Candidates) -> None:
        features, totals = candidates.features, candidates.totals
        self.size = size = len(features)
        self.order = order = np.lexsort((features["arrived"], features["said"], features["thread"]))
        self.features = features = features.take(order)
        self.said = features["said"].astype(np.int64)
        self.length = features["length"].astype(np.float32)
        self.flags: Floats = (features["flags"].astype(np.int16) >> _BITS & 1).astype(np.float32)
        self.scope_size = max(totals.size, size) if totals else size
        self.mean_length = max(totals.mean_length if totals else float(self.length.sum()) / size, 1.0)

        thread = features["thread"].astype(np.int64)
        threaded = thread != 0
        follows = (thread[1:] == thread[:-1]) & threaded[1:]
        # Whether the next candidate, and the one after that, are in the same thread.
        self.next: Floats = follows.astype(np.float32)
        self.second: Floats = self.next[1:] * self.next[:-1]

        self.opens = np.ones(size, np.bool_)
        self.opens[1:] = ~follows | (self.said[1:] - self.said[:-1] > _SILENCE)
        self.starts = self.opens.nonzero()[0]
        self.session = self.opens.cumsum() - 1
        if totals:
            # In a large scope, a session's start is only certain at an initial candidate, or just before one.
            is_initial = totals.is_initial[order]
            self.opens[:-1] &= is_initial[:-1] | (is_initial[1:] & follows)
            self.opens[-1] &= is_initial[-1]
        self.kinds = self._kinds(threaded)

    def session_best(self, values: Floats) -> Floats:
        best: Floats = np.maximum.reduceat(values, self.starts).take(self.session)
        return best

    def _kinds(self, threaded: NDArray[np.bool_]) -> Indices:
        """Return each candidate's index in KINDS."""
        kinds = np.where(threaded, KINDS.index(CHAT), KINDS.index(NOTE))
        assistant = self.flags[Flag.ASSISTANT]
        answers = assistant.sum()
        are_long = assistant @ self.length > _LONG_ANSWER * answers
        if are_long or answers > _ASSISTANT_SHARE * (answers + self.flags[Flag.USER].sum()):
            kind = KINDS.index(LONG_ANSWERS if are_long else SHORT_ANSWERS)
            kinds[(self.session_best(assistant) > 0) & threaded] = kind
        kinds[self.flags[Flag.CHUNK] > 0] = KINDS.index(CHUNK)
        return kinds
