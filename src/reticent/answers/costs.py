"""Operations on a tenant's model prices, and the report of what was spent."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from reticent.core.call import Call
from reticent.core.caller import REPLAY_AS_DRY_RUN
from reticent.core.fields import Dollars, Label, Time
from reticent.core.operations import operation
from reticent.core.prices import Price, PriceTable
from reticent.core.validation import Input
from reticent.errors import NotFound

Breakdown = Literal["agent", "user", "project", "workflow", "feature", "model", "day"]


@dataclass(frozen=True)
class Cost:
    """What one agent, user or the like spent on one kind of call.

    `cost` is in USD, and covers the calls whose price was known. It is None if there were none. `memory_share` is the
    fraction of the prompts' tokens that memory added.
    """

    name: str | None
    kind: Literal["embedding", "model"]
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    unpriced_calls: int
    memory_share: float | None


class OneModel(Input):
    model: Label = Field(description="The model's name.")


class PutPriceRequest(OneModel):
    input: Dollars = Field(description="USD for a million tokens that the model reads.")
    output: Dollars = Field(0, description="USD for a million tokens that it writes.")


class CostQuery(Input):
    by: Breakdown = Field("model", description="What to group the costs by.")
    since: Time | None = Field(None, description="From this time on.")
    until: Time | None = Field(None, description="Before this time.")
    agent: Label | None = Field(None, description="Only this agent's costs.")
    project: Label | None = Field(None, description="Only this project's costs.")


@operation("GET /prices", right="admin", scoped=False, logged_as="prices.list")
def list_prices(call: Call, price_table: PriceTable) -> list[Price]:
    call.credential.require_whole_tenant()
    return price_table.read(call.tenant).list_all()


@operation(
    "PUT /prices/{model}", right="admin", scoped=False, logged_as="prices.put", replay=REPLAY_AS_DRY_RUN
)
def put_price(call: Call, request: PutPriceRequest) -> Price:
    call.credential.require_whole_tenant()
    call.database.rows("put_price", tenant=call.tenant, **dict(request))
    return Price(request.model, request.input, request.output)


@operation("DELETE /prices/{model}", right="admin", scoped=False, logged_as="prices.remove")
def remove_price(call: Call, request: OneModel) -> None:
    call.credential.require_whole_tenant()
    if not call.database.rows("remove_price", tenant=call.tenant, model=request.model):
        raise NotFound(
            f"No price was put for {request.model!r}. A built-in one can be changed, but not removed."
        )


@operation("GET /costs", right="admin", scoped=False)
def costs(call: Call, query: CostQuery) -> list[Cost]:
    filters = dict(query) | call.credential.bind_filters(agent=query.agent, project=query.project)
    return [Cost(*row) for row in call.database.rows("costs", tenant=call.tenant, **filters)]
