"""Mixes the lines of histories.txt into chats, in the format of `reticent eval`.

A chat has several attributes. Some of them never change, so their later remarks must not take the first place.
"""

import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from benchmarks.updates.examples import FOLDS, chatter_lines, lines_in

HELD_OUT = FOLDS
_ATTRIBUTES, _CHATTER, _UNCHANGED = 5, 6, 0.3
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
    remarks: list[str]
    fold: int

    @property
    def is_group(self):
        return self.old[1] == ":"


def read_histories():
    rows = [line.split(" | ") for line in lines_in("histories.txt")]
    return [
        History(*row[:5], row[5:], HELD_OUT if number % 3 == 2 else number // 3 % FOLDS)
        for number, row in enumerate(rows)
    ]


def spoken(line, cast=_CASTS[0]):
    """Return the speaker, if there is one, and the text."""
    names = dict(zip("ABC", cast, strict=True))
    line = line.format(**names)
    return (names[line[0]], line[3:]) if line[1] == ":" else (None, line)


def chats(fold, rounds):
    """Each history of the fold is in one chat of each round."""
    draw = random.Random(fold)
    for turn in range(rounds):
        for is_group in (False, True):
            left = [one for one in read_histories() if (one.fold, one.is_group) == (fold, is_group)]
            draw.shuffle(left)
            while left:
                chosen = list({one.attribute: one for one in left}.values())[:_ATTRIBUTES]
                left = [one for one in left if one not in chosen]
                yield _chat(chosen, _CASTS[turn % 2], draw) | {"fold": fold}


def _chat(histories, cast, draw):
    is_group, owner = histories[0].is_group, draw.choice((None, cast[0]))
    timed, questions = [], []
    for number, history in enumerate(histories):
        old, new, start = f"old {number}", f"new {number}", draw.uniform(0, 0.4)
        timed.append((start, old, history.old))
        timed += [
            (draw.uniform(start / 2, 1.1), f"remark {number} {at}", one)
            for at, one in enumerate(history.remarks)
        ]
        if history.new == "-" or draw.random() < _UNCHANGED:
            asked = [("fact" if history.new == "-" else "unchanged", history.present, old, [])]
        else:
            timed.append((draw.uniform(start + 0.1, 1), new, history.new))
            asked = [("present", history.present, new, [old]), ("past", history.past, old, [new])]
        questions += [
            {"type": kind, "text": spoken(text, cast)[1], "evidence": [right], "rivals": wrong}
            for kind, text, right, wrong in asked
        ]
    for number, line in enumerate(draw.sample(chatter_lines(), _CHATTER)):
        timed.append((draw.random(), f"chatter {number}", f"{draw.choice('ABC')}: " * is_group + line.text))

    messages, day = [], datetime(2024, 1, 1, tzinfo=UTC)
    for position, (_, name, line) in enumerate(sorted(timed)):
        if name.startswith("new") or draw.random() < 0.6:
            day += timedelta(days=draw.randint(3, 40))
        speaker, text = spoken(line, cast)
        place = {"session": "chat" if is_group else str(day.date()), "at": day + timedelta(minutes=position)}
        messages.append({"id": name, "role": "user", "speaker": speaker or owner, "text": text, **place})
        if not is_group:
            messages.append(
                {"id": f"reply {position}", "role": "assistant", "text": draw.choice(_REPLIES), **place}
            )
    return {"messages": messages, "questions": questions}
