"""Makes a quantised ONNX file from a BERT model that is published only as safetensors."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from reticent.errors import InvalidInput
from reticent.providers.onnx_format import FLOAT, Graph

_ROWS_AT_ONCE = 4096


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    kind = (
        config.get("model_type"),
        config.get("hidden_act"),
        config.get("position_embedding_type", "absolute"),
    )
    if kind != ("bert", "gelu", "absolute"):
        raise InvalidInput(
            f"The model in {folder} has no ONNX file, and only BERT models are converted. Export it to ONNX "
            "(optimum-cli export onnx), and give that folder."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        safe_open(folder / "model.safetensors", "numpy") as weights,
        tempfile.TemporaryDirectory(dir=target.parent) as scratch,
    ):
        _Encoder(weights, config).save(Path(scratch, target.name))
        Path(scratch, target.name).replace(target)


def _quantise(rows: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return each row as integers, and the scale of each."""
    rows = rows.astype(np.float32)
    scales = np.maximum(np.abs(rows).max(axis=1), np.float32(1e-12)) / largest
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Encoder:
    """The encoder, for one text at a time and so without padding."""

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights = weights
        self._names = {name.removeprefix("bert."): name for name in weights.keys()}  # noqa: SIM118 - no dict
        self._config = config
        self._graph = Graph(["input_ids", "token_type_ids"])
        self._op = self._graph.op

    def save(self, path: Path) -> None:
        hidden = self._embeddings()
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{layer}")
        if "classifier.weight" in self._names:
            first = self._op("Slice", hidden, *map(self._integers, ([0], [1], [1])))
            hidden = self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")
        self._graph.save(hidden, path)

    def _embeddings(self) -> str:
        def table(name: str) -> str:
            return self._floats(self._weight(f"embeddings.{name}_embeddings.weight"))

        count = self._op("Shape", "input_ids", start=1)
        positions = self._op("Slice", table("position"), self._integers([0]), count)
        segments = self._op("Gather", table("token_type"), "token_type_ids")
        return self._add_and_norm(self._op("Add", self._words(), segments), positions, "embeddings")

    def _words(self) -> str:
        # A multilingual vocabulary has hundreds of megabytes, so it is read in blocks.
        table = self._weights.get_slice(self._names["embeddings.word_embeddings.weight"])
        count = table.get_shape()[0]
        blocks = [
            _quantise(table[start : min(start + _ROWS_AT_ONCE, count)], 127)
            for start in range(0, count, _ROWS_AT_ONCE)
        ]
        rows, scales = map(np.concatenate, zip(*blocks, strict=True))
        words = self._op("Cast", self._op("Gather", self._graph.constant(rows), "input_ids"), to=FLOAT)
        return self._op("Mul", words, self._op("Gather", self._floats(scales[:, None]), "input_ids"))

    def _layer(self, hidden: str, name: str) -> str:
        heads, width = self._config["num_attention_heads"], self._config["hidden_size"]

        def by_head(part: str, order: list[int]) -> str:
            projected = self._dense(hidden, f"{name}.attention.self.{part}")
            split = self._op("Reshape", projected, self._integers([1, -1, heads, width // heads]))
            return self._op("Transpose", split, perm=order)

        scores = self._op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        attention = self._op("Softmax", self._op("Mul", scores, self._floats((width // heads) ** -0.5)))
        mixed = self._op(
            "Transpose", self._op("MatMul", attention, by_head("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        joined = self._op("Reshape", mixed, self._integers([1, -1, width]))
        output = f"{name}.attention.output"
        hidden = self._add_and_norm(self._dense(joined, f"{output}.dense"), hidden, output)
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        return self._add_and_norm(self._dense(widened, f"{name}.output.dense"), hidden, f"{name}.output")

    def _dense(self, value: str, name: str) -> str:
        # Seven bits, since full bytes overflow on processors without VNNI.
        rows, scales = _quantise(self._weight(f"{name}.weight"), 64)
        weight, bias = self._graph.constant(rows.T), self._floats(self._weight(f"{name}.bias"))
        return self._op("DynamicQuantizeMatMul", value, weight, self._floats(scales), "", bias)

    def _add_and_norm(self, value: str, residual: str, name: str) -> str:
        scale, shift = (self._floats(self._weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        total = self._op("Add", value, residual)
        return self._op("LayerNormalization", total, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _weight(self, name: str) -> Any:
        return self._weights.get_tensor(self._names[name])

    def _floats(self, values: Any) -> str:
        return self._graph.constant(np.asarray(values, np.float32))

    def _integers(self, values: list[int]) -> str:
        return self._graph.constant(np.array(values, np.int64))
