"""What models cost: a tenant's own prices, and else the list prices that come with `genai-prices`."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from reticent.db.database import Database
from reticent.errors import DatabaseDown

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# OpenAI and OpenRouter have regional hosts, which the list does not know.
_REGION = re.compile(r"(?<=//)\w+\.(?=api\.openai\.com|openrouter\.ai)")


@dataclass(frozen=True)
class Price:
    """In USD for a million tokens."""

    model: str
    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


@dataclass(frozen=True)
class PriceList:
    """`urls` are the configured endpoints. They say whose list prices apply."""

    own: Mapping[str, Price]
    urls: tuple[str, ...]

    def cost(
        self, model: str, input_tokens: int, output_tokens: int = 0, cached_tokens: int = 0
    ) -> float | None:
        """Return USD, or None if the price is unknown. `cached_tokens` are among the input tokens."""
        if own := self.own.get(model) or self.own.get(model.removeprefix("openai/")):
            return own.of(input_tokens, output_tokens)
        if (listed := _find(model, self.urls)) is None:
            return None
        from genai_prices import Usage

        provider, info = listed
        usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=cached_tokens)
        return float(info.calc_price(usage, provider).total_price)

    def list_all(self) -> list[Price]:
        """Return the tenant's prices, and the base rates of the endpoints' providers, or else of OpenAI."""
        providers = _providers_at(self.urls) or [_snapshot().find_provider(None, "openai", None)]
        listed = {
            info.id: price
            for provider in reversed(providers)
            for info in provider.models
            if (price := _base_rates(info))
        }
        return sorted({**listed, **self.own}.values(), key=lambda price: price.model)


class PriceTable:
    """Reads a tenant's prices. While the database is down, `of` returns those that it last read."""

    def __init__(self, database: Database, urls: Sequence[str | None]) -> None:
        self._database = database
        self._urls = tuple(filter(None, urls))
        self._last_read: dict[str, PriceList] = {}

    def read(self, tenant: str) -> PriceList:
        rows = self._database.rows("prices", tenant=tenant)
        return PriceList({row[0]: Price(*row) for row in rows}, self._urls)

    def of(self, tenant: str) -> PriceList:
        with suppress(DatabaseDown):
            self._last_read[tenant] = self.read(tenant)
        return self._last_read.get(tenant) or PriceList({}, self._urls)


@lru_cache(200)
def _find(model: str, urls: tuple[str, ...]) -> "tuple[Provider, ModelInfo] | None":
    """Look among the models of the endpoints' providers, and then, as behind a gateway, among its maker's."""
    maker, _, name = model.rpartition("/")
    places: list[tuple[str, str | None]] = [(model, provider.id) for provider in _providers_at(urls)]
    # A tag or a file's name, as in deepseek-r1:8b, is that of a local copy, which its maker does not bill.
    if ":" not in model and not model.endswith(".gguf"):
        places += [(name, maker)] if maker else [(name, None), (name, "openai")]
    for reference, provider_id in places:
        with suppress(LookupError):
            provider, info = _snapshot().find_provider_model(reference, None, provider_id, None)
            if _base_rates(info):
                return provider, info
    return None


def _providers_at(urls: tuple[str, ...]) -> "list[Provider]":
    providers = []
    for url in urls:
        with suppress(LookupError):
            providers.append(_snapshot().find_provider(None, None, _REGION.sub("", url)))
    return providers


def _base_rates(info: "ModelInfo") -> Price | None:
    """Return the rates for a short prompt, or None for a model that is not billed by the token."""
    prices = info.get_prices(datetime.now(UTC))
    if prices.input_mtok is None:
        return None
    rates: list[Any] = [prices.input_mtok, prices.output_mtok or 0]
    return Price(info.id, *(float(getattr(rate, "base", rate)) for rate in rates))


def _snapshot() -> Any:
    """The list is large, so it is loaded when a price is first needed. It is never fetched."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()
