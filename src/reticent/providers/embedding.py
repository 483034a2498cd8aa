"""The configured embedder, behind one interface: it splits long texts and normalises vectors."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from semantic_text_splitter import TextSplitter

from reticent.core import limits
from reticent.core.stages import stage
from reticent.errors import InvalidInput, Unavailable
from reticent.providers.breaker import Breaker
from reticent.providers.deadline import within
from reticent.providers.onnx import OnnxEmbedder
from reticent.providers.protocols import Embedder
from reticent.settings import DEFAULT_EMBEDDER, Settings

# About 130 tokens of English, and no more in other scripts. The vector of a longer part loses its details.
PART_BYTES = 600
# A speaker's name is embedded with the text. An id such as telegram:123 is not: it would dominate a short message.
SPEAKER_NAME = re.compile(r"[^\d:@/]{1,40}")
# The splitter's time grows with the square of a run of Chinese characters without punctuation, so that is cut first.
_LINE = 2000
_UNBROKEN_RUN = re.compile(rf"(?<![^\W\x00-\x7f])[^\W\x00-\x7f]{{{2 * _LINE},}}")

Vectors = NDArray[np.float32]


class PreparedQueries(NamedTuple):
    """Queries that are split into parts, and for a local model also tokenized."""

    parts: list[str]
    part_counts: list[int]
    tokens: list[list[int]] | None


class EmbeddingModel:
    def __init__(self, settings: Settings) -> None:
        self._embedder = _create_embedder(settings)
        self._is_custom = not isinstance(settings.embedder, str)
        self._query_prefix = settings.embedder_query_prefix
        self._text_prefix = settings.embedder_text_prefix
        self._is_loaded = False
        self.is_local = isinstance(self._embedder, OnnxEmbedder)
        self.is_paid = settings.embedder_url is not None and not self._is_custom
        self.name = self._embedder.name + (f" with {self._text_prefix!r}" if self._text_prefix else "")
        self._breaker = Breaker(f"The embedder {self.name!r}")

    @property
    def revision(self) -> str | None:
        """The commit that a loaded Hugging Face model came from."""
        return self._embedder.revision if isinstance(self._embedder, OnnxEmbedder) else None

    def use_revision(self, revision: str) -> None:
        """Load this commit, unless the model is loaded already."""
        if isinstance(self._embedder, OnnxEmbedder):
            self._embedder.wanted_revision = revision

    def prepare(self) -> None:
        """Load a local model. A wrong name raises, but a failed download is ignored, since it may work later."""
        if not self._is_loaded and isinstance(self._embedder, OnnxEmbedder) and self._breaker.is_closed:
            with suppress(Unavailable):
                self._embedder.load()
                self._is_loaded = True

    def parts(self, text: str, speaker: str | None) -> list[str]:
        prefix = self._text_prefix + (f"{speaker}: " if speaker and SPEAKER_NAME.fullmatch(speaker) else "")
        return [prefix + part for part in split(text)]

    def texts(self, parts: list[str], timeout: float | None = None) -> Vectors:
        return self._embed(self._embedder.embed, parts, timeout)

    def queries(self, queries: list[str]) -> Vectors:
        """Return one vector for each query. That of a long query is the mean of its parts."""
        return self.embed_prepared(self.prepare_queries(queries))

    def prepare_queries(self, queries: list[str]) -> PreparedQueries:
        """The first half of `queries`, which runs no model and sends nothing."""
        split_queries = [split(query) for query in queries]
        parts = [self._query_prefix + part for query in split_queries for part in query]
        tokens = None
        if self._is_loaded and isinstance(self._embedder, OnnxEmbedder):
            # A failure here recurs in `embed_prepared`, where the circuit breaker reports it.
            with suppress(Exception):
                tokens = [self._embedder.tokenize(part) for part in parts]
        return PreparedQueries(parts, [len(query) for query in split_queries], tokens)

    def embed_prepared(self, queries: PreparedQueries, timeout: float | None = None) -> Vectors:
        if queries.tokens is not None and isinstance(self._embedder, OnnxEmbedder):
            vectors = self._embed(self._embedder.embed_tokens, queries.tokens, timeout)
        else:
            vectors = self._embed(self._embed_as_queries, queries.parts, timeout)
        if len(vectors) == len(queries.part_counts):
            return vectors
        return unit(np.add.reduceat(vectors, np.cumsum([0, *queries.part_counts[:-1]])))

    def probe(self) -> int:
        """Try the embedder, even if it has been failing, and return how many dimensions it gives."""
        with self._breaker.guard(force=True):
            return int(_normalise(self._embedder.embed(["probe"]), 1).shape[1])

    def close(self) -> None:
        if not self._is_custom and hasattr(self._embedder, "close"):
            self._embedder.close()

    def _embed_as_queries(self, parts: list[str]) -> Any:
        embed_query = getattr(self._embedder, "embed_query", None)
        return self._embedder.embed(parts) if embed_query is None else [embed_query(part) for part in parts]

    @stage("embed")
    def _embed(self, embed: Callable[[Any], Any], inputs: list[Any], timeout: float | None) -> Vectors:
        with self._breaker.guard():
            output = embed(inputs) if timeout is None or self.is_local else within(timeout, embed, inputs)
            return _normalise(output, len(inputs))


def _normalise(output: Any, count: int) -> Vectors:
    """Validate what an embedder returned, and scale it to unit vectors."""
    vectors = np.asarray(output, np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not np.isfinite(vectors).all():
        raise Unavailable("It must give one vector of finite numbers for each text.")
    if not 0 < vectors.shape[1] <= limits.DIMENSIONS:
        raise Unavailable(f"It gives {vectors.shape[1]} dimensions, and the limit is {limits.DIMENSIONS:,}.")
    return unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-30))
    return scaled


def _create_embedder(settings: Settings) -> Embedder:
    embedder: str | Embedder = settings.embedder
    if not isinstance(embedder, str):
        return embedder
    if settings.embedder_url is None:
        return OnnxEmbedder(embedder)
    if embedder == DEFAULT_EMBEDDER and "embedder" not in settings.model_fields_set:
        raise InvalidInput(
            "embedder_url is set, so RETICENT_EMBEDDER must name one of that endpoint's models."
        )
    from reticent.providers.endpoint import Endpoint
    from reticent.providers.openai_embedder import OpenAIEmbedder

    key = settings.embedder_api_key and settings.embedder_api_key.get_secret_value()
    endpoint = Endpoint(
        settings.embedder_url, key or None, settings.embedder_timeout, zdr=settings.openrouter_zdr
    )
    return OpenAIEmbedder(embedder, endpoint)


def split(text: str, max_bytes: int = PART_BYTES) -> list[str]:
    # Endpoints refuse an empty string, and a message with a tool call may have no text.
    if not text.strip():
        return ["."]
    if len(text.encode()) <= max_bytes:
        return [text]
    return _splitter(max_bytes).chunks(_UNBROKEN_RUN.sub(_in_lines, text))


def _in_lines(run: re.Match[str]) -> str:
    return "\n".join(run[0][at : at + _LINE] for at in range(0, len(run[0]), _LINE))


@cache
def _splitter(max_bytes: int) -> TextSplitter:
    return TextSplitter.from_callback(lambda text: len(text.encode()), max_bytes)
