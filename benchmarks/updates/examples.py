"""Turns the three text files into labelled pairs. Every fourth line or group is held out."""

import random
import re
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
FOLDS = 4
_SPEAKER = re.compile(r"([A-Z][a-z]+(?: [A-Z][a-z]+)?): (.*)")
_NOT_SPEAKERS = ("Recap", "Policy", "Room")
_NAMES = ("Ana", "Bilal", "Grace", "Hugo", "Wen", "Tomas")
# How many pairs of unrelated lines are drawn. In a recall, nearly all pairs are such.
_UNRELATED = 30_000


class Line(NamedTuple):
    text: str
    speaker: str | None
    fold: int
    # Only lines of topics.txt have these.
    topics: tuple[str, ...] = ()
    kind: str = ""


class Pair(NamedTuple):
    old: Line
    new: Line
    is_change: bool
    # "topics", "written", "unrelated", or "adjacent" for a message that directly follows the other.
    source: str


def _lines(name):
    return [line for line in (FOLDER / name).read_text().splitlines() if line and not line.startswith("#")]


def topic_lines():
    """Return the lines, and the topics that are marked as distinct. Each line comes with and without a speaker."""
    lines, distinct, topic = [], set(), ""
    for number, line in enumerate(_lines("topics.txt")):
        if line.startswith("["):
            topic = line[1 : line.index("]")]
            distinct |= {topic} if line.endswith("distinct") else set()
        else:
            lines.append(Line(line[2:], None, number % FOLDS, (topic,), line[0]))
    draw = random.Random(0)
    states = [line for line in lines if line.kind == "s"]
    for first in states * 2:
        second = draw.choice([one for one in states if one.fold == first.fold and one.topics != first.topics])
        text = first.text + draw.choice((" and ", ", ", ". ")) + second.text
        lines.append(Line(text, None, first.fold, first.topics + second.topics, "s"))
    named = [line._replace(speaker=draw.choice(_NAMES[:2])) for line in lines if line.kind != "q"]
    return lines + named, distinct


def chatter_lines():
    lines = [Line(text, None, number % FOLDS) for number, text in enumerate(_lines("chatter.txt"))]
    return lines + [line._replace(speaker=_NAMES[number % 3]) for number, line in enumerate(lines)]


def written_pairs():
    pairs, groups = [], 0
    for line in _lines("pairs.txt"):
        groups += line[0] == "="
        match = _SPEAKER.fullmatch(line[2:])
        if match and not match[1].startswith(_NOT_SPEAKERS):
            said = Line(match[2], match[1], groups % FOLDS)
        else:
            said = Line(line[2:], None, groups % FOLDS)
        if line[0] == "=":
            old = said
        else:
            pairs.append(Pair(old, said, line[0] in "+~", "adjacent" if line[0] in "~x" else "written"))
    return pairs


def all_pairs():
    """Both lines of a pair are of one fold, so that a held-out line is never seen in training."""
    lines, distinct = topic_lines()
    written, chatter = written_pairs(), chatter_lines()
    pairs = list(written)
    for old, new in permutations(lines, 2):
        if (
            old.fold != new.fold
            or old.kind not in "sn"
            or len(new.topics) > 1
            or new.topics[0] not in old.topics
        ):
            continue
        if bool(old.speaker) != bool(new.speaker) or new.text in old.text:
            continue
        if old.speaker != new.speaker or new.kind in "toq":
            pairs.append(Pair(old, new, False, "topics"))
        elif (old.kind == "s" and new.kind in "ne") or (new.kind in "sn" and new.topics[0] in distinct):
            pairs.append(Pair(old, new, True, "topics"))
    others = list(dict.fromkeys(line for pair in written for line in pair[:2]))
    unrelated = [
        Pair(old, new, False, "unrelated")
        for olds, news in ((lines + others + chatter, chatter), (lines + chatter, lines))
        for old, new in product(olds, news)
        if old.fold == new.fold
        and bool(old.speaker) == bool(new.speaker)
        and old.text != new.text
        and not set(old.topics) & set(new.topics)
    ]
    return pairs + random.Random(0).sample(unrelated, _UNRELATED)
