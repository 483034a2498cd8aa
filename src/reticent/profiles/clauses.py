"""Finds the clauses in which a writer asserts something: no questions, quotations, pasted text or suppositions."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from reticent.profiles.english import facet_patterns, sentence_patterns

_SENTENCE_END = re.compile(r"[.!?\u2026](?=\s|$)|\n")
_EDGES = " \t\r\n,;:.!?-*\u2022\u2026\0"
_MAX_CLAUSE = 240


class Clause(NamedTuple):
    """`text` is for the classifier. It has the subject that the span may only imply."""

    start: int
    end: int
    text: str
    is_question: bool


def find_clauses(text: str, owner_names: Sequence[str] | None = None) -> Iterator[Clause]:
    """Pass `owner_names` for a note, which may speak of its owner in the third person."""
    own = _own_words(text)
    for start, end in _sentences(own):
        sentence = own[start:end]
        if sentence_patterns.JOKE.search(sentence):
            continue
        is_question = "?" in sentence.rstrip()[-3:]
        if unasserted := sentence_patterns.UNASSERTED.search(sentence):
            # Keep only the whole clauses before it.
            breaks = sentence_patterns.CLAUSE_BREAK.finditer(sentence, 0, unasserted.end())
            end, is_question = start + max((found.start() for found in breaks), default=0), False
        spans = list(_split(own, start, end))
        for span in spans:
            yield from _with_subjects(own, *span, owner_names, is_question and span == spans[-1])


def _own_words(text: str) -> str:
    """Blank out what is not the writer's own, keeping every position."""
    text = sentence_patterns.QUOTATION.sub(lambda found: "\0" * len(found[0]), text).replace("\u2019", "'")
    if borrowed := sentence_patterns.BORROWED_TEXT.search(text):
        text = text[: borrowed.start()]
    speakers = list(sentence_patterns.SPEAKER_LINE.finditer(text))
    return text[: speakers[0].start()] if len(speakers) > 1 else text


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for found in _SENTENCE_END.finditer(text):
        if not sentence_patterns.ABBREVIATION.search(text, max(found.end() - 6, 0), found.end()):
            yield start, found.end()
            start = found.end()
    yield start, len(text)


def _split(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for found in sentence_patterns.CLAUSE_BREAK.finditer(text, start, end):
        joint = sentence_patterns.JOINT_SUBJECT.match(text[start : min(found.end() + 2, start + 60)].lstrip())
        if found.start() > start and not (
            joint and found[0].strip() == "and" and len(joint[0]) >= found.end() - start - 1
        ):
            yield start, found.start()
            start = found.end()
    yield start, end


def _with_subjects(
    text: str, start: int, end: int, owner_names: Sequence[str] | None, ends_question: bool
) -> Iterator[Clause]:
    """Trim a clause, and split it again wherever a second verb shares its subject."""
    start, end = _trim(text, start, end)
    if filler := sentence_patterns.FILLER.match(text[start:end]):
        start, end = _trim(text, start + filler.end(), end)
    if start == end:
        return
    if end - start > _MAX_CLAUSE:
        # Text without punctuation is too long for a profile, but an allergy in it must not be lost.
        for allergy in facet_patterns.OWN_ALLERGY.finditer(text, start, end):
            stop = (
                end
                if end - allergy.end() <= 60
                else max(text.rfind(" ", 0, allergy.end() + 60), allergy.end())
            )
            yield Clause(allergy.start(), stop, text[allergy.start() : stop], False)
        return
    if name := sentence_patterns.INTRODUCTION.match(text, start, end):
        yield Clause(start, name.end(), name[0], False)
        yield Clause(name.end() + 2, end, f"I am {text[name.end() + 2 : end]}", False)
        return
    whole = _in_first_person(text[start:end], owner_names)
    is_own = bool(sentence_patterns.FIRST_PERSON.match(whole))
    is_question = bool(sentence_patterns.QUESTION.match(whole)) or (ends_question and not is_own)
    breaks = list(sentence_patterns.SHARED_SUBJECT.finditer(text, start, end)) if is_own else []
    first_end = breaks[0].start() if breaks else end
    yield Clause(start, first_end, _in_first_person(text[start:first_end], owner_names), is_question)
    for found, following in pairwise([*breaks, None]):
        if found is not None:
            stop = following.start() if following else end
            subject = "I " if found["be"] is None else "I am "
            yield Clause(found.end(), stop, subject + text[found.end() : stop], False)


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    stripped = text[start:end].lstrip(_EDGES)
    start = end - len(stripped)
    return start, start + len(stripped.rstrip(_EDGES))


def _in_first_person(clause: str, owner_names: Sequence[str] | None) -> str:
    """Turn a note's "The user lives in Leeds", "Ana lives in Leeds" or "Lives in Leeds" into "I live in Leeds"."""
    if owner_names is None:
        return clause
    names = "|".join([sentence_patterns.OWNER, *map(re.escape, owner_names)])
    if subject := re.match(rf"(?:{names})('s)? ", clause, re.IGNORECASE):
        clause = clause[subject.end() :]
        if subject[1]:
            return f"my {clause}"
    elif not sentence_patterns.SUBJECTLESS.match(clause):
        return clause
    words = clause.split(" ")
    for place, word in enumerate(words[:2]):
        if sentence_patterns.SUBJECTLESS.fullmatch(word):
            words[place] = sentence_patterns.FIRST_PERSON_VERBS.get(
                word.lower(), word.lower().removesuffix("s")
            )
            break
    return " ".join(["I", *words])
