"""Writes an ONNX file. The `onnx` package would add 25 MB to every install for these few protobuf messages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from struct import pack
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT, INT64 = 1, 7
_TYPES = {"float32": FLOAT, "int8": 3, "int64": INT64}
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul"}

# The field numbers are those of onnx.proto.
Field = tuple[int, int | float | str | bytes]


class Graph:
    """A graph of token inputs and one output. Each method returns the name of the value that it adds."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self._fields: list[Field] = [(2, "graph"), *((11, _value(name, INT64)) for name in inputs)]

    def op(self, kind: str, *inputs: str, **attributes: int | float | list[int]) -> str:
        name = f"value{len(self._fields)}"
        node = _message(
            *((1, value) for value in inputs),
            (2, name),
            (4, kind),
            *((5, _attribute(*attribute)) for attribute in attributes.items()),
            (7, _RUNTIME_DOMAIN if kind in _RUNTIME_OPERATORS else ""),
        )
        self._fields.append((1, node))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"value{len(self._fields)}"
        data = np.asarray(array, array.dtype.newbyteorder("<")).tobytes()
        shape = ((1, size) for size in array.shape)
        self._fields.append((5, _message(*shape, (2, _TYPES[array.dtype.name]), (8, name), (9, data))))
        return name

    def save(self, output: str, path: Path) -> None:
        graph = _message(*self._fields, (12, _value(output, FLOAT)))
        opsets = [
            (8, _message((1, domain), (2, version))) for domain, version in (("", 20), (_RUNTIME_DOMAIN, 1))
        ]
        with path.open("wb") as file:
            file.writelines(_encode((1, 9), (7, graph), *opsets))


def _value(name: str, element_type: int) -> bytes:
    return _message((1, name), (2, _message((1, _message((1, element_type))))))


def _attribute(name: str, value: int | float | list[int]) -> bytes:
    if isinstance(value, list):
        return _message((1, name), *((8, item) for item in value), (20, 7))
    number, kind = (2, 1) if isinstance(value, float) else (3, 2)
    return _message((1, name), (number, value), (20, kind))


def _message(*fields: Field) -> bytes:
    return b"".join(_encode(*fields))


def _encode(*fields: Field) -> Iterator[bytes]:
    for number, value in fields:
        if isinstance(value, int):
            yield _varint(number << 3) + _varint(value)
        elif isinstance(value, float):
            yield _varint(number << 3 | 5) + pack("<f", value)
        else:
            data = value.encode() if isinstance(value, str) else value
            yield _varint(number << 3 | 2) + _varint(len(data))
            yield data


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
