"""The models that a client of the proxy may name, in the form of OpenAI's list."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from reticent.core.call import Call
from reticent.core.fields import Label
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import NotFound

if TYPE_CHECKING:
    from reticent.answers.answerer import Answerer


@dataclass(frozen=True)
class ListedModel:
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "reticent"


@dataclass(frozen=True)
class ModelList:
    data: list[ListedModel]
    object: Literal["list"] = "list"


class ModelName(Input):
    model: Label = Field(description="The model's name.")


@operation(right=("read", "admin"), scoped=False)
def list_models(call: Call, answerer: "Answerer") -> ModelList:
    return ModelList([ListedModel(name) for name in answerer.model_names()])


@operation(right=("read", "admin"), scoped=False)
def get_model(call: Call, request: ModelName, answerer: "Answerer") -> ListedModel:
    if request.model not in answerer.model_names():
        raise NotFound(f"The model {request.model!r} is not one of those that are set. List the models.")
    return ListedModel(request.model)
