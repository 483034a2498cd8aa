"""Assembles a prompt from its parts, and cuts it to a token limit.

What is stable comes first, because providers cache a prompt's start: the system message, and then the window. All
that depends on the query is in the last message.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reticent.answers import snippets
from reticent.answers.conversation import as_text, with_speaker
from reticent.answers.formatter import Formatter, list_snippets
from reticent.answers.models import Cut
from reticent.answers.parts import CHAINED, SNIPPETS, STABLE_SECTIONS, SUMMARY, WINDOW, Part
from reticent.answers.window import MESSAGE_TOKENS
from reticent.core.escaping import (
    escape_line,
    escape_message,
    escape_tags,
    escape_text,
    starts_with_label,
    wrap_in_tag,
)
from reticent.errors import LimitExceeded
from reticent.memories.models import Memory
from reticent.providers.tokenizer import Tokenizer
from reticent.search.hits import Hit


@dataclass(frozen=True)
class Prompt:
    """`parts` are in the order in which they would be cut."""

    instructions: str
    parts: list[Part]
    formatter: Formatter
    # The names of the program's own sections, with or without text. No other text may open or close their tags.
    own_sections: tuple[str, ...] = ()

    @property
    def tokenizer(self) -> Tokenizer:
        return self.formatter.tokenizer

    def in_section(self, section: str) -> list[Part]:
        return [part for part in self.parts if part.section == section]

    @cached_property
    def system(self) -> str:
        """The instructions and the stable sections."""
        sections = [
            f"{lead}\n{text}" for name, lead in STABLE_SECTIONS.items() if (text := self._section(name))
        ]
        return "\n".join(filter(None, [self.instructions, *sections]))

    @cached_property
    def preamble(self) -> str:
        """The sections that change with each query. They go right before it."""
        sections = [self._section(name) for name in (SUMMARY, SNIPPETS, CHAINED, *self.own_sections)]
        if asker := self.formatter.room.asker:
            sections.append(f"<asked_by>{escape_tags(escape_line(asker), self.own_sections)}</asked_by>")
        return "\n\n".join(filter(None, sections))

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        units = sorted((part.messages for part in self.parts if part.messages), key=lambda unit: unit[0])
        question = wrap_in_tag("user_text", self._question(), self.own_sections)
        return [
            {"role": "system", "content": self.system},
            *(
                {**message, "content": escape_tags(message["content"], self.own_sections)}
                for _, messages in units
                for message in messages
            ),
            {"role": "user", "content": "\n\n".join(filter(None, [self.preamble, question]))},
        ]

    @cached_property
    def text(self) -> str:
        system, *recent, last = self.messages
        window = [wrap_in_tag(WINDOW, "\n".join(map(as_text, recent)), self.own_sections)] if recent else []
        return "\n\n".join([system["content"], *window, last["content"]])

    @cached_property
    def tokens(self) -> int:
        """A count that neither form exceeds. In the text, the tags of the window's messages outweigh a chat format's.

        The system message, the last message and the start of the answer have no such tags.
        """
        return self.tokenizer.count(self.text) + 3 * MESSAGE_TOKENS

    @property
    def hits(self) -> list[Hit]:
        return [part.hit for part in self.in_section(SNIPPETS)[::-1] if part.hit]

    @cached_property
    def memories(self) -> list[Memory]:
        return list(dict.fromkeys(memory for part in self.parts for memory in part.sources))

    @property
    def source_ids(self) -> list[str]:
        """The stored memories in the prompt. A second source's hits have version 0, and are not stored."""
        memories = (memory for part in self.parts[::-1] for memory in part.sources)
        return list(dict.fromkeys(memory.id for memory in memories if memory.version > 0))

    def cuts_from(self, original: list[Part]) -> list[Cut]:
        """Return which of the original parts were dropped or excerpted."""
        shown = set(self.hits)
        dropped = [part for part in original if part not in self.parts and part.hit not in shown]
        excerpts = [Cut(SNIPPETS, part.sources[0].id, "excerpted") for part in self.parts if part.is_excerpt]
        return [*(cut for part in dropped for cut in part.cuts()), *excerpts]

    def _section(self, name: str) -> str:
        if not (parts := self.in_section(name)):
            return ""
        if name in (SNIPPETS, *STABLE_SECTIONS):
            parts = parts[::-1]
        text = list_snippets(parts) if name == SNIPPETS else "\n".join(part.text for part in parts)
        return wrap_in_tag(name, text, self.own_sections)

    def _question(self) -> str:
        query, room = self.formatter.query, self.formatter.room
        if room.asker is None:
            return escape_text(query)
        # Without the asker's name, "ana: I approve" would read like Ana's turns before it.
        if starts_with_label(query):
            return with_speaker(room.asker, query, room.speakers_beside())
        return escape_message(query, room.speakers_beside())

    def with_parts(self, parts: list[Part]) -> "Prompt":
        return replace(self, parts=parts)

    def fit(self, max_tokens: int | None) -> "Prompt":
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
        if not fitting.in_section(SNIPPETS):
            # If no snippet is left, try the best one alone, or an excerpt of it.
            budget = max_tokens - fitting.tokens - self.tokenizer.count(wrap_in_tag(SNIPPETS, "\n\n"))
            if shorter := snippets.shorten(self.parts[dropped - 1], budget, self.formatter):
                with_excerpt = self.with_parts([shorter, *fitting.parts])
                return with_excerpt if with_excerpt.tokens <= max_tokens else fitting
        return fitting
