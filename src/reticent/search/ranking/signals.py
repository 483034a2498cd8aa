"""The ranking signals: a row of numbers for each reason to think that a candidate answers the query."""

from datetime import date

import numpy as np

from reticent.search.candidates import Candidates, Flag
from reticent.search.ranking.layout import Floats, Layout
from reticent.search.ranking.local_days import local_days
from reticent.search.ranking.periods import Days
from reticent.search.ranking.query import Query
from reticent.search.ranking.words import Words

# Signals that are a flag of the text: their part of the explanation, the flag, and what the query must ask for.
_FLAGGED = {
    "assistant": ("speaker", Flag.ASSISTANT, None),
    "assistant_for_i": ("speaker", Flag.ASSISTANT, "i"),
    "assistant_for_you": ("speaker", Flag.ASSISTANT, "you"),
    "date_for_when": ("answer_type", Flag.DATED, "when"),
    "duration_for_when": ("answer_type", Flag.DURATION, "when"),
    "duration_for_how_long": ("answer_type", Flag.DURATION, "how_long"),
    "number_for_amount": ("answer_type", Flag.NUMBER, "amount"),
    "name_for_name": ("answer_type", Flag.NAME, "name"),
    "number_for_now": ("answer_type", Flag.NUMBER, "now"),
    "personal": ("form", Flag.PERSONAL, None),
    "event": ("form", Flag.EVENT, None),
    "dated": ("form", Flag.DATED, None),
    "name": ("form", Flag.NAME, None),
    "question": ("form", Flag.QUESTION, None),
    "ends_asking": ("form", Flag.ENDS_ASKING, None),
}
# Each signal, and the part of a hit's explanation that it adds to.
PARTS = {
    "bm25": "words",
    "rare_in_session": "words",
    "introduces": "words",
    "window": "neighbours",
    "passage": "neighbours",
    "session_bm25": "session",
    "window_if_narrow": "neighbours",
    "session_if_narrow": "session",
    "coverage": "words",
    "cosine": "meaning",
    "cosine_if_reworded": "meaning",
    "session_cosine": "session",
    "cosine_before": "neighbours",
    "cosine_lead_in": "neighbours",
    "cosine_after": "neighbours",
    "cosine_follow_on": "neighbours",
    "reply": "neighbours",
    "lead_in": "neighbours",
    "after_pause": "session",
    "opener": "session",
    "event_if_broad": "form",
    "other_speaker": "speaker",
    "said_then": "time",
    "said_near": "time",
    "refers_to_then": "time",
    "recent_for_now": "time",
    "last_word_for_now": "time",
    "short": "form",
    "long": "form",
    "kind": "form",
} | {name: part for name, (part, _, _) in _FLAGGED.items()}
ROW = {name: row for row, name in enumerate(PARTS)}
_FLAG_ROWS = np.array([flag for _, flag, _ in _FLAGGED.values()])

# The weight of a word in the message two before, one before, one after and two after.
_WINDOW = (0.65, 0.75, 0.4, 0.3)
_WINDOW_SATURATION = 0.5
# In a passage, the words after a message count this much beside those before it.
_FOLLOW_ON = 0.5
# A neighbour counts only when its cosine is within this of the best.
_NEAR_BEST = 0.4
# What a name in the query adds to the cosine of that person's messages, and of texts that have the name.
_NAMED, _NAMED_SHORT, _MENTIONED = 0.02, 0.6, 0.25
_USUAL_LENGTH = 30
# The cap on the log of a text's length over the usual length.
_LONGEST = 1.2
# Word signals are scaled to the best. This keeps a faint best from counting as a strong one.
_FAINT = 0.2
_EPOCH = date(2000, 1, 1).toordinal()
# In days. People mostly talk of events after they happen.
_FADE_BEFORE, _FADE_AFTER = 5, 10
_OTHER_YEAR = 0.8
# About this many of the newest candidates count as equally recent.
_RECENT = 10


class Signals:
    def __init__(self, query: Query, candidates: Candidates) -> None:
        self.query = query
        self.layout = layout = candidates.derive(Layout)
        self.words = Words(candidates, layout)
        self.rows: Floats = np.zeros((len(ROW), layout.size), np.float32)
        # Calibration needs the absolute values of these. The rows hold them relative to the best candidate.
        self.cosines: Floats | None = None
        self.window = self.coverage = self.rows[ROW["window"]]
        self.breadth = 1 / max(self.words.subjects, 1)
        if len(self.words.weights):
            self._add_word_signals()
        self._lift = self._add_speaker_signals(query) if self.words.names_speaker else np.float32(0)
        if query.days:
            self._add_time_signals(query.days)
        elif "now" in query.asks:
            self._add_recency_signals()
        self._add_form_signals(query)
        self.add_meaning(candidates.cosines)

    def add_meaning(self, cosines: Floats | None) -> None:
        """Add the cosine signals. This is separate so that the others can be computed while the query is embedded."""
        if cosines is not None:
            # A query that is only a name has no other meaning.
            self._add_cosine_signals(cosines[self.layout.order] - self._lift * (self.words.subjects > 0))
        # Measure from the best, so that kinds of text with different weights stay comparable.
        matches = self.rows[: ROW["session_cosine"] + 1]
        matches -= matches.max(axis=1, keepdims=True)

    def __getitem__(self, name: str) -> Floats:
        row: Floats = self.rows[ROW[name]]
        return row

    def _add_word_signals(self) -> None:
        layout, rows, found, weights = self.layout, self.rows, self.words.found, self.words.weights
        rows[ROW["bm25"]] = weights @ found
        rows[ROW["reply"], 1:] = (self["bm25"] * layout.flags[Flag.QUESTION])[:-1] * layout.next
        window = found.copy()
        window[:, 2:] += found[:, :-2] * (_WINDOW[0] * layout.second)
        window[:, 1:] += found[:, :-1] * (_WINDOW[1] * layout.next)
        rows[ROW["introduces"]] = weights @ np.maximum(2 * found - window, 0)
        window[:, :-1] += found[:, 1:] * (_WINDOW[2] * layout.next)
        window[:, :-2] += found[:, 2:] * (_WINDOW[3] * layout.second)
        rows[ROW["window"]] = self.window = weights @ (window / (window + _WINDOW_SATURATION))
        # A name says whose message is wanted, and not which passage.
        of_subject = weights * ~self.words.is_name
        before, after = layout.lead_in(found).sum(axis=1), layout.follow_on(found).sum(axis=1)
        passage = found + before + _FOLLOW_ON * after
        rows[ROW["passage"]] = of_subject @ (passage / (passage + _WINDOW_SATURATION))
        lead_in = of_subject @ (before / (before + _WINDOW_SATURATION))
        rows[ROW["lead_in"]] = lead_in / (lead_in.max() + _FAINT)
        in_session = self.words.in_session
        rows[ROW["session_bm25"]] = (weights @ (in_session / (in_session + 1))).take(layout.session)
        rows[ROW["rare_in_session"]] = weights @ (found / (in_session + 0.5).take(layout.session, axis=1))
        rows[ROW["coverage"]] = self.coverage = weights @ np.maximum(found, self.words.exact)
        scaled = rows[: ROW["session_bm25"] + 1]
        scaled /= scaled.max(axis=1, keepdims=True) + _FAINT
        # The more words a query has, the more it matters that they occur together.
        rows[ROW["window_if_narrow"]] = self["window"] * (1 - self.breadth)
        rows[ROW["session_if_narrow"]] = self["session_bm25"] * (1 - self.breadth)

    def _add_speaker_signals(self, query: Query) -> Floats:
        """Return how much of each cosine comes from the speaker's name alone."""
        words, layout = self.words, self.layout
        mentions = np.minimum(words.is_name @ words.own, 1)
        other = (words.speaker != 0) & ~words.named
        others = words.speaker[other]
        if "you" not in query.asks:
            other |= (layout.flags[Flag.ASSISTANT] > 0) & ~words.named
        self["other_speaker"][:] = other
        # Between two people, a name is usually a form of address. In a group, it may be news about that person.
        if len(others) and (others != others[0]).any():
            self["other_speaker"][:] *= 1 - mentions * (1 - layout.flags[Flag.ADDRESSING])
        lift: Floats = (
            words.named * (_NAMED + _NAMED_SHORT / np.sqrt(layout.length + 3)) + _MENTIONED * mentions
        )
        return lift

    def _add_cosine_signals(self, cosines: Floats) -> None:
        layout, rows = self.layout, self.rows
        is_missing = np.isnan(cosines)
        if is_missing.all():
            return
        if is_missing.any():
            # For a text that is not embedded yet, the cosine is estimated from its keyword coverage.
            cosines = np.where(is_missing, 0.1 + 0.6 * self.coverage, cosines)
        rows[ROW["cosine"]] = self.cosines = cosines
        rows[ROW["cosine_if_reworded"]] = cosines * (1 - self.coverage.max())
        rows[ROW["session_cosine"]] = layout.session_best(cosines)
        near = np.maximum(cosines - (cosines.max() - _NEAR_BEST), 0)
        rows[ROW["cosine_before"], 1:] = near[:-1] * layout.next
        rows[ROW["cosine_lead_in"]] = layout.lead_in(near).max(axis=0)
        rows[ROW["cosine_after"], :-1] = near[1:] * layout.next
        rows[ROW["cosine_follow_on"]] = layout.follow_on(near).max(axis=0)

    def _add_time_signals(self, days: Days) -> None:
        first, last = days.first.toordinal() - _EPOCH, days.last.toordinal() - _EPOCH
        said, meant_first, meant_last = local_days(self.layout.features, self.query.zone)
        shift = np.zeros(1)
        if days.yearly:
            shift = np.rint(np.rint((said - (first + last) / 2) / 365.25) * 365.25)
        # Time counts triple if the query names nothing else.
        weight = np.where(shift, _OTHER_YEAR, 1) * (1 if self.words.subjects else 3)
        start, end = first + shift, last + shift
        away = np.maximum((start - said) / _FADE_BEFORE, (said - end) / _FADE_AFTER)
        self["said_then"][:] = weight * (away <= 0)
        self["said_near"][:] = weight * np.exp(-away.clip(0, 30))
        shared = np.maximum(np.minimum(meant_last, end) - np.maximum(meant_first, start) + 1, 0)
        # "Last year" says little about one day of it.
        self["refers_to_then"][:] = weight * (shared / np.maximum(meant_last - meant_first + 1, 1)) ** 0.25

    def _add_recency_signals(self) -> None:
        """For a question about the present: how few candidates are newer, and how few newer ones have its words."""
        layout, has_word = self.layout, self.words.exact
        newest_first = np.lexsort((layout.features["arrived"], layout.said))[::-1]
        self["recent_for_now"][newest_first] = -np.log1p(np.arange(layout.size) / _RECENT)
        has_word = has_word[:, newest_first]
        self["last_word_for_now"][newest_first] = self.words.weights @ (
            has_word / np.sqrt(np.maximum(has_word.cumsum(axis=1), 1))
        )

    def _add_form_signals(self, query: Query) -> None:
        layout, rows = self.layout, self.rows
        length = np.log((layout.length + 1) / _USUAL_LENGTH)
        rows[ROW["long"]] = np.minimum(np.maximum(length, 0), _LONGEST)
        rows[ROW["short"]] = np.maximum(-length, 0)
        # People start a session with their news, except at their first meeting.
        later_sessions = np.float32(1 - 1 / len(layout.starts))
        rows[ROW["opener"]] = layout.opens * later_sessions
        rows[ROW["after_pause"]] = layout.pause * later_sessions
        rows[ROW["event_if_broad"]] = layout.flags[Flag.EVENT] * self.breadth
        rows[ROW["kind"]] = 1
        asked = [ask is None or ask in query.asks for _, _, ask in _FLAGGED.values()]
        rows[-len(asked) :] = layout.flags[_FLAG_ROWS] * np.array(asked, np.float32)[:, None]

    @property
    def mode(self) -> str:
        if self.cosines is None:
            return "words"
        return "both" if len(self.words.weights) else "vector"
