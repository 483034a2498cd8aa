"""Training examples from the labelled life stories, in which one person's voice runs through many subjects."""

from datetime import datetime
from itertools import combinations

from benchmarks.updates.examples import FOLDER, FOLDS, Line, Pair, lines_of, read_cases
from reticent.evaluation.matching import Searchable


def with_rivals(cases):
    """Add each case's fold, and each question's `rivals`: the messages that have an outdated value."""
    for number, case in enumerate(cases):
        texts = {message["id"]: Searchable(message["text"]) for message in case["messages"]}
        messages = [message | {"at": datetime.fromisoformat(message["at"])} for message in case["messages"]]
        questions = []
        for question in (one for one in case["questions"] if one.get("evidence")):
            holders = (
                id
                for id, text in texts.items()
                if any(value in text for value in question.get("outdated", ()))
            )
            questions.append(question | {"rivals": [id for id in holders if id not in question["evidence"]]})
        yield {"messages": messages, "questions": questions, "fold": number % FOLDS}


def read_lives():
    return list(with_rivals(read_cases(FOLDER.parent / "stories" / "lives_training.jsonl")))


def variants(case):
    """Yield the case, and two copies that each lack half of its changes. Nearby news must not stand in for those."""
    yield case
    for half in range(2):
        undone = [one for one in case["questions"] if one["type"] == "present"][half::2]
        gone = {id for question in undone for id in question["evidence"]}
        yield case | {
            "messages": [message for message in case["messages"] if message["id"] not in gone],
            "questions": [
                one | {"type": "unchanged", "evidence": one["rivals"], "rivals": []} for one in undone
            ],
        }


def _histories():
    """Yield each story's histories, as lines by their kind, and its other lines."""
    for number, case in enumerate(read_lives()):
        lines, found = lines_of(case, number), []
        for question in case["questions"]:
            kinds = "ns" if question["type"] == "present" else "so"
            own = {"q": Line(question["text"], None, case["fold"])}
            own |= zip(
                kinds,
                map(lines.pop, (question["evidence"][0], question["rivals"][0]), (None, None)),
                strict=True,
            )
            if all(own.values()):
                found.append(
                    {
                        kind: line._replace(kind=kind, history=(number, question["text"]))
                        for kind, line in own.items()
                    }
                )
        yield found, list(lines.values())


def taught_lines():
    return [
        line
        for found, others in _histories()
        for line in (*others, *(line for one in found for line in one.values()))
    ]


def pairs():
    """Each statement with its own later line, and with the news of the story's other subjects."""
    found = []
    for own, _ in _histories():
        found += [Pair(one["s"], one.get("n") or one["o"], "n" in one, "lives") for one in own]
        for both in combinations(own, 2):
            found += [
                Pair(old["s"], new["n"], False, "lives") for old, new in (both, both[::-1]) if "n" in new
            ]
    return found
