"""The optional reranker: a cross-encoder run here, or the caller's own."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from reticent.core.stages import stage
from reticent.errors import InvalidInput, Unavailable
from reticent.providers import onnx
from reticent.providers.breaker import Breaker
from reticent.providers.protocols import Reranker


class CrossEncoder:
    def __init__(self, model: str) -> None:
        self._source = model
        self._model: onnx.OnnxModel | None = None

    def load(self) -> onnx.OnnxModel:
        if self._model is None:
            model = onnx.loaded(self._source)
            if _judged(model, "probe", "probe").size != 1:
                raise InvalidInput(
                    f"{self._source!r} gives no single score for two texts. RETICENT_RERANKER must name a "
                    "cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2."
                )
            self._model = model
        return self._model

    def rerank(self, query: str, texts: list[str], /) -> list[float]:
        model = self.load()
        return onnx.side_by_side(lambda text: _judged(model, query, text).item(), texts)


def _judged(model: onnx.OnnxModel, query: str, text: str) -> NDArray[np.float32]:
    """The pair must fit the model's window. Callers give passages, so only a very long query loses its end."""
    *asked, separator = model.tokenizer.encode(query, padding=None, truncation=None).ids
    asked = [*asked[: model.most_tokens // 2], separator]
    read = model.tokenizer.encode(text, padding=None, truncation=None).ids[1:-1]
    read = [*read[: model.most_tokens - len(asked) - 1], separator]
    return model.run(asked + read, [0] * len(asked) + [1] * len(read))


class Reranking:
    def __init__(self, reranker: str | Reranker) -> None:
        self._reranker = CrossEncoder(reranker) if isinstance(reranker, str) else reranker
        self._breaker = Breaker()

    def prepare(self) -> None:
        """Raise now if the model is wrongly named. One that is only out of reach may come back."""
        if isinstance(self._reranker, CrossEncoder) and self._breaker.is_closed:
            with suppress(Unavailable):
                self._reranker.load()

    @stage("rerank")
    def scores(self, query: str, texts: list[str]) -> NDArray[np.float64]:
        def call() -> NDArray[np.float64]:
            scores = np.asarray(self._reranker.rerank(query, texts), np.float64)
            if scores.shape != (len(texts),) or not np.isfinite(scores).all():
                raise Unavailable("It must give one finite number for each text.")
            return scores

        return self._breaker.guarded("The reranker", call)
