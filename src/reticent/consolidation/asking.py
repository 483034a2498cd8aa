"""TRANSITIONAL: use the services `json_model` (JsonModel.ask) and `summariser` (Summariser.summarise(run, sessions))."""

from typing import Any

from reticent.consolidation.json_model import Output as Shape

Means = Any


def asked(runtime: Any, instructions: str, data: str, shape: type[Shape]) -> Shape:
    return runtime.json_model.ask(instructions, data, shape)
