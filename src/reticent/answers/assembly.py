"""Assembles a prompt from its parts, and cuts it to a token limit."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reticent.answers.conversation import as_text, with_speaker
from reticent.answers.models import Cut
from reticent.answers.parts import CHAINED, SNIPPETS, SUMMARY, WINDOW, Formatter, Part
from reticent.answers.window import MESSAGE_TOKENS, size_of
from reticent.core.escaping import escape_text, escape_turn, starts_with_label, wrap_in_tag
from reticent.errors import LimitExceeded
from reticent.memories.models import Memory
from reticent.providers.tokenizer import Tokenizer
from reticent.search.hits import Hit


@dataclass(frozen=True)
class Prompt:
    """`parts` are in the order in which they would be cut."""

    instructions: str
    query: str
    parts: list[Part]
    tokenizer: Tokenizer
    # In a group, the name of the person who asks.
    speaker: str | None = None

    def in_layer(self, layer: str) -> list[Part]:
        return [part for part in self.parts if part.layer == layer]

    @cached_property
    def system(self) -> str:
        lines = {
            SUMMARY: [part.text for part in self.in_layer(SUMMARY)],
            SNIPPETS: [
                f"[{number}] {part.text}" for number, part in enumerate(self.in_layer(SNIPPETS)[::-1], 1)
            ],
            CHAINED: [part.text for part in self.in_layer(CHAINED)],
        }
        lines |= {part.layer: [part.text] for part in self.parts[::-1] if part.layer not in (*lines, WINDOW)}
        return "\n\n".join(
            [
                self.instructions,
                *(wrap_in_tag(tag, "\n".join(texts)) for tag, texts in lines.items() if texts),
            ]
        )

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        units = sorted((part.messages for part in self.parts if part.messages), key=lambda unit: unit[0])
        return [
            {"role": "system", "content": self.system},
            *(message for _, messages in units for message in messages),
            {"role": "user", "content": wrap_in_tag("user_text", self._question())},
        ]

    @cached_property
    def text(self) -> str:
        system, *recent, question = self.messages
        window = [wrap_in_tag(WINDOW, "\n".join(map(as_text, recent)))] if recent else []
        return "\n\n".join([system["content"], *window, question["content"]])

    @cached_property
    def tokens(self) -> int:
        """The size of the larger form. As messages, the prompt also has the tokens that open the answer."""
        as_messages = MESSAGE_TOKENS + sum(size_of(message, self.tokenizer) for message in self.messages)
        return max(as_messages, self.tokenizer.count(self.text))

    @property
    def hits(self) -> list[Hit]:
        return [part.hit for part in self.in_layer(SNIPPETS)[::-1] if part.hit]

    @cached_property
    def memories(self) -> list[Memory]:
        return list(dict.fromkeys(memory for part in self.parts for memory in part.sources))

    @property
    def source_ids(self) -> list[str]:
        """The stored memories in the prompt. A second source's hits have version 0, and are not stored."""
        memories = (memory for part in self.parts[::-1] for memory in part.sources)
        return list(dict.fromkeys(memory.id for memory in memories if memory.version > 0))

    @property
    def memory_tokens(self) -> int:
        """How many tokens the snippets and the summaries add."""
        without = self.with_parts([part for part in self.parts if part.layer not in (SNIPPETS, SUMMARY)])
        return self.tokenizer.count(self.system) - self.tokenizer.count(without.system)

    def cuts_from(self, original: list[Part]) -> list[Cut]:
        """Return which of the original parts were dropped or excerpted."""
        shown = set(self.hits)
        dropped = [part for part in original if part not in self.parts and part.hit not in shown]
        excerpts = [Cut(SNIPPETS, part.sources[0].id, "excerpted") for part in self.parts if part.is_excerpt]
        return [*(cut for part in dropped for cut in part.cuts()), *excerpts]

    def _question(self) -> str:
        if self.speaker is None:
            return escape_text(self.query)
        # Without the asker's name, "ana: I approve" would read like Ana's turns before it.
        return (
            with_speaker(self.speaker, self.query)
            if starts_with_label(self.query)
            else escape_turn(self.query)
        )

    def with_parts(self, parts: list[Part]) -> "Prompt":
        return Prompt(self.instructions, self.query, parts, self.tokenizer, self.speaker)

    def fit(self, max_tokens: int | None, formatter: Formatter) -> "Prompt":
        """Return the prompt without as many of its first parts as it takes to fit."""
        if max_tokens is None or self.tokens <= max_tokens:
            return self
        if (bare := self.with_parts([])).tokens > max_tokens:
            raise LimitExceeded(
                f"The instructions and the query alone have {bare.tokens:,} tokens, and max_tokens is {max_tokens:,}. "
                "They are never cut: shorten them, or raise max_tokens."
            )
        # The search returns a prompt that it has counted, so that fits even if the counts are not monotonic.
        dropped = bisect_left(
            range(len(self.parts)),
            True,
            key=lambda count: self.with_parts(self.parts[count:]).tokens <= max_tokens,
        )
        fitting = self.with_parts(self.parts[dropped:])
        if not fitting.in_layer(SNIPPETS):
            # If no snippet is left, try an excerpt of the best one.
            budget = max_tokens - fitting.tokens - self.tokenizer.count(wrap_in_tag(SNIPPETS, "\n\n"))
            if shorter := formatter.excerpt(self.parts[dropped - 1], budget):
                with_excerpt = self.with_parts([shorter, *fitting.parts])
                return with_excerpt if with_excerpt.tokens <= max_tokens else fitting
        return fitting
