"""The price table, and what was spent."""

from reticent.core.prices import BUILT_IN, Cost, CostQuery, Price
from reticent.db.database import Database
from reticent.errors import NotFound


def table(database: Database, tenant: str) -> dict[str, Price]:
    return BUILT_IN | {row[0]: Price(*row) for row in database.rows("prices", tenant=tenant)}


def put(database: Database, tenant: str, price: Price) -> Price:
    database.rows("put_price", tenant=tenant, **vars(price))
    return price


def remove(database: Database, tenant: str, model: str) -> None:
    if not database.rows("remove_price", tenant=tenant, model=model):
        raise NotFound(f"No price was put for {model!r}. A built-in one can be changed, but not removed.")


def costs(database: Database, tenant: str, query: CostQuery) -> list[Cost]:
    return [Cost(*row) for row in database.rows("costs", tenant=tenant, **dict(query))]
