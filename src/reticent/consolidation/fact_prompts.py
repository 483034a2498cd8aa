"""What a model is asked about facts, and how its answers are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from reticent.consolidation.extraction import Fact
from reticent.consolidation.json_model import JsonModel
from reticent.core import limits
from reticent.core.escaping import escape_line, escape_list_item, escape_speaker, wrap_in_tag
from reticent.core.fields import make_storable
from reticent.errors import Unavailable

_WORTH_KEEPING = "lasting facts about people and things: preferences, circumstances, plans, decisions"
_EXTRACTING = """\
You keep notes for an assistant. From the speaker's new messages, numbered [1], [2] and so on, draw what is worth \
keeping: {worth}.
Turns marked (T1), (T2) and known facts marked (F1), (F2) only help you to understand them: draw no facts from those.
Write each fact as one sentence that stands alone, names its subject, and is in the language of its message. Turn \
words such as "yesterday" into dates, counted from the day of the message.
Its key names its subject and what it is about, and not its value, in lower case, such as ana.home_city. A later fact \
with the same key replaces it. So when a message changes or corrects a known fact, whoever stated that, use that \
fact's key, and never use it for another matter or another person.
Its sources are the numbers of its new messages. Its context has the marks, such as T2, of the turns and known facts \
without which you could not have written it.
Leave out questions, guesses, small talk and what a known fact already says. If there is nothing, give an empty list."""
_MATCHING = """\
Say which new facts replace which old facts. A new fact replaces an old one only if both are about the same matter of \
the same subject, so that the old one is changed, corrected or repeated. If none does, give an empty list."""
_CHECKING = """\
Each fact lists its sources. Give the numbers of the facts that follow from their own sources alone. Leave out a fact \
if it says anything that they do not, even something likely. Other wording, the speaker's name and dates that are \
counted from a source's day are fine."""
# A long turn is shown by its two ends. The question that a message answers is usually at one of them.
_TURN_END = 500


class _Fact(BaseModel):
    text: str
    key: str
    sources: list[int] = []
    context: list[str] = []


class _Facts(BaseModel):
    facts: list[_Fact]


class _Replacement(BaseModel):
    new: int
    old: int


class _Replacements(BaseModel):
    replacements: list[_Replacement] = []


class _Supported(BaseModel):
    supported: list[int] = []


class Turn(NamedTuple):
    """A message. `at` is in the zone of its chat or its user. Facts are drawn only from new ones."""

    id: str
    speaker: str | None
    text: str
    at: datetime
    is_new: bool


class KnownFact(NamedTuple):
    id: str
    key: str
    text: str
    at: datetime


@dataclass(frozen=True)
class Extracted:
    fact: Fact
    # The ids of the other turns and the known facts that it draws on.
    context: list[str]


def extract_facts(
    model: JsonModel, turns: Sequence[Turn], known: Sequence[KnownFact], worth: str | None
) -> list[Extracted]:
    """Ask for the facts in the new turns, which have one speaker."""
    new = [turn for turn in turns if turn.is_new]
    ids = {f"T{number}": turn.id for number, turn in enumerate((t for t in turns if not t.is_new), 1)}
    ids |= {f"F{number}": fact.id for number, fact in enumerate(known, 1)}
    sections = {
        "speaker": escape_line(new[0].speaker or ""),
        "known_facts": "\n".join(
            f"(F{number}) {escape_line(fact.key)}, said on {fact.at.date()}: {escape_list_item(fact.text)}"
            for number, fact in enumerate(known, 1)
        ),
        "messages": _transcript(turns),
    }
    instructions = _EXTRACTING.format(worth=worth or _WORTH_KEEPING)
    answer = model.ask(instructions, _in_tags(sections), _Facts)
    found = [Extracted(_validate(fact, len(new)), _cited(fact.context, ids)) for fact in answer.facts]
    return _with_uncited_context(model, found, turns, known)


def _with_uncited_context(
    model: JsonModel, found: list[Extracted], turns: Sequence[Turn], known: Sequence[KnownFact]
) -> list[Extracted]:
    """A fact may paraphrase context without citing it, and would then outlive that text's erasure.

    So a second request sees only what was cited. A fact that does not follow from that derives from all the context.
    """
    new = [turn for turn in turns if turn.is_new]
    context = [*(turn.id for turn in turns if not turn.is_new), *(fact.id for fact in known)]
    said = {turn.id: _dated(turn) for turn in turns} | {
        fact.id: escape_list_item(fact.text) for fact in known
    }
    doubtful = []
    for one in found:
        ids = [*(new[index].id for index in one.fact.sources), *one.context]
        is_quoted = any(one.fact.text.casefold() in said[id].casefold() for id in ids)
        if len(one.context) < len(context) and not is_quoted:
            doubtful.append((one, ids))
    if not doubtful:
        return found
    cited = [id for id in said if any(id in ids for _, ids in doubtful)]
    marks = {id: f"S{number}" for number, id in enumerate(cited, 1)}
    sections = {
        "sources": "\n".join(f"({mark}) {said[id]}" for id, mark in marks.items()),
        "facts": "\n".join(
            f"[{number}] (from {', '.join(marks[id] for id in ids)}) {escape_list_item(one.fact.text)}"
            for number, (one, ids) in enumerate(doubtful, 1)
        ),
    }
    supported = model.ask(_CHECKING, _in_tags(sections), _Supported).supported
    unsupported = [one for number, (one, _) in enumerate(doubtful, 1) if number not in supported]
    return [Extracted(one.fact, context) if one in unsupported else one for one in found]


def _dated(turn: Turn) -> str:
    day = turn.at.date()
    return f"{day:%A} {day}, {escape_speaker(turn.speaker or '')}: {escape_list_item(_shown(turn))}"


def _shown(turn: Turn) -> str:
    if turn.is_new or len(turn.text) <= 2 * _TURN_END:
        return turn.text
    return f"{turn.text[:_TURN_END]} … {turn.text[-_TURN_END:]}"


def find_replaced(model: JsonModel, new: Sequence[Fact], old: Sequence[KnownFact]) -> list[list[str]]:
    """Return the ids of the old facts that each new one replaces. The answer is numbers, so no old text gets out."""
    sections = {
        tag: "\n".join(f"[{number}] {escape_list_item(text)}" for number, text in enumerate(texts, 1))
        for tag, texts in {"old_facts": [f.text for f in old], "new_facts": [f.text for f in new]}.items()
    }
    pairs = {
        (pair.new, pair.old) for pair in model.ask(_MATCHING, _in_tags(sections), _Replacements).replacements
    }
    return [
        [fact.id for old_number, fact in enumerate(old, 1) if (number, old_number) in pairs]
        for number in range(1, len(new) + 1)
    ]


def _in_tags(sections: dict[str, str]) -> str:
    return "\n".join(wrap_in_tag(tag, text, sections) for tag, text in sections.items() if text)


def _transcript(turns: Sequence[Turn]) -> str:
    lines, day, new, others = [], None, 0, 0
    for turn in turns:
        if turn.at.date() != day:
            day = turn.at.date()
            lines.append(f"{day:%A} {day}")
        if turn.is_new:
            new += 1
            lines.append(f"[{new}] {escape_list_item(turn.text)}")
        else:
            others += 1
            lines.append(
                f"(T{others}) {escape_speaker(turn.speaker or '')}: {escape_list_item(_shown(turn))}"
            )
    return "\n".join(lines)


def _cited(marks: list[str], ids: dict[str, str]) -> list[str]:
    """If a mark is unknown, the fact may draw on anything that was shown, and must be forgotten with any of it."""
    cited = {mark.strip("()[] ").upper() for mark in marks} - {""}
    return [id for mark, id in ids.items() if mark in cited or not cited <= ids.keys()]


def _validate(fact: _Fact, message_count: int) -> Fact:
    text, key = make_storable(fact.text).strip(), re.sub(r"\s+", "_", make_storable(fact.key).strip().lower())
    if not (0 < len(text) <= limits.TEXT_CHARACTERS and 0 < len(key) <= limits.ID_CHARACTERS):
        raise Unavailable("The model returned a fact whose text or key is empty or too long.")
    if fact.sources and all(0 < number <= message_count for number in fact.sources):
        return Fact(text, key, sorted({number - 1 for number in fact.sources}))
    # Without valid sources, the fact derives from every message, so only those who may read them all can read it.
    return Fact(text, key, list(range(message_count)))
