"""Recognises what a person asks about their own words, and what the request is about.

A gate rejects most messages by their words. Patterns then read each clause of the writer's own sentences. A
classifier decides where a pattern fits but its object is doubtful, and where none fits.
"""

import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, cast

from reticent.profiles.classifier import words_of
from reticent.profiles.english import STOP_WORDS
from reticent.requests import english
from reticent.requests.classifier import Embed, classify
from reticent.requests.sentences import Span, own_sentences
from reticent.requests.targets import literals, read_object, topic_of, values_in

Kind = Literal[
    "forget", "confide", "remember", "instruct", "withdraw", "undo", "show_profile", "share", "confirm"
]

_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_GATE_WORDS = frozenset(word.encode() for word in english.GATE_WORDS)
# The classifier's probability that is needed with a doubtful pattern, and with none.
_WITH_PATTERN = 0.6
_WITHOUT_PATTERN = 0.8
_MAX_UNPARSED = 160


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
    # It asks to forget at some later time.
    is_deferred: bool = False


def may_hold_request(text: str) -> bool:
    """A cheap test that rejects most messages. Call it before reading the earlier turns."""
    words = text.encode("ascii", "replace").lower().translate(_PUNCTUATION).split()
    if not _GATE_WORDS.isdisjoint(words):
        return True
    spaced = b" ".join(words).decode()
    return any(pair in spaced for pair in english.GATE_PHRASES) or _is_confirmation(text)


def understand(text: str, earlier: Sequence[Turn] = (), embed: Embed | None = None) -> list[Request]:
    """Return the message's requests, in order. `earlier` ends with the latest turn; six are enough.

    `embed` must be the default embedder's `texts`, or None. A "confirm" is any plain yes, and an "undo" any
    plain undo: they mean something only if a request is waiting, or was just carried out.
    """
    if _is_confirmation(text):
        return [Request("confirm")]
    if not may_hold_request(text):
        return []
    sentences, requests = own_sentences(text), list[Request]()
    for place, sentence in enumerate(sentences):
        is_joke = any(english.RETRACTED.search(one.masked) for one in sentences[place : place + 2])
        if (
            not is_joke
            and not english.ATTRIBUTED.search(sentence.masked)
            and may_hold_request(sentence.masked)
        ):
            requests += _Reader(sentences, place, earlier, embed).requests()
    return _merged(requests, sentences)


def _is_confirmation(text: str) -> bool:
    return len(text) < 60 and "?" not in text and bool(english.CONFIRMATION.fullmatch(text.strip()))


def _merged(requests: list[Request], sentences: list[Span]) -> list[Request]:
    """Join a message's values in one request, and drop what only says the same again."""
    deferred = [one for one in requests if one.is_deferred]
    requests = [one for one in requests if not one.is_deferred]
    forgets = [one for one in requests if one.kind == "forget"]
    if valued := [one for one in forgets if one.values]:
        values = tuple(dict.fromkeys(value for one in valued for value in one.values))
        # Beside values, "the old code" and "it" describe those values.
        topics = [one for one in forgets if one.text and not one.values and not _names_a_value(one.text)]
        forgets = [Request("forget", valued[0].text, values), *topics]
    elif topics := [one for one in forgets if one.text]:
        forgets = topics
    if forgets:
        kept = _kept(sentences, {value for one in forgets for value in one.values})
        first = next(place for place, one in enumerate(requests) if one.kind == "forget")
        others = [one for one in requests[first:] if one.kind != "forget"]
        requests = [*requests[:first], *(replace(one, kept=kept) for one in forgets), *others]
    return list(dict.fromkeys([*requests, *deferred]))


def _names_a_value(description: str) -> bool:
    return bool(english.LABEL.search(f"{description} ")) and not description.lower().startswith("my ")


def _bare_phrase(what: Span) -> str | None:
    found = english.BARE_PHRASE.fullmatch(what.masked)
    if found is None:
        return None
    phrase = what.group(found, "phrase")
    is_description = english.DETERMINED.match(phrase.masked) or english.LABEL.search(f"{phrase.masked} ")
    return None if is_description or english.TOPIC.search(phrase.masked) else phrase.text


def _kept(sentences: list[Span], deleted: set[str]) -> tuple[str, ...]:
    values = []
    for sentence in sentences:
        for clause in sentence.split(english.CLAUSE_END):
            if english.KEPT.search(clause.masked):
                values += literals(clause)
    return tuple(dict.fromkeys(value for value in values if value not in deleted))


def _first_match(patterns: list[re.Pattern[str]], text: str, starts: Sequence[int]) -> re.Match[str] | None:
    return next((found for pattern in patterns for at in starts if (found := pattern.match(text, at))), None)


def _skip(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start


def _says_something(text: str) -> bool:
    """Small talk says nothing, and neither does a request that only refers to other messages."""
    requests = understand(text)
    refers = (
        one.points_to == "earlier" or one.kind in {"undo", "confirm", "show_profile"} for one in requests
    )
    return not english.SMALL_TALK.fullmatch(text.strip()) and not (requests and all(refers))


def _content_words(text: str) -> set[str]:
    return set(words_of(text)) - STOP_WORDS


class _Reader:
    """Reads one sentence, with the rest of its message and the earlier turns as context."""

    def __init__(
        self, sentences: list[Span], place: int, earlier: Sequence[Turn], embed: Embed | None
    ) -> None:
        self.sentence = sentences[place]
        self.previous = sentences[max(place - 3, 0) : place]
        self.following = sentences[place + 1 : place + 4]
        self.earlier, self.embed = earlier, embed
        # The current clause's start, and where the last request's words end.
        self.start = self.end = 0
        self.fits_a_pattern = self.has_forgotten = self.has_values = False

    def requests(self) -> Iterator[Request]:
        text = self.sentence.masked
        speech = english.DIRECT_SPEECH.search(text)
        for start in [0, *(found.end() for found in english.CLAUSE_START.finditer(text))]:
            if speech and start > speech.start():
                return
            # In "I told him to sit down and forget it", the second verb is no imperative.
            if start < self.end or (not self.end and start and english.BARE_AND.match(text, start)):
                continue
            self.start = start
            yield from map(self._timed, self._clause())
        if not self.end and not self.fits_a_pattern:
            self.start = 0
            found = self._unparsed()
            self.end = len(text.rstrip(".!?"))
            yield from map(self._timed, found)

    def _timed(self, request: Request) -> Request:
        """A request to forget that names a later time loses its target."""
        text = self.sentence.masked
        is_for_good = english.NEVER_AGAIN.search(text, self.start)
        if (
            request.kind == "forget"
            and not is_for_good
            and (
                english.LATER_FIRST.match(text, _skip(english.FILLER, text, 0))
                or english.LATER_NEXT.match(text, self.end)
                or english.LATER_LAST.search(said := text[self.start : self.end].rstrip(" .!?"))
                or (english.DAY_LAST.search(said) and not english.HAS_OWN_TIME.search(said))
            )
        ):
            return Request("forget", is_deferred=True)
        return request

    def _clause(self) -> list[Request]:
        text = self.sentence.masked
        opening = _skip(english.FILLER, text, self.start)
        verb = _skip(english.POLITE, text, opening)
        starts = list(dict.fromkeys([verb, opening]))
        if found := _first_match(english.SHOWING, text, starts):
            return self._accept(found.end(), Request("show_profile"))
        is_polite = verb > opening or bool(english.ASKS_PERMISSION.match(text, opening))
        is_question = english.OPEN_QUESTION.search(text, opening) and not english.NEW_QUESTION.search(
            text, opening
        )
        if is_question and not is_polite:
            return []
        if found := _first_match(english.WITHDRAWING, text, starts):
            return self._accept(found.end(), self._withdrawal(self.sentence.group(found, "what").text))
        if found := _first_match(english.UNDOING, text, starts):
            return self._accept(found.end(), Request("undo"))
        if found := _first_match(english.CONFIDING, text, starts):
            return self._accept(found.end(), self._about_audience("confide", found))
        if found := _first_match(english.SHARING, text, starts):
            return self._accept(found.end(), self._about_audience("share", found))
        if (found := _first_match(english.FORGETTING, text, starts)) and (forgets := self._forgetting(found)):
            return forgets
        if found := _first_match(english.ANNOUNCEMENTS, text, starts):
            return self._forgetting(found, is_announcement=True)
        found = _first_match(english.INSTRUCTING, text, starts)
        doubtful = None if found else _first_match(english.MAYBE_INSTRUCTING, text, starts)
        if found := found or (doubtful if doubtful and self._is_likely("instruct") else None):
            return self._accept(len(text), Request("instruct", self.sentence.group(found, "what").text))
        if found := _first_match(english.REMEMBERING, text, starts):
            return self._note(
                self.sentence.group(found, "what"),
                is_polite=verb > opening and not english.NOTICE.match(found[0]),
            )
        return []

    def _accept(self, end: int, *requests: Request) -> list[Request]:
        self.end = end
        self.has_forgotten |= any(request.kind == "forget" for request in requests)
        self.has_values |= any(request.values for request in requests)
        return list(requests)

    def _is_likely(self, kind: Kind) -> bool:
        self.fits_a_pattern = True
        return classify(self.sentence.cut(self.start).text, [kind], self.embed)[1] >= _WITH_PATTERN

    def _unparsed(self) -> list[Request]:
        text = self.sentence.masked
        if len(text) > _MAX_UNPARSED or english.QUOTED in text:
            return []
        kinds = [kind for kind, cue in english.CUES.items() if cue.search(text)]
        if not kinds or english.STAYS_DELETED.search(text):
            return []
        if english.NO_REQUEST.match(text, _skip(english.FILLER, text, 0)) or english.ARTEFACT.search(text):
            return []
        kind, chance = classify(text, kinds, self.embed)
        if chance < _WITHOUT_PATTERN:
            return []
        whole = self.sentence.trimmed()
        if kind == "forget":
            # Without a parse, only a plainly marked topic is safe to act on. Otherwise the person is asked.
            if about := english.TOPIC.search(whole.masked):
                topic = next(whole.cut(about.end()).split(english.OBJECT_END))
                is_clause = about[0].lower().endswith("that ") or not about.start()
                return [
                    Request("forget", topic_of(topic if is_clause else next(topic.split(english.TOPIC_END))))
                ]
            owned = english.POSSESSION.search(whole.masked)
            return [Request("forget", english.TOPIC_END.split(owned[0])[0] if owned else "")]
        if kind in {"confide", "share"}:
            request = Request(cast("Kind", kind), names=tuple(english.NAME.findall(whole.masked)))
            if self.previous or self.following or english.CLAUSE_START.search(whole.masked):
                return [replace(request, points_to="this")]
            return [self._pointing_back(request)]
        return [Request(cast("Kind", kind), "" if kind in {"undo", "show_profile"} else whole.text)]

    def _before(self) -> list[Span]:
        """What the message says before this clause."""
        spans = [*self.previous, self.sentence.cut(0, self.start)]
        return [span.trimmed() for span in spans if not english.SMALL_TALK.fullmatch(span.trimmed().masked)]

    def _own_turns(self) -> list[Turn]:
        """The person's earlier messages that say something, latest first."""
        own = [turn for turn in reversed(self.earlier) if turn.is_own]
        return [turn for turn in own if _says_something(turn.text)]

    def _pointing_back(self, request: Request) -> Request:
        return replace(
            request, points_to="earlier", turn_ids=tuple(turn.id for turn in self._own_turns()[:1])
        )

    def _withdrawal(self, what: str) -> Request:
        what = english.WITHDRAWN_FRAMING.sub("", what)
        if english.POINTER.fullmatch(what) or english.THAT_RULE.fullmatch(what):
            return self._pointing_back(Request("withdraw"))
        return Request("withdraw", what)

    def _note(self, what: Span, is_polite: bool) -> list[Request]:
        self.fits_a_pattern = True
        end = len(self.sentence.text)
        if not what.text:
            if said := self._before()[-1:] or self.following[:1]:
                return self._accept(end, Request("remember", said[0].trimmed().text))
            note = "".join(turn.text for turn in self._own_turns()[:1])
            return self._accept(end, self._pointing_back(Request("remember", note)))
        if english.REMINISCENCE.match(what.masked):
            return []
        what = next(what.split(english.NOTE_END)).trimmed()
        is_plain = english.OWN_FACT.match(what.masked) or (is_polite and len(what.text.split()) > 3)
        # "Note that" is also how manuals and terms of service speak.
        is_prose = len(self.previous) + len(self.following) > 3
        is_statement = not self.previous and english.REMEMBER_THAT.match(self.sentence.masked)
        if is_plain or (not is_prose and (is_statement or self._is_likely("remember"))):
            return self._accept(
                self.sentence.text.rfind(what.text) + len(what.text), Request("remember", what.text)
            )
        return []

    def _about_audience(self, kind: Kind, found: re.Match[str]) -> Request:
        who, what = self.sentence.group(found, "who"), self.sentence.group(found, "what")
        names = [name.text.lstrip("@") for name in who.split(english.NAME_BREAK) if name.text]
        if kind == "confide":
            names = [name for name in names if not english.ANYONE.fullmatch(name)]
        request = Request(kind, names=tuple(names))
        if english.CONVERSATION.search(what.masked):
            return replace(request, points_to="conversation")
        if not english.POINTER.fullmatch(topic := topic_of(what)):
            # The message names the topic, so it is about that topic too.
            words = _content_words(topic)
            turns = [turn.id for turn in self._own_turns() if words & _content_words(turn.text)]
            return replace(
                request, text=topic, points_to="earlier" if turns else "this", turn_ids=tuple(turns)
            )
        after = [self.sentence.cut(found.end()), *self.following]
        says_more = any(_content_words(english.ASIDE.sub("", span.masked)) for span in after)
        says_before = any(not english.ASIDE.search(span.masked) for span in self._before())
        if says_before or (says_more and not english.POINTS_BACK.match(what.masked)):
            return replace(request, points_to="this")
        if kind == "confide" and english.ANNOUNCES_SECRET.search(self.sentence.masked):
            return replace(request, points_to="next")
        return self._pointing_back(request)

    def _forgetting(self, found: re.Match[str], is_announcement: bool = False) -> list[Request]:
        whole, verb = self.sentence.cut(*found.span("what")), found["verb"]
        what = next(whole.split(english.OBJECT_END))
        rest = next(self.sentence.group(found, "rest").split(english.OBJECT_END))
        has_rest = "rest" in found.groupdict()
        if has_rest and (english.REPORTED.search(what.masked) or english.SUBJECT_BREAK.search(whole.masked)):
            return []
        if (has_rest and what != whole) or (is_announcement and english.PREDICATE.search(what.masked)):
            return []
        self.fits_a_pattern = True
        end = found.end("verb") if has_rest else found.start("what") + len(what.text)
        source = english.FROM_MEMORY.search(what.masked)
        if source:
            # "Delete these from memory: A, B and C"
            listed = what.cut(source.end())
            if listed.masked.startswith(":") or not source.start():
                what = listed
            else:
                what, end = what.cut(0, source.start()), found.start("what") + source.end()
        in_memory = bool(source or english.FROM_MEMORY.match(rest.masked))
        what = what.trimmed()
        if not what.text or (not in_memory and self._is_about_something_else(what, rest)):
            return []
        if when := english.LATER_LAST.search(what.masked) or english.DAY_LAST.search(what.masked):
            # In "delete that after the call", the object is "that".
            bare = what.cut(0, when.start()).trimmed()
            what = bare if bare.text and english.POINTER.fullmatch(bare.masked) else what
        values, topics = read_object(what)
        if not values and english.ALREADY_DELETED.search(what.masked):
            return []
        if (
            not values
            and self.has_values
            and english.REMOVE_VERB.match(verb)
            and (phrase := _bare_phrase(what))
        ):
            values, topics = [phrase], []
        if is_announcement or (verb.lower() == "deleted" and english.LOGGING.match(found[0])):
            is_secret = english.LABEL.search(what.masked) and english.OUTDATED.search(what.masked)
            is_meant = values and (
                in_memory or not is_announcement or (is_secret and english.DELETE_VERB.match(verb))
            )
            return self._accept(end, Request("forget", what.text, tuple(values))) if is_meant else []
        if english.CONVERSATION.search(what.masked):
            return self._accept(end, Request("forget", points_to="conversation"))
        if not values and all(english.POINTER.fullmatch(topic) for topic in topics):
            request = self._forget_that(what, verb, in_memory or bool(english.OWN_WORDS.search(what.masked)))
            return self._accept(end, request) if request else []
        is_explicit = in_memory or english.OWN_WORDS.search(what.masked) or english.SECRET.search(what.masked)
        if not is_explicit and english.SETS_ASIDE.search(self.sentence.masked, found.start("what")):
            return []
        if not (in_memory or self._is_about_memory(what, verb, values) or self._is_likely("forget")):
            return []
        if not values and (pointed := english.THAT_VALUE.fullmatch(topics[0])):
            return self._accept(end, self._forget_that_value(pointed[0]))
        if not values and english.LABEL.search(f"{what.masked} ") and not english.TOPIC.search(what.masked):
            values = self._value_given_after(found.start("what"))
            topics = [] if values else topics
        # "Everything" is too much to forget without asking.
        requests = [Request("forget", "" if english.EVERYTHING.fullmatch(one) else one) for one in topics]
        return self._accept(
            end, *([Request("forget", what.text, tuple(values))] if values else []), *requests
        )

    def _value_given_after(self, start: int) -> list[str]:
        given = english.GIVES_THE_VALUE.search(self.sentence.masked, start)
        if given is None:
            return []
        clause = next(self.sentence.cut(given.end()).split(english.CLAUSE_END))
        return [] if english.KEPT.search(clause.masked) else literals(clause)[:1]

    def _is_about_something_else(self, what: Span, rest: Span) -> bool:
        if english.LATER.search(rest.masked) or english.ELSEWHERE.match(rest.masked):
            return True
        if english.OWN_WORDS.search(what.masked):
            return bool(english.IN_ARTEFACT.search(what.masked))
        head = next(what.split(english.TOPIC)).masked
        # In "the draft code 1234", the draft is not what is meant.
        noun = max((label.start() for label in english.LABEL.finditer(f"{head} ")), default=0)
        return bool(english.FROM_ELSEWHERE.search(head) or english.ARTEFACT.search(head, noun))

    def _is_about_memory(self, what: Span, verb: str, values: list[str]) -> bool:
        is_forget, is_delete = english.FORGET_VERB.match(verb), english.DELETE_VERB.match(verb)
        if english.OWN_WORDS.search(what.masked) or verb.lower() in {"pretend", "act"}:
            return not english.DISMISSAL.search(self.sentence.masked)
        is_secret = values and english.SECRET.search(what.masked)
        if is_forget:
            is_own = (
                (values and not english.NAME_AT_END.fullmatch(what.masked))
                or english.PLEASE.search(self.sentence.masked)
                or english.OWN_MATTER.match(what.masked)
                or english.ENDS_IN_SECRET.search(what.masked)
            )
            return bool(is_own) and not english.DISMISSAL.search(self.sentence.masked)
        is_outdated = values and english.OUTDATED.search(what.masked)
        if is_delete and is_secret and (is_outdated or english.CREDENTIAL.search(what.masked)):
            return True
        if values and (
            self.has_forgotten or any(english.FROM_MEMORY.search(one.masked) for one in self._before())
        ):
            return True
        if self._is_editing():
            return False
        if is_secret or english.OWN_DATA.match(what.masked) or english.THAT_VALUE.fullmatch(what.masked):
            return True
        if not is_delete:
            return bool(is_outdated and english.LABEL.search(what.masked))
        is_particular = is_outdated or (values and english.OWN_OR_EXACT.match(what.masked))
        return bool(self.has_forgotten or is_particular) or any(
            english.CODE.fullmatch(value) for value in values
        )

    def _is_editing(self) -> bool:
        """Whether the person is working on a draft, list or file, which "remove it" would then mean."""
        texts = [*(span.masked for span in self._before()), *(turn.text for turn in self.earlier[-2:])]
        return any(english.EDITING.search(text) for text in texts)

    def _forget_that(self, what: Span, verb: str, is_explicit: bool) -> Request | None:
        before = self._before()
        regrets = [
            span for span in [*before, self.sentence, *self.following] if english.REGRET.search(span.masked)
        ]
        said = [span for span in before if span not in regrets and not english.ASIDE.search(span.masked)]
        if not is_explicit and not regrets:
            is_forget = english.FORGET_VERB.match(verb)
            rest = " ".join(span.masked for span in [self.sentence, *self.following])
            if english.IDIOM.fullmatch(what.masked) and not (said and english.SECRET.search(said[-1].masked)):
                return None
            if english.DISMISSAL.search(rest) or (not is_forget and self._is_editing()):
                return None
            if not (is_forget or english.DELETE_VERB.match(verb) or english.KEEP_VERB.match(verb)):
                return None
            # After a question or an order, "forget that" only calls it off.
            latest = [span.masked for span in said[-1:]] or [turn.text for turn in self._own_turns()[:1]]
            if any(english.NOT_A_STATEMENT.search(text) for text in latest):
                return None
        for span in reversed(before):
            if span in regrets and (about := english.TOPIC.search(span.masked)):
                return Request("forget", topic_of(next(span.cut(about.end()).split(english.OBJECT_END))))
        if said and not english.OWN_WORDS.search(what.masked):
            subject = next(said[-1].split(english.PREDICATE))
            if english.SECRET.search(said[-1].masked) and (
                values := values_in(subject) or literals(said[-1])
            ):
                return Request("forget", subject.text, tuple(values))
            if not english.COMMENT.match(said[-1].masked):
                return Request("forget", points_to="this")
        return self._pointing_back(Request("forget"))

    def _forget_that_value(self, description: str) -> Request:
        """Resolve "that number" to the latest one, if its message has no other."""
        own = [(None, self._before()), *((turn.id, own_sentences(turn.text)) for turn in self._own_turns())]
        for turn_id, sentences in own:
            values = list(dict.fromkeys(value for span in sentences for value in literals(span)))
            if len(values) == 1:
                return Request("forget", description, tuple(values))
            if values and turn_id:
                return Request("forget", points_to="earlier", turn_ids=(turn_id,))
            if values:
                return Request("forget", points_to="this")
        return Request("forget", description.partition(" ")[2])
