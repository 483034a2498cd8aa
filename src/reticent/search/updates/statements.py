"""Reads what a text asserts: its words, values, names, subjects and signs of change."""

import re
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from reticent.embeddings.language import is_foreign
from reticent.profiles.glosses.gloss import gloss
from reticent.search.updates import english

# Bounds the work for a long text. News comes at its start or its end.
_END = 600
_SHORT_QUESTION = 14
_SMALL_TALK_WORDS = 3
_WORDS_BEFORE, _WORDS_AFTER = 4, 2
_SENTENCE = re.compile(r"(?:[^.!?;\n]|\.(?=\w))+[.!?;]*")
_CLAUSE_BREAK = re.compile(r", | (?=but |so )| - ")
_TOKEN = re.compile(r"[$€£]?\w+(?:(?:[-.@_]|(?<=\d)[,:/](?=\d))\w+)*%?")
# What parts the items of a list. The comma in "May 12, 2026" and in "Friday, June 5" does not.
_ITEM_BREAK = re.compile(r"(?<!day), (?!(?:19|20)\d\d\b)| (?=and )")
_CLOCK_RANGE = re.compile(r"(?<=:\d\d)-(?=\d\d?:\d\d)")
_POSSESSIVE = re.compile(r"(?<=[A-Z][a-z])([a-z]*)(?<!\bIt)(?<!\bHe)(?<!\bShe)['\u2019]s\b")
_APOSTROPHES = str.maketrans("", "", "'\u2019")
_CLOCK = re.compile(r"\d{1,2}:\d\d(?:[ap]m)?|\d{1,2}[ap]m")
_AMOUNT = re.compile(r"([\d.]+)([a-z]{0,3})")
_CUE_OF = {word: cue for cue, words in english.CUE_WORDS.items() for word in words}
_CHANGES = english.CUE_WORDS["replaces"] | {"changes"}
_CALENDAR = english.MONTHS | english.WEEKDAYS

# Its type, and its text.
Value = tuple[str, str]


@dataclass(slots=True)
class Statement:
    """Questions, wishes, conditions and quoted speech are left out of all but `text` and `lowered`."""

    text: str = ""
    lowered: str = ""
    is_foreign: bool = False
    words: set[str] = field(default_factory=set)
    cues: set[str] = field(default_factory=set)
    # The words of the sentences that say that something was replaced or has ended.
    changed_words: set[str] = field(default_factory=set)
    # By type, such as "day" or "clock". What the text gives up ("from Monday") is in `given_up` instead.
    values: dict[str, set[str]] = field(default_factory=dict)
    given_up: set[str] = field(default_factory=set)
    # For each type of value, the words that come just before or after one.
    labels: dict[str, set[str]] = field(default_factory=dict)
    # For each value, the words near it in its item of a list, which say what it is the value of.
    subjects: dict[Value, set[str]] = field(default_factory=dict)
    # The weekdays that are part of a thing's name, as in "the Monday class".
    naming_days: set[str] = field(default_factory=set)
    topics: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    # The people other than the speaker whom it is about.
    others: set[str] = field(default_factory=set)
    # The names that follow a relation of which one may have several, as in "my sister Ana".
    relatives: set[str] = field(default_factory=set)
    has_money: bool = False
    is_first_person: bool = False
    has_speaker_as_subject: bool = False
    is_empty: bool = True
    # The share of its characters that are in wishes and conditions.
    unreal: float = 0
    # Its `wording_features`, once they have been needed.
    wording: NDArray[np.intp] | None = None

    @property
    def all_values(self) -> set[str]:
        return set().union(*self.values.values())

    @property
    def is_bygone(self) -> bool:
        """A move does not change "I grew up in Leeds"."""
        return not self.topics and english.BYGONE.search(self.lowered) is not None

    @property
    def is_permanent(self) -> bool:
        """Only words that say so outright can end an allergy."""
        return self.is_bygone or (not self.topics and english.LASTING.search(self.lowered) is not None)

    @property
    def is_small_talk(self) -> bool:
        """A short remark such as "Ha, good choice" is about no one, and gives no name, value or topic."""
        has_substance = self.is_first_person or self.names or self.values or self.topics or self.cues
        return not has_substance and len(self.words) <= _SMALL_TALK_WORDS


def normalise(text: str) -> str:
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    return _POSSESSIVE.sub(r"\1", gloss(text).text).translate(_APOSTROPHES).strip()


def is_short_question(text: str) -> bool:
    lowered = normalise(text).lower()
    return len(lowered.split()) <= _SHORT_QUESTION and (
        "?" in lowered or bool(english.QUESTION_START.match(lowered))
    )


def read_statement(text: str, whole: bool = False) -> Statement:
    """With `whole`, questions and hypotheticals are read too."""
    text, was_foreign = normalise(text), is_foreign(text)
    statement = Statement(text, text.lower(), was_foreign)
    for sentence in _SENTENCE.findall(english.QUOTED_SPEECH.sub("", text)):
        asserted, is_unreal = (sentence, False) if whole else _asserted_part(sentence.strip())
        if asserted:
            _add_sentence(statement, asserted)
        if is_unreal:
            statement.unreal += (len(sentence) - len(asserted)) / len(text)
    return statement


def _asserted_part(sentence: str) -> tuple[str, bool]:
    """Return the clauses before any question or hypothetical, and whether it was a hypothetical that followed."""
    clauses = _CLAUSE_BREAK.split(sentence)
    if "?" in sentence:
        clauses.pop()
    for position, clause in enumerate(clauses):
        lowered = clause.lower()
        is_question = bool(english.QUESTION_START.match(lowered))
        if is_question or english.UNREAL.search(lowered):
            return ", ".join(clauses[:position]), not is_question
    return ", ".join(clauses), False


def _add_sentence(statement: Statement, sentence: str) -> None:
    sentence = _CLOCK_RANGE.sub(" to ", english.IDIOMS.sub("", sentence))
    tokens = _TOKEN.findall(sentence)
    lowered = [english.ABBREVIATIONS.get(word, word) for word in map(str.lower, tokens)]
    cues = {match.lastgroup or "" for match in english.CUE_PHRASE.finditer(sentence.lower())}
    is_change = not _CHANGES.isdisjoint(lowered)
    words: list[str] = []
    item_starts = set(accumulate(len(_TOKEN.findall(item)) for item in _ITEM_BREAK.split(sentence)))
    # Each value, how many words came before it, and its item. `edges` has the words before each item.
    places: list[tuple[Value, int, int]] = []
    edges = [0]
    for position, (token, word) in enumerate(zip(tokens, lowered, strict=True)):
        if position in item_starts:
            edges.append(len(words))
        if word in _CUE_OF:
            cues.add(_CUE_OF[word])
            continue
        if word in english.STOP_WORDS:
            continue
        before, after = (
            lowered[max(position - 2, 0) : position],
            "".join(lowered[position + 1 : position + 2]),
        )
        value = _read_value(token, word, "".join(before[-1:]), after)
        is_given_up = bool(before) and _gives_up(before, lowered[position + 1 : position + 6])
        # "The earlier token X"
        is_given_up |= value is not None and value[0] == "code" and not english.FORMER.isdisjoint(before)
        if value is None:
            stem = english.RELATIONS.get(word) or english.stem(word)
            words.append(stem)
            is_name = token[0].isupper() and not token.isupper()
            if is_given_up:
                statement.given_up.add(stem)
            elif is_name and position and word not in english.MONEY:
                statement.names.add(stem)
                if before[-1] in english.RELATIONS.keys() - english.PARTNERS_AND_MANAGERS:
                    statement.relatives.add(stem)
            if position < 4 and (word in english.RELATIONS or (is_name and _is_subject(before, after))):
                statement.others.add(stem)
        elif is_given_up or (
            after == "to" and "from" in lowered[max(position - 4, 0) : position] and is_change
        ):
            statement.given_up.add(value[1])
        else:
            statement.values.setdefault(value[0], set()).add(value[1])
            statement.labels.setdefault(value[0], set()).update(words[-2:], _unit(after))
            places.append((value, len(words), len(edges)))
            if value[0] == "weekday" and _is_named_by_day("".join(before[-1:]), after):
                statement.naming_days.add(value[1])
    _add_subjects(statement, words, places, [*edges, len(words)])
    if not english.THIRD_PERSON.isdisjoint(lowered[:2]):
        statement.others.add("")
    statement.has_money |= any(word[0] in "$€£" or word in english.MONEY for word in lowered)
    statement.is_empty &= not tokens
    statement.is_first_person |= not english.FIRST_PERSON.isdisjoint(lowered)
    statement.has_speaker_as_subject |= not english.FIRST_PERSON_SUBJECT.isdisjoint(lowered)
    statement.words.update(words)
    statement.topics.update(
        match.lastgroup or "" for match in english.STATES_TOPIC.finditer(sentence.lower())
    )
    if "denies" in cues:
        cues = cues - {"replaces", "ends", "denies"} | {"stays"}
    statement.cues |= cues
    if "replaces" in cues or "ends" in cues:
        statement.changed_words.update(words)


def _add_subjects(
    statement: Statement, words: list[str], places: list[tuple[Value, int, int]], edges: list[int]
) -> None:
    """In a list of values, each one's subject is within its own item."""
    is_list = len({item for _, _, item in places}) > 1
    for value, place, item in places:
        first, last = edges[item - 1 : item + 1] if is_list else (0, len(words))
        near = words[max(place - _WORDS_BEFORE, first) : min(place + _WORDS_AFTER, last)]
        statement.subjects.setdefault(value, set()).update(set(near) - english.UNITS)


def _unit(word: str) -> list[str]:
    return [english.stem(word)] if word.isalpha() and word not in english.NO_UNITS else []


def _is_named_by_day(before: str, after: str) -> bool:
    is_noun = after.isalpha() and after not in english.NO_UNITS and after not in english.AFTER_A_DATE
    return is_noun and after not in _CUE_OF and before not in english.BEFORE_A_DATE


def _is_subject(before: list[str], after: str) -> bool:
    return (not before or before[-1] in english.RELATIONS) and bool(english.VERB.fullmatch(after))


def _gives_up(before: list[str], after: list[str]) -> bool:
    """Look past an article or a month, as in "from the 3rd" and "from May 6"."""
    marker = before[0] if before[-1] == "the" or before[-1] in english.MONTHS else before[-1]
    if marker == "from":
        return "to" in after
    if marker in ("of", "than"):
        return before[0] in ("instead", "rather")
    return marker in english.BEFORE_OLD_VALUE


def _read_value(token: str, word: str, before: str, after: str) -> Value | None:
    word = english.NUMBERS.get(word, word)
    if word.isalpha():
        if (day := word.removesuffix("s")) not in _CALENDAR or token in ("may", "march"):
            return None
        return "month" if day in english.MONTHS else "weekday", day
    if "@" in word:
        return "address", word
    if before in english.ENUMERATED or not any(map(str.isdigit, word)):
        return None
    word = word.replace(",", "")
    if ordinal := english.ORDINAL.fullmatch(word):
        return "day", ordinal[1]
    if _CLOCK.fullmatch(word) or (
        word.isdigit() and len(word) < 3 and (after in english.CLOCK or before == "at")
    ):
        return "clock", word.rstrip("apm").removesuffix(":00")
    if word.isdigit() and len(word) < 3 and (before in english.MONTHS or after in english.MONTHS):
        return "day", word
    if len(token) == 4 and word.isdigit() and word[:2] in ("19", "20"):
        return "year", word
    if word[0] in "$€£" or after in english.MONEY:
        return "number", word.lstrip("$€£")
    if word[-1] == "%":
        return "percent", word
    if amount := _AMOUNT.fullmatch(word):
        return "number", amount[1]
    return "code", word
