"""The default model, as peers call it."""

from typing import Any

import numpy as np

from reticent.providers.onnx import OnnxEmbedder

DIMENSIONS = 384

_embedder = OnnxEmbedder("Xenova/all-MiniLM-L6-v2")


def embed(texts: list[str]) -> list[list[float]]:
    return [(vector / np.linalg.norm(vector)).tolist() for vector in _embedder.embed(list(texts))]


def spoken(message: dict[str, Any]) -> str:
    return f"{message['speaker']}: {message['text']}" if message["speaker"] else message["text"]
