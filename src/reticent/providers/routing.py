"""Which models to try, in which order, and what an answer cost."""

from collections.abc import Callable
from typing import TypeVar, get_args

from reticent.core.call_record import ModelUsage
from reticent.core.fields import ModelTier
from reticent.core.prices import PriceList
from reticent.errors import InvalidInput, LimitExceeded, Refused, Unavailable
from reticent.providers.replies import Reply
from reticent.providers.spending import stated_cost
from reticent.providers.tokenizer import Tokenizer
from reticent.settings import Settings

T = TypeVar("T")

_TIERS: tuple[ModelTier, ...] = get_args(ModelTier)


def configured_models(settings: Settings) -> list[str]:
    models = [*(model for tier in _TIERS for model in settings.llm_tiers.get(tier, ())), settings.llm_model]
    return [model for model in models if model]


def route(settings: Settings, first: str | None, tier: ModelTier) -> list[str]:
    """Return the agent's own model, those of its price class, and then those of each cheaper class."""
    own = [*settings.llm_tiers.get(tier, ())] or [None if first else settings.llm_model]
    lower = [
        model for below in _TIERS[_TIERS.index(tier) + 1 :] for model in settings.llm_tiers.get(below, ())
    ]
    if models := [model for model in dict.fromkeys([first, *own, *lower, settings.llm_model]) if model]:
        return models
    raise Unavailable(
        f"No model is set for the price class {tier!r}. Set RETICENT_LLM_MODEL or RETICENT_LLM_TIERS, "
        "or give the agent one."
    )


def cheap_models(settings: Settings) -> list[str]:
    """Return the models for background work: those of the class `budget` or cheaper, or else any that are set."""
    if settings.llm_model or settings.llm_tiers.keys() & {"budget", "ultra_budget"} or not settings.llm_tiers:
        return route(settings, None, "budget")
    return configured_models(settings)[::-1]


def within_budget(
    models: list[str],
    prices: PriceList,
    input_tokens: int,
    output_tokens: int,
    budget: float | None,
) -> list[str]:
    """Keep the models that fit the budget even at the longest answer. A model without a price never fits."""
    if budget is None:
        return models
    estimates = {model: prices.cost(model, input_tokens, output_tokens) for model in models}
    if fitting := [model for model, cost in estimates.items() if cost is not None and cost <= budget]:
        return fitting
    listed = ", ".join(
        f"{model}: {'no price' if cost is None else f'${cost:.6f}'}" for model, cost in estimates.items()
    )
    raise LimitExceeded(
        f"No model fits the budget of ${max(budget, 0):.6f}, so none was called ({listed}). Raise the budget, lower "
        "max_output_tokens, or set a price for the model."
    )


def first_to_answer(models: list[str], call: Callable[[str], T]) -> T:
    failures = []
    for model in models:
        try:
            return call(model)
        except Unavailable as error:
            failures.append(error)
    kind = InvalidInput if all(isinstance(error, Refused) for error in failures) else Unavailable
    raise kind(" ".join(map(str, failures)))


def usage_of(reply: Reply, tokenizer: Tokenizer, prompt_tokens: int, memory_share: float = 0) -> ModelUsage:
    """Use the provider's token counts if it reported them, and our own otherwise."""
    input_tokens = reply.token_count("prompt_tokens") or prompt_tokens
    output_tokens = reply.token_count("completion_tokens") or tokenizer.count(
        reply.text + "".join(map(str, reply.tool_calls))
    )
    memory_tokens = round(input_tokens * memory_share)
    cached_tokens = min(reply.token_count("prompt_tokens", "cached_tokens"), input_tokens)
    cost = stated_cost(reply.usage)
    return ModelUsage("model", reply.model, input_tokens, output_tokens, memory_tokens, cost, cached_tokens)
