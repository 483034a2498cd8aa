"""The built-in prices. The addresses here only choose a provider, and nothing is sent to them."""

import re

import pytest

from reticent.core.prices import PriceList
from tests.support import ROOT, docs


@pytest.mark.parametrize(
    ("url", "model", "is_known"),
    [
        ("https://eu.api.openai.com/v1", "gpt-6-luna", True),
        ("https://openrouter.ai/api/v1", "anthropic/claude-sonnet-4.5", True),
        ("https://openrouter.ai/api/v1", "openai/text-embedding-3-small", True),
        ("http://127.0.0.1:4000/v1", "claude-sonnet-4-5", True),
        ("http://127.0.0.1:11434/v1", "deepseek-r1:8b", False),
        ("http://127.0.0.1:11434/v1", "my-model", False),
        ("https://api.openai.com/v1", "whisper-1", False),
    ],
)
def test_price_is_found_by_the_endpoint_or_the_models_maker(url, model, is_known):
    cost = PriceList({}, (url,)).cost(model, 1000, 100)
    assert cost > 0 if is_known else cost is None


def test_long_prompt_pays_the_higher_rate():
    prices = PriceList({}, ())
    assert prices.cost("gpt-6-luna", 500_000) > 1.5 * 500 * prices.cost("gpt-6-luna", 1000)


def test_examples_name_only_models_that_are_priced_and_not_deprecated():
    files = [*docs.PAGES, *(ROOT / "integrations/n8n/workflows").glob("*.json")]
    pages = (file.read_text() for file in files if file.name != "CHANGELOG.md")
    named = {name for page in pages for name in re.findall(r"\bgpt-\d[\w.-]*\w", page)}
    assert named
    assert [name for name in named if re.match(r"gpt-([34]|5(-|$))", name)] == []
    assert all(PriceList({}, ()).cost(name, 1000) for name in named)
