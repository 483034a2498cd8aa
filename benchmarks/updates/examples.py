"""Builds labelled pairs from the three text files, the tuning stories, and conversations that have few changes.

Each line belongs to one of four folds, and so do both lines of a pair. A held-out line is never seen in training.
"""

import gzip
import json
import random
import re
from itertools import combinations, permutations, product
from pathlib import Path
from typing import NamedTuple

from benchmarks.profiles.training import read_examples

FOLDER = Path(__file__).parent
FOLDS = 4
_SPEAKER = re.compile(r"([A-Z][a-z]+(?: [A-Z][a-z]+)?): (.*)")
_NOT_SPEAKERS = ("Recap", "Policy", "Room")
# A speaker's name is embedded with the text, so the classifiers must learn to ignore names.
_NAMES = """
    Ana bilal Grace hugo Wen tomas Aisha ben Chloe dmitri Elif frank Gita hassan Ingrid jamal Keiko luis Mona nick
    Olga pedro Quinn rosa Sven tara Umar vera Will ximena Yusuf zoe alice Bob carol David emma user me demo test
"""
NAMES = _NAMES.split()
_UNRELATED, _PAIRED_CHATTER = 8_000, 200


class Line(NamedTuple):
    text: str
    speaker: str | None
    fold: int
    # Only lines of topics.txt have topics. They and the lines of histories have a kind.
    topics: tuple[str, ...] = ()
    kind: str = ""
    # The same for the lines of one history.
    history: object = None


class Pair(NamedTuple):
    old: Line
    new: Line
    is_change: bool
    # "written", "adjacent" (written, and said one after the other), or another key of `marks._WEIGHTS`.
    source: str


def lines_in(name):
    return [line for line in (FOLDER / name).read_text().splitlines() if line and not line.startswith("#")]


def topic_lines():
    """Return the lines, and the distinct topics. Some lines are added that join statements, or add chatter."""
    lines, distinct, topic = [], set(), ""
    for number, line in enumerate(lines_in("topics.txt")):
        if line.startswith("["):
            topic = line[1 : line.index("]")]
            distinct |= {topic} if line.endswith("distinct") else set()
        else:
            lines.append(Line(line[2:], None, number % FOLDS, (topic,), line[0]))
    draw = random.Random(0)
    states = [line for line in lines if line.kind == "s"]
    for first in states:
        second = draw.choice([one for one in states if one.fold == first.fold and one.topics != first.topics])
        text = first.text + draw.choice((" and ", ", ", ". ")) + second.text
        lines.append(Line(text, None, first.fold, first.topics + second.topics, "s"))
    for line in [line for line in lines if line.kind in "sne" and len(line.topics) == 1][::2]:
        parts = [line.text, draw.choice([one for one in chatter_lines() if one.fold == line.fold]).text]
        lines.append(line._replace(text=". ".join(draw.sample(parts, 2))))
    return lines, distinct


def profile_lines():
    """The profile's training sentences add to four topics. Their kind is "?", since news is not marked there."""
    lines, folder = [], FOLDER.parent / "profiles"
    examples = read_examples(folder / "sentences.txt") + read_examples(folder / "languages.txt")
    for number, example in enumerate(examples):
        topics = tuple(sorted(example.stated & {"home", "work", "diet", "name"}))
        if topics or example.stated & {"allergy", "instruction"} or not (example.stated or example.topic):
            name = NAMES[number % len(NAMES)] if number % 3 == 0 else None
            lines.append(Line(example.text, name, number % FOLDS, topics, "?"))
    return lines


def chatter_lines():
    return [Line(text, None, number % FOLDS) for number, text in enumerate(lines_in("chatter.txt"))]


def with_any_name(lines):
    return [
        line._replace(speaker=random.Random(line.text).choice(NAMES)) for line in lines if line.kind != "q"
    ]


def written_pairs():
    pairs, groups = [], 0
    for line in lines_in("pairs.txt"):
        groups += line[0] == "="
        match = _SPEAKER.fullmatch(line[2:])
        if match and not match[1].startswith(_NOT_SPEAKERS):
            said = Line(match[2], match[1], groups % FOLDS)
        else:
            said = Line(line[2:], NAMES[groups % len(NAMES)] if groups % 3 else None, groups % FOLDS)
        if line[0] == "=":
            old = said
        else:
            pairs.append(Pair(old, said, line[0] in "+~", "adjacent" if line[0] in "~x" else "written"))
    return pairs


def topic_pairs():
    def with_names(lines):
        return lines + [
            line._replace(speaker=random.Random(line.text).choice(("Ana", "Bilal"))) for line in lines
        ]

    lines, distinct = topic_lines()
    lines, chatter = with_names(lines), with_names(chatter_lines()[:_PAIRED_CHATTER])
    pairs, unrelated = [], []
    for fold, is_named in product(range(FOLDS), (False, True)):
        group = [line for line in lines + chatter if line.fold == fold and bool(line.speaker) == is_named]
        for old, new in permutations(group, 2):
            if not set(old.topics) & set(new.topics):
                unrelated.append(Pair(old, new, False, "unrelated"))
            elif old.kind not in "sn" or len(new.topics) > 1 or new.text in old.text or old.text in new.text:
                continue
            elif old.speaker != new.speaker or new.kind in "toq":
                pairs.append(Pair(old, new, False, "topics"))
            elif (old.kind == "s" and new.kind in "ne") or (new.kind == "n" and new.topics[0] in distinct):
                pairs.append(Pair(old, new, True, "topics"))
    return pairs + random.Random(0).sample(unrelated, _UNRELATED)


def read_cases(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return [json.loads(line) for line in file]


def lines_of(case, number):
    """Return the users' messages by id."""
    name = NAMES[number % len(NAMES)] if number % 2 else None
    return {
        message["id"]: Line(message["text"], message.get("speaker", name), number % FOLDS)
        for message in case["messages"]
        if message["role"] == "user"
    }


def story_pairs():
    """The evidence for a question about the present changes the earlier messages that have an outdated value."""
    pairs = []
    for number, case in enumerate(read_cases(FOLDER.parent / "stories" / "tuning.jsonl")):
        lines, changes, corrections = lines_of(case, number), set(), set()
        for question in case["questions"]:
            if question["type"] == "correction":
                corrections.add(tuple(question["evidence"]))
            outdated = [value.lower() for value in question.get("outdated", ())]
            olds = [id for id, line in lines.items() if any(value in line.text.lower() for value in outdated)]
            changes.update(product(olds, question.get("evidence", ())))
        pairs += [
            Pair(lines[old], lines[new], (old, new) in changes, "stories")
            for old, new in combinations(lines, 2)
            if (old, new) not in corrections
        ]
    return pairs
