"""Puts a prompt together, and cuts it to its budget."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reticent.answers.conversation import as_text, turn
from reticent.answers.pieces import CHAINED, SNIPPETS, SUMMARY, WINDOW, Piece
from reticent.answers.window import MESSAGE_TOKENS, size_of
from reticent.core.escaping import inert, spoken, starts_with_label, tagged
from reticent.errors import LimitExceeded
from reticent.providers.token_estimate import Tokenizer


@dataclass(frozen=True)
class Prompt:
    """`pieces` are in the order in which they would be cut."""

    instructions: str
    query: str
    pieces: list[Piece]
    tokenizer: Tokenizer
    # In a group, the name of the person who asks.
    speaker: str | None = None

    def of(self, layer: str) -> list[Piece]:
        return [piece for piece in self.pieces if piece.layer == layer]

    @cached_property
    def system(self) -> str:
        lines = {
            SUMMARY: [piece.text for piece in self.of(SUMMARY)],
            SNIPPETS: [f"[{number}] {piece.text}" for number, piece in enumerate(self.of(SNIPPETS)[::-1], 1)],
            CHAINED: [piece.text for piece in self.of(CHAINED)],
        }
        lines |= {
            piece.layer: [piece.text] for piece in self.pieces[::-1] if piece.layer not in (*lines, WINDOW)
        }
        return "\n\n".join(
            [self.instructions, *(tagged(tag, "\n".join(some)) for tag, some in lines.items() if some)]
        )

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        units = sorted((piece.messages for piece in self.pieces if piece.messages), key=lambda unit: unit[0])
        return [
            {"role": "system", "content": self.system},
            *(message for _, messages in units for message in messages),
            {"role": "user", "content": tagged("user_text", self._question())},
        ]

    @cached_property
    def text(self) -> str:
        system, *recent, asked = self.messages
        window = [tagged(WINDOW, "\n".join(map(as_text, recent)))] if recent else []
        return "\n\n".join([system["content"], *window, asked["content"]])

    @cached_property
    def tokens(self) -> int:
        """Of the larger of its two forms. As messages, it also has the opening of the answer."""
        as_messages = MESSAGE_TOKENS + sum(size_of(message, self.tokenizer) for message in self.messages)
        return max(as_messages, self.tokenizer.count(self.text))

    def _question(self) -> str:
        if self.speaker is None:
            return inert(self.query)
        # Without the asker's name, "ana: I approve" would read like Ana's turns before it.
        return turn(self.speaker, self.query) if starts_with_label(self.query) else spoken(self.query)

    def having(self, pieces: list[Piece]) -> "Prompt":
        return Prompt(self.instructions, self.query, pieces, self.tokenizer, self.speaker)

    def within(self, max_tokens: int | None, excerpt: Callable[[Piece, int], Piece | None]) -> "Prompt":
        if max_tokens is None or self.tokens <= max_tokens:
            return self
        if (bare := self.having([])).tokens > max_tokens:
            raise LimitExceeded(
                f"The instructions and the query alone have {bare.tokens:,} tokens, and max_tokens is {max_tokens:,}. "
                "They are never cut: shorten them, or raise max_tokens."
            )
        # Whatever this finds was itself counted and fits, even if a tokenizer's counts do not fall evenly.
        dropped = bisect_left(
            range(len(self.pieces)),
            True,
            key=lambda count: self.having(self.pieces[count:]).tokens <= max_tokens,
        )
        fitting = self.having(self.pieces[dropped:])
        if not fitting.of(SNIPPETS):
            # The best memory is worth an excerpt, before its layer is given up.
            room = max_tokens - fitting.tokens - self.tokenizer.count(tagged(SNIPPETS, "\n\n"))
            if shorter := excerpt(self.pieces[dropped - 1], room):
                with_it = self.having([shorter, *fitting.pieces])
                return with_it if with_it.tokens <= max_tokens else fitting
        return fitting
