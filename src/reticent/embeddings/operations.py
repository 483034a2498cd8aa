"""Operations on the store's embedding model."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field

from reticent.core.call import Call
from reticent.core.fields import QueryText, Text, limit_error
from reticent.core.limits import CALIBRATION_PAIRS
from reticent.core.operations import operation
from reticent.core.validation import Input

if TYPE_CHECKING:
    from reticent.embeddings.service import Embeddings
    from reticent.settings import Settings

_MIN_PAIRS = 10

Pairs = list[tuple[QueryText, Text]]


def _check_count(pairs: Pairs) -> Pairs:
    if len(pairs) < _MIN_PAIRS:
        raise ValueError(f"must be {_MIN_PAIRS} pairs of question and answer or more, not {len(pairs)}")
    if len(pairs) > CALIBRATION_PAIRS:
        raise limit_error(f"has {len(pairs):,} items, and the limit is {CALIBRATION_PAIRS:,}. Use a sample")
    return pairs


class Calibration(Input):
    pairs: Annotated[Pairs, AfterValidator(_check_count)] | None = Field(
        None, description="Questions, each with a text that answers it. By default, built-in pairs."
    )


class Reembedding(Input):
    # `Settings` validates the embedder and its settings.
    embedder: Any = Field(None, description="The new model. By default, the one in the settings.")
    settings: dict[str, Any] = Field({}, description="The new model's other embedder_* settings.")
    progress: Any = Field(None, description="A function that is given the number done and the total.")


@operation(right="admin", scoped=False, lane="bulk", commit="steps")
def reembed(call: Call, request: Reembedding, settings: "Settings", embeddings: "Embeddings") -> int:
    call.credential.require_database_owner()
    is_changed = request.embedder is not None or request.settings
    new_settings = settings.with_embedder(request.embedder, request.settings) if is_changed else None
    return embeddings.reembed(call.database, call.tenant, new_settings, request.progress)


@operation(right="admin", scoped=False, lane="bulk", commit="steps")
def calibrate(call: Call, request: Calibration, embeddings: "Embeddings") -> dict[str, float]:
    call.credential.require_whole_tenant()
    return asdict(embeddings.calibrate(call.database, call.tenant, request.pairs))
