"""Mixes the lines of histories.txt into chats, in the format of `reticent eval`.

A chat has several attributes. Some of them never change, so their later remarks must not take the first place.
"""

import random
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import cycle, product
from typing import NamedTuple

from benchmarks.fit.vectors import embedded
from benchmarks.updates.examples import FOLDS, Line, Pair, chatter_lines, lines_in, topic_lines

HELD_OUT = FOLDS
# How many histories a chat has. Two whose questions have this cosine may be about the same thing, and are kept apart.
_SIZES, _SAME_SUBJECT = (1, 1, 1, 2, 3, 6, 10, 12), 0.5
_REMARKED = 0.55
_NUMBER = re.compile(r"\d+")
_ASKS_NUMBER = re.compile(r"(?i)how (?:much|many)")
# Which of a history's statements a chat has, and how often. "later" is the replacement from another history.
_PLOTS = {("old", "new"): 30, ("old",): 36, ("new",): 6, ("old", "new", "later"): 24, (): 4}
# Every line is used with both. With the first, one person's messages to an assistant have no speaker.
_CASTS = (("Imani", "Rafael", "Sue"), ("Joel", "Petra", "Kenji"))
_REPLIES = (
    "Got it.",
    "That makes sense.",
    "Happy to help with that.",
    "Thanks for telling me.",
    "Here is one way.",
)


class History(NamedTuple):
    attribute: str
    present: str
    past: str
    old: str
    new: str
    remarks: tuple[str, ...]
    fold: int

    @property
    def is_group(self):
        return self.old[1] == ":"


@cache
def read_histories():
    folds = {"histories.txt": range(FOLDS), "histories_held_out.txt": [HELD_OUT]}
    rows = [
        (line.split(" | "), fold) for name in folds for line, fold in zip(lines_in(name), cycle(folds[name]))
    ]
    return [History(*row[:5], tuple(row[5:]), fold) for row, fold in rows]


def spoken(line, cast):
    """Return the speaker, if there is one, and the text."""
    names = dict(zip("ABC", cast, strict=True))
    line = line.format(**names)
    return (names[line[0]], line[3:]) if line[1] == ":" else (None if cast is _CASTS[0] else cast[0], line)


def _lines_of(history, cast):
    """The kinds are those of topics.txt, "p" for a question about the past, and "f" for one about a fixed fact."""
    kinds = "fpsnoo" if history.new == "-" else "qpsnoo"
    lines = []
    for kind, line in zip(kinds, (*history[1:5], *history.remarks), strict=True):
        if line != "-":
            speaker, text = spoken(line, cast)
            lines.append(
                Line(text, None if kind in "qpf" else speaker, history.fold, (), kind, (history.old, cast))
            )
    return lines


def taught_lines():
    return [
        line
        for one in read_histories()
        if one.fold != HELD_OUT
        for cast in _CASTS
        for line in _lines_of(one, cast)
    ]


def pairs():
    """Each statement with its replacement, its remarks, and the news of another attribute."""
    found = []
    for fold in range(FOLDS):
        own = [one for one in read_histories() if one.fold == fold]
        for number, history in enumerate(own):
            cast = _CASTS[number % 2]
            old, *later = (line for line in _lines_of(history, cast) if line.kind in "sno")
            found += [Pair(old, line, line.kind == "n", "histories") for line in later]
            others = (one for one in own[number + 9 :: 7] if one.attribute != history.attribute)
            for other, _ in zip(
                (one for one in others if one.is_group == history.is_group), range(4), strict=False
            ):
                found += [
                    Pair(old, line, False, "histories") for line in _lines_of(other, cast) if line.kind == "n"
                ]
    return found


def plain_histories():
    """Histories made of the lines of topics.txt. People often do say it that plainly."""
    draw, by_kind = random.Random(0), defaultdict(list)
    lines = [line for line in topic_lines()[0] if "{" not in line.text and line.text[1] != ":"]
    for line in lines:
        for topic in line.topics:
            by_kind[topic, line.fold, {"e": "n", "o": "t"}.get(line.kind, line.kind)].append(line.text)
    for old in (line for line in lines if line.kind == "s"):
        topic = draw.choice(old.topics)
        questions = [line.text for line in lines if line.kind == "q" and line.topics == (topic,)]
        news, remarks = by_kind[topic, old.fold, "n"], by_kind[topic, old.fold, "t"]
        if news and remarks:
            asked = draw.choice(questions), "-"
            yield History(topic, *asked, old.text, draw.choice(news), (draw.choice(remarks),), old.fold)


def chats(fold, rounds):
    """Each history of the fold is in one chat of each round."""
    draw = random.Random(fold)
    own = [one for one in (*read_histories(), *plain_histories()) if one.fold == fold]
    subjects = dict(zip(own, embedded([spoken(one.present, _CASTS[0])[1] for one in own]), strict=True))
    later = _later_news(own)
    chatter = [line.text for line in chatter_lines() if fold in (line.fold, HELD_OUT)]
    for turn, is_group in product(range(rounds), (False, True)):
        # A chat has one voice, so that the voice does not give away which lines belong together.
        left = sorted(
            (one for one in own if one.is_group == is_group), key=lambda one: (_voice(one), draw.random())
        )
        while left:
            chosen, size = [], draw.choice(_SIZES)
            for one in left[: 4 * size]:
                if len(chosen) < size and all(
                    one.attribute != other.attribute and subjects[one] @ subjects[other] < _SAME_SUBJECT
                    for other in chosen
                ):
                    chosen.append(one)
            left = [one for one in left if one not in chosen]
            noise = [
                f"{draw.choice('ABC')}: " * is_group + text
                for text in draw.sample(chatter, draw.randint(1, 3 * size))
            ]
            yield _chat(chosen, later, noise, _CASTS[turn % 2], draw) | {"fold": fold}


def _later_news(histories):
    """Return, for each history, the replacements of the others that have the same question."""
    by_question = defaultdict(list)
    for one in histories:
        by_question[one.present.lower().rstrip("?"), one.is_group].append(one)
    return {
        one: [other.new for other in same if other.new not in ("-", one.new)]
        for same in by_question.values()
        for one in same
    }


def _voice(history):
    text = " ".join((history.old, *history.remarks))
    return history.old[3 * history.is_group].isupper(), "." in text, len(text) > 200


def _statements(history, later, draw):
    """Return the statements that one chat has of a history, in order."""
    if history.new == "-":
        return [history.old]
    if (
        len(numbers := _NUMBER.findall(history.old)) == 1
        and _ASKS_NUMBER.match(history.present)
        and draw.random() < 0.3
    ):
        return [_NUMBER.sub(str(int(numbers[0]) + step), history.old) for step in range(draw.randint(2, 8))]
    [plot] = draw.choices(list(_PLOTS), list(_PLOTS.values()))
    lines = {"old": history.old, "new": history.new, "later": draw.choice(later[history] or [None])}
    return [lines[name] for name in plot if lines[name]]


def _chat(histories, later, noise, cast, draw):
    timed, questions = [(draw.random(), f"chatter {number}", line) for number, line in enumerate(noise)], []
    for number, history in enumerate(histories):
        lines, start = _statements(history, later, draw), draw.uniform(0, 0.5)
        times = [start, *sorted(draw.uniform(start + 0.1, 1) for _ in lines[1:])]
        ids = [f"statement {number} {at}" for at in range(len(lines))]
        timed += zip(times, ids, lines, strict=False)
        remarks = {
            f"remark {number} {at}": one
            for at, one in enumerate(history.remarks)
            if draw.random() < _REMARKED
        }
        timed += [(draw.uniform(start / 2, 1.1), *remark) for remark in remarks.items()]
        if len(ids) > 1:
            asked = [
                ("present", history.present, ids[-1:], ids[:-1]),
                ("past", history.past, ids[:-1], ids[-1:]),
            ]
        else:
            asked = [("unchanged" if ids else "unknown", history.present, ids, list(remarks))]
        questions += [
            {"type": kind, "text": spoken(text, cast)[1], "evidence": right, "rivals": wrong}
            for kind, text, right, wrong in asked
            if text != "-"
        ]

    messages, day, is_group = [], datetime(2024, 1, 1, tzinfo=UTC), histories[0].is_group
    for position, (_, name, line) in enumerate(sorted(timed)):
        if name.startswith("statement") or draw.random() < 0.4:
            day += timedelta(days=draw.randint(3, 20))
        speaker, text = spoken(line, cast)
        place = {"session": "chat" if is_group else str(day.date()), "at": day + timedelta(minutes=position)}
        messages.append({"id": name, "role": "user", "speaker": speaker, "text": text, **place})
        if not is_group and len(timed) % 3:
            messages.append(
                {"id": f"reply {position}", "role": "assistant", "text": draw.choice(_REPLIES), **place}
            )
    return {"messages": messages, "questions": questions}
