"""Sorts candidates by thread and time, and finds their neighbours and sessions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.search.candidates import Candidates, Flag

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

KINDS = CHAT, SHORT_ANSWERS, LONG_ANSWERS, NOTE, CHUNK, BURSTS = (
    "chat",
    "short_answers",
    "long_answers",
    "note",
    "chunk",
    "bursts",
)

# A messenger's thread never ends, so a silence of this many microseconds starts a new session.
_SILENCE = 8 * 3600 * 10**6
# An assistant's answers are long if they average more terms than this.
_LONG_ANSWER = 30
# With a smaller share of short answers, a chat is ranked like one between people.
_ASSISTANT_SHARE = 0.25
# People write in bursts if this many of their messages average fewer terms than this, and seldom follow a pause.
_BURSTS, _BURST_TERMS, _BURST_PAUSES = 40, 6, 0.3
_PAUSE = 30 * 60 * 10**6
# A passage reaches this many messages each way. A message's weight in it falls by 1/e over this many terms.
_PASSAGE_STEPS, _PASSAGE_TERMS, _TERMS_PER_MESSAGE = 8, 30, 2
# A distance in those units at which a message has no weight.
_FAR = 20.0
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

        silence = np.where(follows, np.diff(self.said), _SILENCE + 1)
        self.pause: Floats = np.minimum(np.append(_PAUSE, silence) / _PAUSE, 1, dtype=np.float32)
        self.opens = np.append(True, silence > _SILENCE)
        self.starts = self.opens.nonzero()[0]
        self.session = self.opens.cumsum() - 1
        is_adjacent = follows
        if totals:
            # In a large scope, a session's start is only certain at an initial candidate, or just before one.
            is_initial = totals.is_initial[order]
            self.opens[:-1] &= is_initial[:-1] | (is_initial[1:] & follows)
            self.opens[-1] &= is_initial[-1]
            # Messages may be missing between two that are only the outer neighbours of initial candidates.
            is_adjacent = follows & (np.convolve(is_initial, np.ones(4))[2:-2] > 0)
            self.pause[1:] *= is_adjacent | self.opens[1:]
        self._before, self._after = _passage_weights(self.length, is_adjacent)
        self.kinds = self._kinds(threaded)

    def session_best(self, values: Floats) -> Floats:
        best: Floats = np.maximum.reduceat(values, self.starts).take(self.session)
        return best

    def lead_in(self, values: Floats) -> Floats:
        """Return the weighted values of the messages before each candidate. They are the second last axis."""
        weighted: Floats = _shifted(values)[..., :_PASSAGE_STEPS, :] * self._before
        return weighted

    def follow_on(self, values: Floats) -> Floats:
        weighted: Floats = _shifted(values)[..., _PASSAGE_STEPS + 1 :, :] * self._after
        return weighted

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
        if self._are_bursts(is_chat := kinds == KINDS.index(CHAT)):
            kinds[is_chat] = KINDS.index(BURSTS)
        return kinds

    def _are_bursts(self, is_chat: NDArray[np.bool_]) -> bool:
        """In a messenger, one thought takes several messages, and an answer may be one word some lines on."""
        if np.count_nonzero(is_chat) < _BURSTS or self.length[is_chat].mean() >= _BURST_TERMS:
            return False
        speakers = self.features["speaker"][is_chat, 0]
        return bool((speakers != speakers[0]).any() and self.pause[is_chat].mean() < _BURST_PAUSES)


def _passage_weights(lengths: Floats, is_adjacent: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Return the weights of the messages before each one, and of those after it, with a row for each step."""
    steps = np.where(is_adjacent, (lengths[:-1] + _TERMS_PER_MESSAGE) / _PASSAGE_TERMS, _FAR)
    places = np.append(_FAR, steps).cumsum()
    distances = np.abs(_shifted(places) - places).astype(np.float32)
    weights = np.exp(-distances.clip(max=_FAR)) * (distances < _FAR - 1)
    return weights[:_PASSAGE_STEPS], weights[_PASSAGE_STEPS + 1 :]


def _shifted(values: NDArray[Any]) -> NDArray[Any]:
    """Return a view with a row for each step, from the furthest back to the furthest on. It is padded with 0."""
    size = values.shape[-1]
    padded = np.zeros((*values.shape[:-1], size + 2 * _PASSAGE_STEPS), values.dtype)
    padded[..., _PASSAGE_STEPS:-_PASSAGE_STEPS] = values
    shape = (*values.shape[:-1], 2 * _PASSAGE_STEPS + 1, size)
    return np.ndarray(shape, values.dtype, padded, strides=(*padded.strides, padded.itemsize))
