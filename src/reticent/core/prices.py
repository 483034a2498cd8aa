"""What models cost."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from reticent.core.fields import Dollars, Label, Time
from reticent.core.validation import Input
from reticent.db.database import Database
from reticent.errors import DatabaseDown


@dataclass(frozen=True)
class Price:
    """In USD for a million tokens."""

    model: str
    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


# OpenAI's list prices. They change, so a tenant's own table comes first.
BUILT_IN = {
    price.model: price
    for price in (
        Price("text-embedding-3-small", 0.02, 0),
        Price("text-embedding-3-large", 0.13, 0),
        Price("text-embedding-ada-002", 0.1, 0),
        Price("gpt-4o", 2.5, 10),
        Price("gpt-4o-mini", 0.15, 0.6),
        Price("gpt-4.1", 2, 8),
        Price("gpt-4.1-mini", 0.4, 1.6),
        Price("gpt-4.1-nano", 0.1, 0.4),
    )
}


def price_of(model: str, prices: Mapping[str, Price]) -> Price | None:
    return prices.get(model) or prices.get(model.removeprefix("openai/"))


class PriceFields(Input):
    input: Dollars
    output: Dollars = 0


Breakdown = Literal["agent", "user", "project", "workflow", "feature", "model", "day"]


class CostQuery(Input):
    by: Breakdown = "model"
    since: Time | None = None
    until: Time | None = None
    agent: Label | None = None
    project: Label | None = None


@dataclass(frozen=True)
class Cost:
    """What one agent, user or the like spent on one kind of call.

    `cost` is that of the calls whose price was known, in USD, and None if none's was. `memory_share` is the part
    of the prompts' tokens that memory added.
    """

    name: str | None
    kind: Literal["embedding", "model"]
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    unpriced_calls: int
    memory_share: float | None


class PriceTable:
    """A tenant's prices over the built-in ones. During an outage, those that were last read."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_read: dict[str, Mapping[str, Price]] = {}

    def of(self, tenant: str) -> Mapping[str, Price]:
        with suppress(DatabaseDown):
            own = {row[0]: Price(*row) for row in self._database.rows("prices", tenant=tenant)}
            self._last_read[tenant] = BUILT_IN | own
        return self._last_read.get(tenant, BUILT_IN)
