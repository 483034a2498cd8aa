"""Questions with their rivals, as `search/updates` meets them, built without a search."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from types import SimpleNamespace

import numpy as np

from benchmarks.fit.trials import blocks_of
from benchmarks.fit.worlds import TODAY, World, asked
from benchmarks.profiles.training import MODELS
from benchmarks.updates import examples, histories, lives
from benchmarks.updates.examples import FOLDS
from reticent.embeddings.scale import STANDARD
from reticent.providers.embedding import unit
from reticent.search.candidates import Flag
from reticent.search.retrieval import Retrieved
from reticent.search.updates.finder import Tense, tense_of
from reticent.search.updates.history import Question
from reticent.search.updates.meanings import Meanings
from reticent.search.updates.pairs import change_features, said_by
from reticent.search.updates.screening import LEADERS, Screening
from reticent.search.updates.shortlist import Rivals
from reticent.search.updates.statements import is_short_question, read_statement

_ROUNDS = 4
_NOTE_SCOPES = 3, 12, 70
# Other languages seldom set these, so the multilingual model is fitted without them in every second chat.
_ENGLISH_FLAGS = 1 << Flag.PERSONAL | 1 << Flag.DATED | 1 << Flag.NAME
_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_statement_of = cache(read_statement)


@dataclass(frozen=True)
class Trial:
    source: str
    messages: list[dict]
    is_foreign: bool
    question: Question
    meanings: Meanings
    screening: Screening
    rivals: Rivals
    # Which rivals give the first answer, and which replace it.
    is_first: np.ndarray
    is_replacement: np.ndarray

    def read(self, entry):
        statement, speaker = _statement_of(self.messages[entry]["text"]), self.messages[entry].get("speaker")
        if self.is_foreign:
            statement = replace(statement, is_foreign=True, wording=None)
        return said_by(statement, self.screening.meaning(entry, statement), speaker, speaker)

    def pair_chance(self, said, old, new):
        if new not in self.screening.changes.get(old, ()):
            return 0
        evidence = change_features(said[old], said[new], self.screening.cosine(old, new), same_sitting=False)
        return self.screening.weights.probability(evidence) if evidence else 0


def training_cases(chats):
    cases = [
        chat | {"source": "histories"} for fold in range(FOLDS) for chat in histories.chats(fold, _ROUNDS)
    ]
    stories = examples.read_cases(examples.FOLDER.parent / "stories" / "tuning.jsonl")
    stories = [
        *lives.with_rivals(stories),
        *(one for case in lives.read_lives() for one in lives.variants(case)),
    ]
    cases += [case | {"source": "stories"} for case in stories]
    chats = [*chats, *examples.read_cases(examples.FOLDER.parent / "stories" / "messenger_tuning.jsonl")]
    cases += [case | {"source": "lookups"} for case in (*lives.with_rivals(chats), *_notes())]
    return cases


def _notes():
    """The notes that calibrate the ranking, in scopes of several sizes."""
    lines = [line for block in blocks_of("notes.txt") for line in block]
    for size in _NOTE_SCOPES:
        for start in range(0, len(lines), size):
            own = dict(enumerate(lines[start : start + size]))
            yield {
                "messages": [
                    {"id": id, "text": line[0], "role": "user", "session": None, "at": TODAY}
                    for id, line in own.items()
                ],
                "questions": [{"text": line[1], "evidence": [id], "rivals": []} for id, line in own.items()],
                "fold": start // size % FOLDS,
            }


def trials_of(chats, family, unseen):
    """`unseen` has, for each fold, the models that were fitted without it."""
    cases, model = training_cases(chats), MODELS[family]
    lines = sorted({_line(message) for case in cases for message in case["messages"]})
    places = {line: place for place, line in enumerate(lines)}
    entries = [SimpleNamespace(text=text, role=role, at=None) for text, role, _ in lines]
    everything = World.of(entries, ["session"] * len(lines), [line[2] or None for line in lines], model)
    texts = sorted({question["text"] for case in cases for question in case["questions"]})
    texts = [text for text in texts if is_short_question(text)]
    parsed = dict(zip(texts, asked(texts, model=model), strict=True))
    for number, case in enumerate(cases):
        messages, is_foreign = case["messages"], family == "multilingual" and number % 2 == 1
        world = everything.only([places[_line(message)] for message in messages])
        if messages[0]["session"] is None:
            world = world.recast(np.ones(len(messages), bool), "note")
        else:
            world.features["thread"] = (
                1 + np.unique([one["session"] for one in messages], return_inverse=True)[1]
            )
        world.features["said"] = [(one["at"] - _EPOCH).total_seconds() * 10**6 for one in messages]
        if is_foreign:
            world.features["flags"] &= ~_ENGLISH_FLAGS
        ids = np.array([message["id"] for message in messages])
        for question in case["questions"]:
            if (text := question["text"]) not in parsed:
                continue
            # Lookups are few, so those in the past tense serve too.
            if tense_of(text) is Tense.PAST and case["source"] != "lookups":
                continue
            retrieved = _retrieved(world, parsed[text], model)
            ranked = retrieved.rank(LEADERS)
            screening = Screening(retrieved, list(ranked), seeks_earlier=False, hits_only=False)
            screening.meanings, rivals = unseen[case["fold"]], screening.rivals(ranked)
            is_right, is_rival = (
                np.isin(ids[rivals.features["entry"]], question[name]) for name in ("evidence", "rivals")
            )
            labels = {"present": (is_rival, is_right), "past": (is_right, is_rival)}.get(
                question.get("type"), (is_right, np.zeros_like(is_right))
            )
            asking = Question(read_statement(text, whole=True), rivals.asks, tense_of(text) is Tense.EARLIER)
            yield Trial(
                case["source"], messages, is_foreign, asking, screening.meanings, screening, rivals, *labels
            )


def _line(message):
    return message["text"], message["role"], message.get("speaker") or ""


def _retrieved(world, question, model):
    means = unit(np.array([parts.mean(axis=0) for parts in world.each_vectors]))
    raw = world.candidates(replace(question, scale=STANDARD))
    candidates = replace(raw, vectors=SimpleNamespace(means=means.__getitem__))

    def compare(probe):
        return replace(candidates, cosines=means @ probe)

    return Retrieved(question.query, candidates, None, model, question.scale, question.vector, compare)
