"""The optional reranker: a local cross-encoder, or the caller's own."""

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
            model = onnx.load_model(self._source)
            if _score_pair(model, "probe", "probe").size != 1:
                raise InvalidInput(
                    f"{self._source!r} gives no single score for two texts. RETICENT_RERANKER must name a "
                    "cross-encoder, such as cross-encoder/ms-marco-MiniLM-L6-v2."
                )
            self._model = model
        return self._model

    def rerank(self, query: str, texts: list[str], /) -> list[float]:
        model = self.load()
        return onnx.parallel_map(lambda text: _score_pair(model, query, text).item(), texts)


def _score_pair(model: onnx.OnnxModel, query: str, text: str) -> NDArray[np.float32]:
    """Truncate the pair to the model's window. The texts are short passages, so this only affects long queries."""
    *query_ids, separator = model.tokenizer.encode(query, padding=None, truncation=None).ids
    query_ids = [*query_ids[: model.max_tokens // 2], separator]
    text_ids = model.tokenizer.encode(text, padding=None, truncation=None).ids[1:-1]
    text_ids = [*text_ids[: model.max_tokens - len(query_ids) - 1], separator]
    return model.run(query_ids + text_ids, [0] * len(query_ids) + [1] * len(text_ids))


class RerankingModel:
    def __init__(self, reranker: str | Reranker) -> None:
        self._reranker = CrossEncoder(reranker) if isinstance(reranker, str) else reranker
        self._breaker = Breaker("The reranker")

    def prepare(self) -> None:
        """Load a local model. A wrong name raises, but a failed download is ignored, since it may work later."""
        if isinstance(self._reranker, CrossEncoder) and self._breaker.is_closed:
            with suppress(Unavailable):
                self._reranker.load()

    @stage("rerank")
    def scores(self, query: str, texts: list[str]) -> NDArray[np.float64]:
        with self._breaker.guard():
            scores = np.asarray(self._reranker.rerank(query, texts), np.float64)
            if scores.shape != (len(texts),) or not np.isfinite(scores).all():
                raise Unavailable("It must give one finite number for each text.")
            return scores
