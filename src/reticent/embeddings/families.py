"""The embedders for whose vectors classifiers have been fitted."""

from typing import Literal

from reticent.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER

Family = Literal["english", "multilingual"]
_BY_MODEL: dict[str, Family] = {DEFAULT_EMBEDDER: "english", MULTILINGUAL_EMBEDDER: "multilingual"}
FAMILIES = tuple(_BY_MODEL.values())


def family_of(model_name: str) -> Family | None:
    return _BY_MODEL.get(model_name)
