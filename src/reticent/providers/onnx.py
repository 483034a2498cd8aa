"""Local sentence models, run by ONNX Runtime."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.errors import InvalidInput, ReticentError
from reticent.providers import model_files

_MAX_TOKENS = 512
_MAX_THREADS = 8
_POOLING: dict[str, Callable[[NDArray[np.float32]], Any]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.sum(axis=0) / len(tokens),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1)),
    "lasttoken": lambda tokens: tokens[-1],
}


class OnnxModel:
    """A model's session and tokenizer."""

    def __init__(self, files: model_files.ModelFiles) -> None:
        # Telemetry is on by default. This variable is read once, when the runtime starts.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.files = files
        options = onnxruntime.SessionOptions()
        # Texts run in parallel instead. Threads within one run would spin on cores that PostgreSQL needs.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(files.onnx(), options, ["CPUExecutionProvider"])
            self.tokenizer = Tokenizer.from_file(self.files.tokenizer).compile()
            self.max_tokens = min(
                _MAX_TOKENS, self.files.settings("config.json").get("max_position_embeddings", 512)
            )
        except ReticentError:
            raise
        except Exception as error:
            raise InvalidInput(
                f"The model in {self.files.folder} does not load: {error} Remove it and get it again."
            ) from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = ["sentence_embedding" if "sentence_embedding" in outputs else outputs[0]]

    def run(self, tokens: list[int], segments: list[int] | None = None) -> NDArray[np.float32]:
        """Run one text alone. In a batch, a quantised model's result would depend on the other texts."""
        ids = np.array([tokens], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids) if segments is None else np.array([segments], np.int64),
        }
        result: NDArray[np.float32] = self._session.run(
            self._output, {name: inputs[name] for name in self._inputs}
        )[0][0]
        return result


def load_model(model: str, revision: str | None = None) -> OnnxModel:
    files = model_files.locate(model, revision)
    return _load_shared(files, files.weights.stat().st_mtime_ns)


@lru_cache(maxsize=3)
def _load_shared(files: model_files.ModelFiles, changed_at: int) -> OnnxModel:
    """Stores in one process share a model. `changed_at` is only there to be part of the cache key."""
    return OnnxModel(files)


class OnnxEmbedder:
    def __init__(self, model: str) -> None:
        self.name = model_files.name_of(model)
        self._source = model
        self._lock = threading.Lock()
        self._model: OnnxModel | None = None
        self._pooling = ["mean"]
        self.wanted_revision: str | None = None

    @property
    def revision(self) -> str | None:
        return self._model.files.revision if self._model else None

    def load(self) -> OnnxModel:
        with self._lock:
            if self._model is None:
                model = load_model(self._source, self.wanted_revision)
                self._pooling = _pooling_modes(model.files.settings("1_Pooling/config.json"))
                self._model = model
            return self._model

    def embed(self, texts: list[str], /) -> list[NDArray[np.float32]]:
        return parallel_map(lambda text: self._embed(self.tokenize(text)), texts)

    def embed_tokens(self, texts: list[list[int]]) -> list[NDArray[np.float32]]:
        return parallel_map(self._embed, texts)

    def tokenize(self, text: str) -> list[int]:
        model = self._model or self.load()
        return model.tokenizer.encode(text, padding=None, truncation=None).ids

    def _embed(self, tokens: list[int]) -> NDArray[np.float32]:
        model = self._model or self.load()
        if len(tokens) <= model.max_tokens:
            return self._pool(model.run(tokens))
        # A text that is too long is read in windows, each between the model's start and end tokens.
        first, *body, last = tokens
        step = model.max_tokens - 2
        windows = [body[start : start + step] for start in range(0, len(body), step)]
        vectors = [self._pool(model.run([first, *window, last])) for window in windows]
        return np.asarray(
            np.average(vectors, axis=0, weights=[len(window) for window in windows]), np.float32
        )

    def _pool(self, output: NDArray[np.float32]) -> NDArray[np.float32]:
        if output.ndim == 1:
            return output
        return np.concatenate([_POOLING[mode](output) for mode in self._pooling], dtype=np.float32)


def _pooling_modes(config: dict[str, Any]) -> list[str]:
    """Sentence Transformers names the modes in `pooling_mode`. Its older versions have a flag for each."""
    flags = [
        name.removeprefix("pooling_mode_")
        for name, is_set in config.items()
        if is_set is True and name.startswith("pooling_mode_")
    ]
    named = (
        config.get("pooling_mode")
        or [flag.removesuffix("_token").removesuffix("_tokens") for flag in flags]
        or "mean"
    )
    modes = [named] if isinstance(named, str) else [str(mode) for mode in named]
    modes = [mode.removesuffix("_tokens") for mode in modes]
    for mode in set(modes) - _POOLING.keys():
        raise InvalidInput(
            f"The model's 1_Pooling/config.json asks for the pooling {mode!r}. Reticent has: {', '.join(_POOLING)}."
        )
    return modes


def parallel_map(work: Any, items: list[Any]) -> list[Any]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    threads = min(cores, _MAX_THREADS, len(items) // 2)
    if threads < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
