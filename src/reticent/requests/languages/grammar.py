"""The grammar that all languages but English share. Its patterns read a clause's tags, which `lexicon` explains.

A request starts its clause, so a subject before the verb rules it out. The verb may also stand last.
"""

import re
from dataclasses import replace
from itertools import takewhile

from reticent.requests.english.targets import literals
from reticent.requests.languages.clauses import Clause, clauses_of
from reticent.requests.languages.lexicon import Lexicon, lexicons_for
from reticent.requests.request import Context, Request
from reticent.requests.sentences import Span

_MAX_SENTENCE = 1000
_HAN = re.compile("[\u3400-\u9fff]")

_FORGETTING = [
    re.compile(pattern)
    for pattern in (
        r"Z?Y?(?P<verb>[FD])(?P<what>.+)",
        r"Z?(?P<what>[SMAPYVe].*?)(?P<verb>[FD])(?:P|Y)?",
        r"(?P<what>[wV].*)(?P<verb>F)S",
        # "Do not store"
        r"N(?P<verb>K)N?(?P<what>.+)",
        r"N?(?P<what>[SMP].*?)(?<=.)N(?P<verb>K)",
        r"N(?P<what>[SMP].*?)(?P<verb>K)",
        r"(?P<verb>K)(?P<what>[SMP].*?)N",
    )
]
_OWN_DETAIL = re.compile(r"e?[MP]V+w?V*|V+MV*")
_SECRET = re.compile(r"(?=.*H)[PSBKHh]+(?:A.+)?|(?=.*h)(?=.*[PS])[PSBKh]+|[KB]M[wV]+[Hh]")
_TELLING = re.compile(
    r"(?P<before>[NPSAE]*|[wg]A?PN|N[PSA]*M?[wgE]+[PA]*)T(?P<after>.*)|(?P<who>[NPEAMwg]+)U[NPAMEwg]*"
)
_PASSING_ON = re.compile(r"[PS]*M?[wgE]+[PS]*T")
_WHOM = re.compile(r"(?:[NPSE]|A(?=P)|M?[wg])*")
_NOTE = re.compile(r"RN?(?:P?C(?P<that>.+)|(?P<own>[Mm].+)|(?P<other>[wVX].+))|(?P<first>M.{2,})R")
_INSTRUCTION = re.compile(r"L[lN]*G.+|L[lN]*[wV]+G|N?G[^m]*[Ll].*|Gm[Ll].+|Lm?G.*")
_WITHDRAWAL = re.compile(r"W(?P<doing>.*[GR].*)|[FDc][MP]?Q(?P<rule>.*)|[FDc]?(?P<first>A.+)Q[FDc]?")


def read(context: Context) -> list[Request]:
    """Return the sentence's requests, in the language that accounts for most of its words."""
    sentence = context.sentence
    if len(sentence.text) > _MAX_SENTENCE:
        return []
    readers = [_Reader(context, lexicon) for lexicon in lexicons_for(sentence.masked)]
    readers.sort(key=lambda reader: sum(len(w.text) for c in reader.clauses for w in c.words if w.tag == "w"))
    return next((found for reader in readers if (found := reader.requests())), [])


class _Reader:
    def __init__(self, context: Context, lexicon: Lexicon) -> None:
        self.context, self.sentence, self.lexicon = context, context.sentence, lexicon
        self.clauses = clauses_of(self.sentence, lexicon)
        # By the start of their clause. Reading one looks at those after it, so the last is read first.
        self.found: dict[int, Request] = {}

    def requests(self) -> list[Request]:
        for place, clause in reversed(list(enumerate(self.clauses))):
            if (request := self._read(clause, place)) and not self._is_borrowed(clause):
                self.found[clause.start] = replace(request, language=self.lexicon.language)
        return list(reversed(self.found.values()))

    def _is_borrowed(self, clause: Clause) -> bool:
        before = [*self.context.all_previous, self.sentence.cut(0, clause.start)]
        after = [self.sentence, *self.context.following[:1]]
        return self.lexicon.introduces_quotation("\n".join(span.masked for span in before)) or any(
            self.lexicon.is_joke(span.masked) for span in after
        )

    def _read(self, clause: Clause, place: int) -> Request | None:
        if re.fullmatch("B?pB?", clause.tags):
            return Request("show_profile")
        if clause.is_question and not clause.is_polite:
            return None
        if re.fullmatch("[PS]*u[PS]*u?", clause.tags):
            return Request("undo")
        return (
            self._withdrawal(clause)
            or self._audience(clause, place)
            or self._forgetting(clause, place)
            or self._instruction(clause, place)
            or self._note(clause, place)
        )

    def _withdrawal(self, clause: Clause) -> Request | None:
        found = _WITHDRAWAL.fullmatch(clause.tags)
        if not (found and found.lastgroup) or (found["first"] and not re.search("[FDc]", clause.tags)):
            return None
        if what := clause.part(*found.span(found.lastgroup)).content():
            return Request("withdraw", what)
        return self.context.pointing_back(Request("withdraw"))

    def _audience(self, clause: Clause, place: int) -> Request | None:
        tags = clause.tags
        if _SECRET.fullmatch(tags):
            return self._pointed(Request("confide", clause.content() if "w" in tags else ""), place)
        if told := _TELLING.fullmatch(tags):
            whom = _WHOM.match(tags, told.start("after")) if told["who"] is None else None
            end = whom.end() if whom else len(tags)
        elif clause.is_polite and _PASSING_ON.fullmatch(tags):
            end = len(tags)
        else:
            return None
        asking, about = clause.part(0, end), clause.part(end)
        names = self._names(asking)
        if names is None or not (names or "E" in asking.tags):
            return None
        if "N" not in asking.tags:
            is_plain = not about.words and ("P" in tags or clause.is_polite) and "U" not in tags
            return self._pointed(Request("share", names=names or ("the team",)), place) if is_plain else None
        if about.content():
            return Request("confide", about.content(), points_to="this", names=names)
        return self._pointed(Request("confide", names=names), place)

    def _names(self, clause: Clause) -> tuple[str, ...] | None:
        """Return None if a word is no name, as in "do not tell lies"."""
        names, is_lowercase = [], self.sentence.text[1:].islower()
        for place, word in enumerate(clause.words):
            before = clause.tags[place - 1 : place]
            is_marked = word.is_recipient and (is_lowercase or not word.text[0].islower())
            if word.tag == "g":
                names.append("the team")
            elif word.tag == "w" and (before == "M" or word.text[0].isupper() or is_marked):
                names.append(word.text)
            elif word.tag == "w" and not (_HAN.match(word.text) and (names or before == "E")):
                return None
        return tuple(names)

    def _says_more(self, place: int, *, only_before: bool = False) -> bool:
        others = self.clauses[:place] if only_before else self.clauses[:place] + self.clauses[place + 1 :]
        sentences = self.context.previous + ([] if only_before else self.context.following)
        return any(other.content() for other in others) or any(
            self.context.says_something(span.text) for span in sentences
        )

    def _pointed(self, request: Request, place: int) -> Request:
        if request.text or self._says_more(place):
            return replace(request, points_to="this")
        return self.context.pointing_back(request)

    def _forgetting(self, clause: Clause, place: int) -> Request | None:
        found = next((one for pattern in _FORGETTING if (one := pattern.fullmatch(clause.tags))), None)
        if found is None:
            return None
        # A time that follows "about" or "that" belongs to the topic.
        head = re.split("[AC]", found["what"])[0]
        is_deferred = "Z" in clause.tags[: found.start("what")] + head or (
            place > 0 and self.clauses[place - 1].tags.startswith("Z")
        )
        what = clause.part(*found.span("what"))
        if "Z" in head:
            what = what.part(1) if head.startswith("Z") else what.part(0, head.index("Z"))
        is_explicit = bool(re.search("[SY]|eA", clause.tags))
        is_negated = "N" in re.split("C", found["what"])[0]
        # In "delete what I said about Tom from the email", memory is not meant.
        is_editing = (
            "X" in what.tags and "Y" not in clause.tags and not (found["verb"] == "F" and is_explicit)
        )
        if not what.words or is_negated or is_editing:
            return None
        request = self._target(what, found["verb"] == "F", is_explicit, place)
        return request and replace(request, is_deferred=is_deferred)

    def _target(self, what: Clause, is_forget: bool, is_explicit: bool, place: int) -> Request | None:
        tags, topic = what.tags, what.content()
        # "Forget my diet, I want cake" only sets the matter aside.
        goes_on = any(one.content() and one.start not in self.found for one in self.clauses[place + 1 :])
        values = _literals(self.sentence.cut(what.words[0].start, what.words[-1].end))
        if values and (is_explicit or "V" in tags or (is_forget and not goes_on and len(tags) == 1)):
            return Request("forget", topic, values)
        if re.fullmatch("A?PV+", tags):
            return self._latest_value(topic)
        if not topic:
            if "e" in tags and "P" not in tags:
                return Request("forget") if is_forget or is_explicit else None
            return self._forget_that(is_forget, is_explicit, place) if is_explicit or not goes_on else None
        is_own_matter = is_forget and re.match("A?M|C.*[mM]", tags) and (what.is_polite or not goes_on)
        is_own_detail = (
            _OWN_DETAIL.fullmatch(tags.lstrip("A")) and "M" in tags and (is_forget or "w" not in tags)
        )
        return Request("forget", topic) if is_explicit or is_own_matter or is_own_detail else None

    def _forget_that(self, is_forget: bool, is_explicit: bool, place: int) -> Request | None:
        if not is_explicit:
            latest = "".join(turn.text for turn in self.context.own_turns()[:1])
            recent = (turn.text[:_MAX_SENTENCE] for turn in self.context.earlier[-2:])
            is_editing = not is_forget and any(
                token.tag == "X" for text in recent for token in self.lexicon.tokens(text)
            )
            if self._says_more(place, only_before=True):
                return Request("forget", points_to="this")
            # After a question, "forget that" only calls it off.
            if is_editing or latest.rstrip().endswith(("?", "\uff1f")):
                return None
        return self.context.pointing_back(Request("forget"))

    def _latest_value(self, description: str) -> Request:
        """Resolve "that number" to the latest one, if its message has no other."""
        texts = [
            *(span.text for span in reversed(self.context.previous)),
            *(t.text for t in self.context.own_turns()),
        ]
        values = next((found for text in texts if (found := _literals(Span(text, text)))), ())
        return Request("forget", description, values if len(values) == 1 else ())

    def _instruction(self, clause: Clause, place: int) -> Request | None:
        # "From now on" may stand before a comma.
        lasting = "L" if place and self.clauses[place - 1].tags == "L" else ""
        tags = lasting + clause.tags
        if _INSTRUCTION.fullmatch(tags) or (clause.is_polite and re.fullmatch("l[^m]*G.*", tags)):
            return Request("instruct", self.sentence.cut(clause.start).trimmed().text)
        return None

    def _note(self, clause: Clause, place: int) -> Request | None:
        rest = self.sentence.cut(clause.end).trimmed()
        if re.fullmatch("RP?|PR", clause.tags):
            following = "".join(one.tags for one in self.clauses[place + 1 :])
            if following and (clause.ends_in_colon or "P" in clause.tags or re.search("[mM]", following)):
                return Request("remember", rest.text)
            if following or "P" not in clause.tags:
                return None
            before = [*self.context.previous, self.sentence.cut(0, clause.start)]
            if said := [span.trimmed().text for span in before if self.context.says_something(span.text)]:
                return Request("remember", said[-1])
            latest = "".join(turn.text for turn in self.context.own_turns()[:1])
            return self.context.pointing_back(Request("remember", latest))
        found = _NOTE.fullmatch(clause.tags)
        if (
            not (found and found.lastgroup)
            or (found["other"] and not clause.is_polite)
            or "RN" in clause.tags
        ):
            return None
        first, last = found.span(found.lastgroup)
        if found["first"]:
            return Request("remember", self.sentence.text[clause.words[0].start : clause.words[last - 1].end])
        kept = [clause, *takewhile(lambda one: one.start not in self.found, self.clauses[place + 1 :])]
        return Request(
            "remember", self.sentence.cut(clause.words[first - 1].end, kept[-1].end).trimmed().text
        )


def _literals(span: Span) -> tuple[str, ...]:
    # Chinese puts no space before a number.
    return tuple(dict.fromkeys(literals(Span(span.text, _HAN.sub(" ", span.masked)))))
