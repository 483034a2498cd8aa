"""Parses a query: its framing words, the days that it names, and the type of answer that it asks for."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo

from reticent.core.timezones import in_zone
from reticent.search.ranking.periods import Days, read_days

# Framing words belong to the form of a request, and do not name its subject.
_FRAMING_WORDS = """
    according advice ago also amount anything ask asked can chat conversation could current currently date
    describe described detail details discuss discussed discussion earlier ever everything explain find get
    give happen happened happening help idea ideas info information kind kinds know last latest like likely
    long many may mention mentioned might much must need number often ones please previous previously recall
    recent recently recommend recommendation recommendations recommended remember remind said say says shall
    show something sort specific suggest suggested suggestion suggestions talk talked talking tell thing
    things think time times tips told total type types use used want wanted way ways wondering would
"""
_FRAMING = frozenset(_FRAMING_WORDS.split())
_WORD = re.compile(r"[a-z]+")
# Only this many characters at each end of a long text are parsed, because that is where a question would be.
_END = 1000

_ASKS = {
    "when": r"when (?:did|was|were|is|are|do|does|will|has|have|had)|^when"
    r"|(?:what|which) (?:year|month|day|date)",
    "how_long": r"how (?:long|old|many (?:minutes|hours|days|weeks|months|years))",
    "amount": r"how (?:many|much|old|often|far)|number|total|amount|price|cost|percent(?:age)?",
    "name": r"who|where|which|names?|called|title",
    "i": r"i|my",
    "you": r"(?:did|have|had) you|your"
    r"|you(?: had| have|.ve)? (?:[a-z]{2,20}[a-df-z]ed|said|told|gave|wrote|made)",
    "now": r"current(?:ly)?|now(?:adays)?|latest|still|these days|any ?more|at the moment|up to date|most recent(?:ly)?"
    r"|newest|remain(?:s|ing)?",
    "past": r"did|was|were|had|used to|before|previous(?:ly)?|earlier|first|original(?:ly)?|ago|ever|initial(?:ly)?"
    r"|former(?:ly)?|old",
    "advice": r"suggest\w*|recommend\w*|should i|ideas?|advice|tips",
    "all": r"total|how many|how much|all|list|every|summar\w+|overall|over time|so far",
    "several": r"\w+, [^,]{1,80},? and",
}
ASKS = tuple(_ASKS)
_PATTERNS = {name: re.compile(rf"\b(?:{pattern})\b") for name, pattern in _ASKS.items()}


@dataclass(frozen=True)
class Query:
    # Its framing words and date words, which count for less.
    framing: str
    days: Days | None
    # Keys of _ASKS: the types of answer that it asks for, its time, and whether it is about "I" or "you".
    asks: frozenset[str]
    # False when a vector was given instead of text.
    has_text: bool
    # The zone of `days`.
    zone: tzinfo = UTC

    @property
    def period(self) -> tuple[datetime, datetime] | None:
        """The first and the last moment that the query asks about."""
        if self.days is None:
            return None
        start = datetime.combine(self.days.first, time.min, self.zone)
        end = datetime.combine(self.days.last, time.max, self.zone)
        return in_zone(start, UTC), in_zone(end, UTC)


def read_query(text: str, now: datetime, date_words: str | None = None) -> Query:
    """`date_words` are those of a text in another language, put into English."""
    if len(text) > 2 * _END:
        text = f"{text[:_END]} {text[-_END:]}"
    lowered = " ".join(text.lower().split())
    days, time_words = read_days(date_words or lowered, now.date())
    framing = " ".join([*sorted(_FRAMING.intersection(_WORD.findall(lowered))), time_words]).strip()
    asks = {name for name, pattern in _PATTERNS.items() if pattern.search(lowered)}
    if "you" in asks:
        asks.discard("i")
    return Query(framing, days, frozenset(asks), bool(text), now.tzinfo or UTC)
