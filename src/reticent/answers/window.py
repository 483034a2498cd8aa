"""A sliding window over chat messages, within a token limit."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator

from reticent.core.fields import Amount
from reticent.core.validation import batch_items, validate
from reticent.errors import InvalidInput, LimitExceeded
from reticent.providers.o200k import O200kBase
from reticent.providers.tokenizer import Tokenizer

M = TypeVar("M", bound=Mapping[str, Any])
_AnyList = Annotated[list[object], BeforeValidator(batch_items)]
ChatMessage = Mapping[str, Any]

WINDOW_TOKENS = 4_000
SYSTEM_ROLES = ("system", "developer")
# What chat formats put around a message: its role, and marks for its start and its end.
MESSAGE_TOKENS = 6


def window(
    messages: Iterable[M], *, max_tokens: int = WINDOW_TOKENS, tokenizer: Tokenizer | None = None
) -> list[M]:
    """Return the messages that fit, in their order. They are dicts, as chat APIs take them.

    The oldest of the assistant's go first, and then the oldest of the user's. A tool call and its results stay
    or go together, and one without the other is left out. System messages always stay.
    """
    history: list[M] = validate(_AnyList, messages, "messages")
    for index, message in enumerate(history):
        if not (isinstance(message, Mapping) and isinstance(message.get("role"), str)):
            raise InvalidInput(f"messages[{index}] must be a dict with a role.")
    max_tokens, counter = validate(Amount, max_tokens, "max_tokens"), tokenizer or O200kBase()
    sizes = [size_of(message, counter) for message in history]
    system = [index for index, message in enumerate(history) if message["role"] in SYSTEM_ROLES]
    if (budget := max_tokens - sum(sizes[index] for index in system)) < 0:
        raise LimitExceeded(
            f"The system messages alone have {max_tokens - budget:,} tokens. Raise max_tokens."
        )
    kept = fit_to_budget(dropping_order(history), sizes, budget)
    return [history[index] for index in sorted(system + [index for unit in kept for index in unit])]


def size_of(message: ChatMessage, tokenizer: Tokenizer) -> int:
    parts = (value for name, value in message.items() if name != "role" and value is not None)
    texts = (
        part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, default=str) for part in parts
    )
    return MESSAGE_TOKENS + sum(map(tokenizer.count, texts))


def dropping_order(messages: Sequence[ChatMessage]) -> list[list[int]]:
    """Group the indices of messages that stay or go together, in the order in which the groups are dropped."""
    units: list[list[int]] = []
    open_calls: dict[str, list[int]] = {}
    incomplete = set()
    for index, message in enumerate(messages):
        if message["role"] == "tool":
            if (unit := open_calls.pop(str(message.get("tool_call_id")), None)) is not None:
                unit.append(index)
        elif message["role"] not in SYSTEM_ROLES:
            units.append(unit := [index])
            for call in message.get("tool_calls") or ():
                id = str(call.get("id") if isinstance(call, Mapping) else None)
                incomplete.update(open_calls.get(id, [])[:1])
                open_calls[id] = unit
    incomplete.update(unit[0] for unit in open_calls.values())
    complete = [unit for unit in units if unit[0] not in incomplete]
    return sorted(complete, key=lambda unit: messages[unit[0]]["role"] != "assistant")


def fit_to_budget(
    units: list[list[int]], sizes: Sequence[int], budget: int, step: int = 1
) -> list[list[int]]:
    """Drop units from the front until the rest fit. A unit that is too large by itself is dropped first.

    What is dropped is rounded up to a multiple of `step` tokens, but never takes the last unit for that.
    """
    sized = [(unit, size) for unit in units if (size := sum(sizes[index] for index in unit)) <= budget]
    excess = sum(size for _, size in sized) - budget
    excess += -excess % step if excess > 0 else 0
    kept = []
    for unit, size in sized:
        if excess <= 0 or unit is sized[-1][0]:
            kept.append(unit)
        excess -= size
    return kept
