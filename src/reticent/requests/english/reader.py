"""Reads the requests in an English sentence, clause by clause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reticent.profiles.classifier import words_of
from reticent.profiles.english.words import STOP_WORDS
from reticent.requests.english import clauses, confiding, erasing, notes, objects, quoting, timing
from reticent.requests.english.forget_reader import ForgetReader
from reticent.requests.english.loose_reader import read_loosely
from reticent.requests.english.progress import Progress
from reticent.requests.english.targets import topic_of
from reticent.requests.models import RequestKind
from reticent.requests.request import Request
from reticent.requests.sentences import Span

# The classifier's probability that tells an instruction from general advice.
_AGAINST_ADVICE = 0.3


class Reader:
    def __init__(self, progress: Progress) -> None:
        self.progress, self.context, self.sentence = progress, progress.context, progress.sentence

    def requests(self) -> Iterator[Request]:
        text = self.sentence.masked
        speech = quoting.DIRECT_SPEECH.search(text)
        for start in [0, *(found.end() for found in clauses.CLAUSE_START.finditer(text))]:
            if speech and start > speech.start():
                return
            # In "I told him to sit down and forget it", the second verb is no imperative.
            if start < self.progress.end or (
                not self.progress.end and start and clauses.BARE_AND.match(text, start)
            ):
                continue
            self.progress.start = start
            yield from map(self._timed, self._clause())
        if not self.progress.end and not self.progress.fits_a_pattern:
            self.progress.start = 0
            found = read_loosely(self.progress)
            self.progress.end = len(text.rstrip(".!?"))
            yield from map(self._timed, found)

    def _timed(self, request: Request) -> Request:
        """Mark a request to forget that names a later time."""
        text = self.sentence.masked
        if request.kind != "forget" or timing.NEVER_AGAIN.search(text, self.progress.start):
            return request
        said = text[self.progress.start : self.progress.end].rstrip(" .!?")
        later = (
            timing.LATER_FIRST.match(text, _skip(clauses.FILLER, text, 0))
            or timing.LATER_NEXT.match(text, self.progress.end)
            or timing.LATER_LAST.search(said)
            or (not timing.HAS_OWN_TIME.search(said) and timing.DAY_LAST.search(said))
        )
        if not later:
            return request
        topic = timing.DAY_LAST.sub("", timing.LATER_LAST.sub("", request.text))
        values = tuple(value for value in request.values if value not in later["when"])
        return replace(request, text=topic, values=values, is_deferred=True, when=later["when"].strip(" ,"))

    def _clause(self) -> list[Request]:
        text = self.sentence.masked
        opening = _skip(clauses.FILLER, text, self.progress.start)
        verb = _skip(clauses.POLITE, text, opening)
        starts = list(dict.fromkeys([verb, opening]))
        if found := _first_match(notes.SHOWING, text, starts):
            return self.progress.accept(found.end(), Request("show_profile"))
        is_polite = verb > opening or bool(clauses.ASKS_PERMISSION.match(text, opening))
        is_question = clauses.OPEN_QUESTION.search(text, opening) and not clauses.NEW_QUESTION.search(
            text, opening
        )
        if is_question and not is_polite:
            return []
        if found := _first_match(notes.WITHDRAWING, text, starts):
            return self.progress.accept(
                found.end(), self._withdrawal(self.sentence.group(found, "what").text)
            )
        if found := _first_match(notes.UNDOING, text, starts):
            return self.progress.accept(found.end(), Request("undo"))
        if found := _first_match(confiding.CONFIDING, text, starts):
            return self.progress.accept(found.end(), self._about_audience("confide", found))
        if found := _first_match(confiding.SHARING, text, starts):
            return self.progress.accept(found.end(), self._about_audience("share", found))
        if (found := _first_match(erasing.FORGETTING, text, starts)) and (
            forgets := ForgetReader(self.progress).requests(found)
        ):
            return forgets
        if found := _first_match(erasing.ANNOUNCEMENTS, text, starts):
            return ForgetReader(self.progress).requests(found, is_announcement=True)
        found = _first_match(notes.INSTRUCTING, text, starts)
        doubtful = None if found else _first_match(notes.MAYBE_INSTRUCTING, text, starts)
        if found and notes.MAY_BE_ADVICE.match(text, opening):
            found = found if self.progress.is_likely("instruct", _AGAINST_ADVICE) else None
        if found := found or (doubtful if doubtful and self.progress.is_likely("instruct") else None):
            return self.progress.accept(
                len(text), Request("instruct", self.sentence.group(found, "what").text)
            )
        if found := _first_match(notes.REMEMBERING, text, starts):
            return self._note(
                self.sentence.group(found, "what"),
                is_polite=(verb > opening and not notes.NOTICE.match(found[0]))
                or bool(notes.DICTATION.match(found[0])),
            )
        return []

    def _withdrawal(self, what: str) -> Request:
        what = notes.WITHDRAWN_FRAMING.sub("", what)
        if objects.POINTER.fullmatch(what) or notes.THAT_RULE.fullmatch(what):
            return self.context.pointing_back(Request("withdraw"))
        return Request("withdraw", what)

    def _note(self, what: Span, is_polite: bool) -> list[Request]:
        self.progress.fits_a_pattern = True
        end = len(self.sentence.text)
        if not what.text:
            if said := self.progress.before()[-1:] or self.context.following[:1]:
                return self.progress.accept(end, Request("remember", said[0].trimmed().text))
            note = "".join(turn.text for turn in self.context.own_turns()[:1])
            return self.progress.accept(end, self.context.pointing_back(Request("remember", note)))
        if notes.REMINISCENCE.match(what.masked):
            return []
        what = next(what.split(notes.NOTE_END)).trimmed()
        is_plain = notes.OWN_FACT.match(what.masked) or (is_polite and len(what.text.split()) > 3)
        # "Note that" is also how manuals and terms of service speak.
        is_prose = len(self.context.previous) + len(self.context.following) > 3
        opening = _skip(clauses.FILLER, self.sentence.masked, 0)
        is_statement = not self.context.previous and notes.REMEMBER_THAT.match(self.sentence.masked, opening)
        if is_plain or (not is_prose and (is_statement or self.progress.is_likely("remember"))):
            return self.progress.accept(
                self.sentence.text.rfind(what.text) + len(what.text), Request("remember", what.text)
            )
        return []

    def _about_audience(self, kind: RequestKind, found: re.Match[str]) -> Request:
        who, what = self.sentence.group(found, "who"), self.sentence.group(found, "what")
        names = [name.text.lstrip("@") for name in who.split(confiding.NAME_BREAK) if name.text]
        if kind == "confide":
            names = [name for name in names if not confiding.ANYONE.fullmatch(name)]
        request = Request(kind, names=tuple(names))
        if objects.CONVERSATION.search(what.masked):
            return replace(request, points_to="conversation")
        if not objects.POINTER.fullmatch(topic := topic_of(what)):
            # The message names the topic, so it is about that topic too.
            words = _content_words(topic)
            turns = [turn.id for turn in self.context.own_turns() if words & _content_words(turn.text)]
            return replace(
                request, text=topic, points_to="earlier" if turns else "this", turn_ids=tuple(turns)
            )
        after = [self.sentence.cut(found.end()), *self.context.following]
        says_more = any(_content_words(clauses.ASIDE.sub("", span.masked)) for span in after)
        says_before = any(not clauses.ASIDE.search(span.masked) for span in self.progress.before())
        if says_before or (says_more and not confiding.POINTS_BACK.match(what.masked)):
            return replace(request, points_to="this")
        if kind == "confide" and confiding.ANNOUNCES_SECRET.search(self.sentence.masked):
            return replace(request, points_to="next")
        return self.context.pointing_back(request)


def _first_match(patterns: list[re.Pattern[str]], text: str, starts: Sequence[int]) -> re.Match[str] | None:
    return next((found for pattern in patterns for at in starts if (found := pattern.match(text, at))), None)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _content_words(text: str) -> set[str]:
    return set(words_of(text)) - STOP_WORDS
