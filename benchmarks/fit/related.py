"""Builds the table of related words from the default embedder's vocabulary. It reads no labelled data."""

import numpy as np

from benchmarks.fit.indexing import terms_of
from benchmarks.fit.vectors import embedded
from reticent.providers import onnx
from reticent.providers.embedding import unit
from reticent.search.candidates import TERMS
from reticent.settings import DEFAULT_EMBEDDER

_WORDS, _NEAREST = 20_000, 24
_SUFFIXES = (
    ("ic", "y"),
    ("ic", "es"),
    ("ist", "y"),
    ("ical", "y"),
    ("ian", ""),
    ("gy", "gist"),
    ("py", "pist"),
)


def write_related(path):
    tokenizer = onnx.load_model(DEFAULT_EMBEDDER).tokenizer
    # The vocabulary lists common words first.
    tokens = (tokenizer.id_to_token(number) for number in range(30_000))
    words = [word for word in tokens if word and word.isascii() and word.isalpha() and len(word) > 2][:_WORDS]
    # The stemmer keeps "allergy" apart from "allergic", and the vocabulary may have only one of them.
    variants = {
        word.removesuffix(old) + new for word in words for old, new in _SUFFIXES if word.endswith(old)
    }
    words += sorted(word for word in variants - set(words) if len(word) > 5)
    vectors = embedded(words)
    vectors = unit(vectors - vectors.mean(axis=0))
    # Beside another word, a stop word gives no term.
    kept = np.array([len(terms) == 2 * TERMS.itemsize for terms in terms_of([f"{word} 0" for word in words])])
    hashes = np.array([np.frombuffer(terms, TERMS)["term"][0] for terms in terms_of(words)], np.int32)
    terms, stem = np.unique(hashes[kept], return_inverse=True)
    stems = np.zeros((len(terms), vectors.shape[1]), np.float32)
    np.add.at(stems, stem, vectors[kept])
    stems = unit(stems)
    nearest, cosines = [], []
    for start in range(0, len(stems), 1000):
        block = stems[start : start + 1000] @ stems.T
        np.fill_diagonal(block[:, start:], -1)
        nearest.append(np.sort(np.argpartition(-block, _NEAREST)[:, :_NEAREST]))
        cosines.append(np.take_along_axis(block, nearest[-1], axis=1))
    np.savez_compressed(
        path,
        terms=terms,
        nearest=np.concatenate(nearest).astype(np.uint16),
        cosines=np.rint(np.concatenate(cosines).clip(0, 1) * 255).astype(np.uint8),
    )
