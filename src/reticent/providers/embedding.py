"""Whichever embedder is set, behind one face: texts in parts, unit vectors, and one kind of failure."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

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

# About 130 tokens of English, and no more in other scripts. A longer part blurs what is in it.
PART_BYTES = 600
# An id such as telegram:123 says nothing, and would drown a short message.
_NAME = re.compile(r"[^\d:@/]{1,40}")

Vectors = NDArray[np.float32]


class Embedding:
    def __init__(self, settings: Settings) -> None:
        self._embedder = _chosen(settings)
        self._is_callers = not isinstance(settings.embedder, str)
        self._query_prefix = settings.embedder_query_prefix
        self._text_prefix = settings.embedder_text_prefix
        self._breaker = Breaker()
        self._is_loaded = False
        self.is_local = isinstance(self._embedder, OnnxEmbedder)
        self.is_paid = settings.embedder_url is not None and not self._is_callers
        self.name = self._embedder.name + (f" with {self._text_prefix!r}" if self._text_prefix else "")
        self._title = f"The embedder {self.name!r}"

    def prepare(self) -> None:
        """Raise now if the model is wrongly named. One that is only out of reach may come back."""
        if not self._is_loaded and isinstance(self._embedder, OnnxEmbedder) and self._breaker.is_closed:
            with suppress(Unavailable):
                self._embedder.load()
                self._is_loaded = True

    def parts(self, text: str, speaker: str | None) -> list[str]:
        prefix = self._text_prefix + (f"{speaker}: " if speaker and _NAME.fullmatch(speaker) else "")
        return [prefix + part for part in split(text)]

    def texts(self, parts: list[str], seconds: float | None = None) -> Vectors:
        return self._guarded(partial(self._embedder.embed, parts), len(parts), seconds)

    def queries(self, queries: list[str]) -> Vectors:
        """Return one vector for each. A long query's is the mean of its parts'."""
        return self.readied(queries)()

    def readied(self, queries: list[str], seconds: float | None = None) -> Callable[[], Vectors]:
        """Do what comes before the model, and return the rest of `queries`. Nothing is sent anywhere yet."""
        parts = [split(query) for query in queries]
        texts = [self._query_prefix + part for some in parts for part in some]
        embed = self._query_call(texts)

        def rest() -> Vectors:
            vectors = self._guarded(embed, len(texts), seconds)
            if len(vectors) == len(queries):
                return vectors
            return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, parts[:-1])])))

        return rest

    def probe(self) -> int:
        """Try the embedder, even if it has been failing, and return how many dimensions it gives."""
        embed = partial(self._embedder.embed, ["probe"])
        return int(self._breaker.tried(self._title, partial(_checked, embed, 1)).shape[1])

    def close(self) -> None:
        if not self._is_callers and hasattr(self._embedder, "close"):
            self._embedder.close()

    def _query_call(self, texts: list[str]) -> Callable[[], Any]:
        if self._is_loaded and isinstance(self._embedder, OnnxEmbedder):
            # What fails here fails again in `embed`, where the breaker reports it.
            with suppress(Exception):
                return self._embedder.readied(texts)
        own = getattr(self._embedder, "embed_query", None)
        return partial(self._embedder.embed, texts) if own is None else lambda: [own(text) for text in texts]

    @stage("embed")
    def _guarded(self, embed: Callable[[], Any], count: int, seconds: float | None) -> Vectors:
        call = partial(_checked, embed, count)
        return self._breaker.guarded(
            self._title, call if seconds is None or self.is_local else partial(within, seconds, call)
        )


def _checked(embed: Callable[[], Any], count: int) -> Vectors:
    vectors = np.asarray(embed(), np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not np.isfinite(vectors).all():
        raise Unavailable("It must give one vector of finite numbers for each text.")
    if not 0 < vectors.shape[1] <= limits.DIMENSIONS:
        raise Unavailable(f"It gives {vectors.shape[1]} dimensions, and the limit is {limits.DIMENSIONS:,}.")
    return unit(vectors)


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-30))
    return scaled


def _chosen(settings: Settings) -> Embedder:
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


def split(text: str, most_bytes: int = PART_BYTES) -> list[str]:
    # Endpoints refuse an empty string, and a tool call has no text.
    if not text.strip():
        return ["."]
    return [text] if len(text.encode()) <= most_bytes else _splitter(most_bytes).chunks(text)


@cache
def _splitter(most_bytes: int) -> TextSplitter:
    return TextSplitter.from_callback(lambda text: len(text.encode()), most_bytes)
