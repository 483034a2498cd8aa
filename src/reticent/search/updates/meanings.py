"""Linear models that say what sort of statement a text is, and what it is about. `benchmarks.updates` fits them."""

import math
import re
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reticent.embeddings.families import Family
from reticent.profiles.classifier import softmax
from reticent.search.updates import english
from reticent.search.updates.statements import Statement

Floats = NDArray[np.float32]

# A text states a value, reports a new one, only looks as if it did ("I might move to Nice"), or is chatter.
SORTS = VALUE, CHANGE, LOOKALIKE, CHATTER = range(4)
WORDING_SIZE = 1 << 16
# The fit saw few texts with more features than this, so longer ones are scaled down to it.
_USUAL_FEATURES = 110
_LEAST_CHANCE = 0.003
_TOKEN = re.compile(r"[^\W_]+|[.!?,]")
_PLACEHOLDERS = {
    word: placeholder
    for placeholder, words in (
        ("REL", english.RELATIONS),
        ("DAY", english.WEEKDAYS),
        ("MONTH", english.MONTHS),
    )
    for word in words
}


@dataclass(frozen=True)
class Meanings:
    """All but `by_wording` are for the vectors of one family of embedders. A classifier's last number is its bias."""

    # Into a space where a question, its answer and a change to that answer are close together.
    projection: Floats
    mean_question: Floats
    mean_statement: Floats
    # Whether a question asks for something that changes, as a job does and a birthday does not.
    is_changeable: Floats
    by_vector: Floats
    # On `wording_features`: a vector hardly shows "first", "from now on" or "my sister's".
    by_wording: Floats

    def subject_of_question(self, vector: Floats) -> Floats:
        return self._project(vector - self.mean_question)

    def subjects(self, vectors: Floats) -> Floats:
        return self._project(vectors - self.mean_statement)

    def changeable(self, question: Floats) -> float:
        """Return log odds."""
        return float(question @ self.is_changeable[:-1] + self.is_changeable[-1])

    def sorts_by_vector(self, vectors: Floats) -> Floats:
        """Return a row of scaled log probabilities for each vector, with a column for each of SORTS."""
        chances = softmax(dot_products(vectors, self.by_vector[:, :-1]) + self.by_vector[:, -1])
        sorts: Floats = np.log(chances + _LEAST_CHANCE) / 2 + 1
        return sorts

    def sorts_by_wording(self, statement: Statement) -> list[float]:
        """Return the same for one text."""
        if statement.wording is None:
            statement.wording = np.array(wording_features(statement), np.intp)
        scale = max(len(statement.wording) / _USUAL_FEATURES, 1)
        # For four numbers, plain Python is several times as fast as NumPy.
        odds = [
            math.exp(logit / scale) for logit in self.by_wording.take(statement.wording, 0).sum(0).tolist()
        ]
        return [math.log(one / sum(odds) + _LEAST_CHANCE) / 2 + 1 for one in odds]

    def _project(self, centred: Floats) -> Floats:
        projected = np.vecdot(centred[..., None, :], self.projection)
        unit: Floats = projected / (np.sqrt(np.vecdot(projected, projected))[..., None] + 1e-9)
        return unit


def dot_products(rows: Floats, columns: Floats) -> Floats:
    """A matrix product would start BLAS threads, which keep spinning on the cores that PostgreSQL needs."""
    products: Floats = np.vecdot(rows[:, None], columns)
    return products


def wording_features(statement: Statement) -> list[int]:
    """Return the hashes of the words, word pairs, endings and cues. A text that is not English has none."""
    if statement.is_foreign:
        return []
    words = ["."]
    for token in _TOKEN.findall(statement.text):
        word = token.lower()
        if not token.isalpha():
            word = "NUMBER" if token.isalnum() else token
        elif word in _PLACEHOLDERS:
            word = _PLACEHOLDERS[word]
        elif token[0].isupper() and words[-1] not in ".!?" and word not in english.STOP_WORDS:
            word = "NAME"
        words.append(word)
    found = {
        "first person": statement.is_first_person,
        "subject": statement.has_speaker_as_subject,
        "others": statement.others,
        "values": statement.values,
        "topics": statement.topics,
        "empty": statement.is_empty,
        "unreal": statement.unreal > 0.3,
        "given up": statement.given_up,
    }
    grams = {
        *words,
        *map(" ".join, pairwise(words)),
        *(f"-{word[-2:]}" for word in words if len(word) > 4),
        *(f"#{name}" for name in (*statement.cues, *filter(found.get, found))),
    }
    return sorted({zlib.crc32(gram.encode()) % WORDING_SIZE for gram in grams})


def load_arrays(name: str) -> dict[str, Floats]:
    with (files(__package__) / f"{name}.npz").open("rb") as file, np.load(file) as saved:
        return {name: saved[name].astype(np.float32) for name in saved}


@cache
def load_meanings(family: Family) -> Meanings:
    return Meanings(**load_arrays(f"meanings_{family}"), **load_arrays("wording"))
