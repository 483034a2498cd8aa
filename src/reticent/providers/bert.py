"""Makes a quantised ONNX file from a BERT model that is published only as safetensors."""

import json
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from reticent.core.extras import needs_extra
from reticent.errors import InvalidInput

with needs_extra("convert", "A model that has no ONNX file"):
    import onnx
    from onnx import helper, numpy_helper
    from safetensors.numpy import load_file

_INPUTS = ("input_ids", "token_type_ids")


def convert(folder: Path, target: Path) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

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
    weights = {
        name.removeprefix("bert."): array for name, array in load_file(folder / "model.safetensors").items()
    }
    model = _Graph(weights, config).model()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        onnx.save(model, Path(scratch, "full.onnx"))
        # The quantiser warns of a missing optimisation step that this graph does not need.
        disabled = logging.root.manager.disable
        logging.disable(max(disabled, logging.WARNING))
        try:
            quantize_dynamic(
                Path(scratch, "full.onnx"),
                Path(scratch, "small.onnx"),
                ["MatMul", "Gather"],
                per_channel=True,
                reduce_range=True,
                weight_type=QuantType.QInt8,
            )
        finally:
            logging.disable(disabled)
        Path(scratch, "small.onnx").replace(target)


class _Graph:
    """The encoder, for one text at a time and so without padding."""

    def __init__(self, weights: dict[str, Any], config: dict[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def model(self) -> onnx.ModelProto:
        hidden = self._embeddings()
        for layer in range(self._config["num_hidden_layers"]):
            hidden = self._layer(hidden, f"encoder.layer.{layer}")
        if "classifier.weight" in self._weights:
            first = self._op("Slice", hidden, *map(self._integers, ([0], [1], [1])))
            hidden = self._dense(self._op("Tanh", self._dense(first, "pooler.dense")), "classifier")
        inputs = [
            helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [1, "tokens"]) for name in _INPUTS
        ]
        output = helper.make_tensor_value_info(hidden, onnx.TensorProto.FLOAT, [1, None, None])
        graph = helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)

    def _embeddings(self) -> str:
        def table(name: str) -> str:
            return self._floats(self._weights[f"embeddings.{name}_embeddings.weight"])

        count = self._op("Shape", "input_ids", start=1)
        positions = self._op("Slice", table("position"), self._integers([0]), count)
        words = self._op("Gather", table("word"), "input_ids")
        segments = self._op("Gather", table("token_type"), "token_type_ids")
        return self._add_and_norm(self._op("Add", words, segments), positions, "embeddings")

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
        product = self._op("MatMul", value, self._floats(self._weights[f"{name}.weight"].T))
        return self._op("Add", product, self._floats(self._weights[f"{name}.bias"]))

    def _add_and_norm(self, value: str, residual: str, name: str) -> str:
        scale, shift = (
            self._floats(self._weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias")
        )
        total = self._op("Add", value, residual)
        return self._op("LayerNormalization", total, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _floats(self, values: Any) -> str:
        return self._constant(np.asarray(values, np.float32))

    def _integers(self, values: list[int]) -> str:
        return self._constant(np.array(values, np.int64))

    def _constant(self, array: Any) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name
