"""Operations on the program's own prompt sections. They belong to this process, so they have no route or log."""

from typing import TYPE_CHECKING

from pydantic import Field

from reticent.answers.models import LayerFunction, LayerName
from reticent.core.call import Call
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.errors import NotFound

if TYPE_CHECKING:
    from reticent.answers.prompt_builder import PromptBuilder


class AddLayerRequest(Input):
    name: LayerName = Field(description="The tag that the section's text is put in.")
    layer: LayerFunction = Field(
        description="A function that takes a LayerRequest, and returns text or None."
    )


class RemoveLayerRequest(Input):
    name: str = Field(description="The section's name.")


@operation(right="admin", scoped=False, logged="never")
def add_layer(call: Call, request: AddLayerRequest, prompts: "PromptBuilder") -> None:
    call.credential.require_database_owner()
    prompts.layers[request.name] = request.layer


@operation(right="admin", scoped=False, logged="never")
def remove_layer(call: Call, request: RemoveLayerRequest, prompts: "PromptBuilder") -> None:
    call.credential.require_database_owner()
    if prompts.layers.pop(request.name, None) is None:
        raise NotFound(f"There is no section {request.name!r}.")
