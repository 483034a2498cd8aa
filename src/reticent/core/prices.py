"""What models cost."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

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


def read_prices(database: Database, tenant: str) -> dict[str, Price]:
    """Return the built-in prices, overridden by the tenant's own."""
    return BUILT_IN | {row[0]: Price(*row) for row in database.rows("prices", tenant=tenant)}


class PriceTable:
    """Reads a tenant's prices. While the database is down, it returns those that it last read."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_read: dict[str, Mapping[str, Price]] = {}

    def of(self, tenant: str) -> Mapping[str, Price]:
        with suppress(DatabaseDown):
            self._last_read[tenant] = read_prices(self._database, tenant)
        return self._last_read.get(tenant, BUILT_IN)
