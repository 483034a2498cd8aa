"""Gathers what goes into one prompt, stepping down to the instructions alone if the database is down."""

import json
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from reticent.answers import conversation, prompt_settings, rendering
from reticent.answers.assembly import Prompt
from reticent.answers.models import Context, Cut, LayerRequest, Prompting
from reticent.answers.pieces import CHAINED, SNIPPETS, SUMMARY, WINDOW, Piece, Writer
from reticent.answers.prompt_settings import PromptSettings
from reticent.answers.templates import DEFAULT, no_such_template
from reticent.core import limits
from reticent.core.cache import TtlCache
from reticent.core.escaping import inert, inert_json, tagged
from reticent.core.fields import Layer, Prose
from reticent.core.principal import Principal
from reticent.core.validation import checked
from reticent.errors import DatabaseDown, ReticentError, Unavailable
from reticent.memories.models import Memory
from reticent.memories.reading import latest_messages
from reticent.providers.token_estimate import Tokenizer
from reticent.search import finding
from reticent.search.hits import Degraded, Hit, Skipped, worst
from reticent.search.pipeline import recall
from reticent.search.requests import Choosing, Search

log = logging.getLogger("reticent")

OwnLayer = Callable[[LayerRequest], str | None]


class Share(NamedTuple):
    """How many memories to take from some layers, or from all, and within how many tokens."""

    layers: list[Layer] | None
    most: int
    tokens: int


PRESETS = {
    "default": [Share(None, 5, 500)],
    "compact": [Share(None, 3, 200)],
    "planning": [
        Share(["session"], 20, 5_000),
        Share(["project", "personal"], 15, 8_000),
        Share(["ecosystem"], 5, 2_000),
    ],
}


class Means(finding.Means, Protocol):
    layers: dict[str, OwnLayer]
    situations: TtlCache

    @property
    def tokenizer(self) -> Tokenizer: ...


@dataclass
class Built:
    """A context, with what storing its answer needs to know."""

    context: Context
    prompt: Prompt
    situation: PromptSettings
    read: list[Memory]

    @property
    def is_offline(self) -> bool:
        return self.context.degraded in ("stale", "instructions")

    @property
    def has_private_parts(self) -> bool:
        """These are no stored memories, so `derived_from` cannot keep them from whoever joins the chat later."""
        has_layers = self.situation.is_alone and any(not piece.sources for piece in self.prompt.pieces)
        return (
            has_layers or bool(self.situation.user_goal) or any(memory.version == 0 for memory in self.read)
        )


@dataclass
class Building:
    means: Means
    principal: Principal
    query: str
    wanted: Prompting
    # The caller holds the session's messages itself, with these texts.
    history: frozenset[str] | None = None
    _cuts: list[Cut] = field(default_factory=list)
    _degraded: Degraded = False
    _skipped: Skipped | None = None

    def built(self) -> Built:
        now, tokenizer = self.wanted.now or datetime.now(UTC), self.means.tokenizer
        writer = Writer(self.query, now, tokenizer)
        situation = self._situation()
        pieces = [*self._remembered(situation, writer), *self._given(situation)]
        speaker = (situation.user or "Someone") if self._is_group(situation) else None
        whole = Prompt(rendering.instructions(situation, now), self.query, pieces, tokenizer, speaker)
        prompt = whole.within(self.wanted.max_tokens, writer.excerpt)

        shown = {piece.hit for piece in prompt.pieces}
        gone = [p for p in pieces if p not in prompt.pieces and (p.hit is None or p.hit not in shown)]
        excerpts = [
            Cut(SNIPPETS, piece.sources[0].id, "excerpted") for piece in prompt.pieces if piece.is_excerpt
        ]
        hits = [piece.hit for piece in prompt.of(SNIPPETS)[::-1] if piece.hit]
        read = list(dict.fromkeys(memory for piece in prompt.pieces for memory in piece.sources))
        without_memory = prompt.having(
            [piece for piece in prompt.pieces if piece.layer not in (SNIPPETS, SUMMARY)]
        )
        context = Context(
            prompt.messages,
            prompt.text,
            prompt.tokens,
            hits,
            [*self._cuts, *(cut for piece in gone for cut in piece.cuts()), *excerpts],
            _sources(prompt),
            tokenizer.count(prompt.system) - tokenizer.count(without_memory.system),
            str(getattr(tokenizer, "name", type(tokenizer).__name__)),
            self.wanted.template,
            situation.template_version,
            self._degraded,
            self._skipped,
        )
        return Built(context, prompt, situation, read)

    def _is_group(self, situation: PromptSettings) -> bool:
        return self.principal.fields.chat is not None and not situation.is_alone

    def _situation(self) -> PromptSettings:
        key = (self.principal.tenant, self.principal.named("agent"), self.wanted.template)
        try:
            situation = prompt_settings.situation(self.means.database, self.principal, self.wanted.template)
        except DatabaseDown:
            self._degraded = "stale"
            return replace(
                self.means.situations.get(key) or PromptSettings(), user=self.principal.named("user")
            )
        if situation.template_text is None and self.wanted.template != DEFAULT:
            raise no_such_template(self.wanted.template)
        # Kept for an outage, without what belongs to a user or a room.
        impersonal = replace(situation, user=None, is_alone=False, chat_purpose=None, user_goal=None)
        size = len(situation.agent_prompt or "") + len(situation.template_text or "")
        self.means.situations.put(key, impersonal, size, time.monotonic())
        return situation

    def _remembered(self, situation: PromptSettings, writer: Writer) -> list[Piece]:
        if not situation.has_memory:
            self._skipped = "memory_off"
            return []
        try:
            past = [] if self._degraded else self._past(situation, writer)
            return [*self._snippets(writer, past), *past]
        except DatabaseDown as error:
            log.warning("The prompt has its instructions alone. %s", error)
            self._degraded, self._cuts = "instructions", []
            return []

    def _past(self, situation: PromptSettings, writer: Writer) -> list[Piece]:
        database, session = self.means.database, self.wanted.session
        own_summary, recent = prompt_settings.recent(database, self.principal, session)
        pieces = [
            p
            for some in recent
            for p in writer.summary("entry" if some[0].kind == "note" else "session", some)
        ]
        if session is None or self.history is not None:
            return pieces
        older, verbatim = conversation.divided(
            latest_messages(database, self.principal, session, limits.RESULTS)
        )
        # A caller may have stored the question before asking for its prompt.
        if verbatim and (verbatim[-1].role, verbatim[-1].text) == ("user", self.query):
            verbatim.pop()
        if older:
            summarised = (
                [own_summary, *(m for m in older if m.valid_from > own_summary.valid_from)]
                if own_summary
                else older
            )
            pieces += writer.summary("earlier in this session", summarised)
        # Someone who is alone in a chat may still read the messages of those who left.
        is_group = self._is_group(situation) or (
            self.principal.fields.chat is not None
            and any(message.role == "user" and message.user != situation.user for message in verbatim)
        )
        window, cuts = conversation.pieces(verbatim, is_group, writer.tokenizer)
        self._cuts += cuts
        return [*pieces, *window]

    def _snippets(self, writer: Writer, past: list[Piece]) -> list[Piece]:
        there = {memory.id for piece in past if piece.layer == WINDOW for memory in piece.sources}
        there |= {piece.sources[0].id for piece in past if piece.sources[0].kind == "note"}
        said = (self.history or frozenset()) | {self.query}
        pieces = []
        for share in PRESETS[self.wanted.preset]:
            count = self.wanted.limit or share.most
            hits = [
                hit
                for hit in self._recalled(share, count + min(len(there) + len(said), 30))
                if hit.memory.id not in there
                and hit.memory.text
                and not (hit.memory.kind == "message" and hit.memory.text in said)
            ]
            room = share.tokens * count // share.most - writer.tokenizer.count(tagged(SNIPPETS, ""))
            found, cuts = writer.snippets(hits[:count], max(room, 0))
            pieces += found
            self._cuts += cuts
        # One recall's order may be a policy's own, so only several are ordered by score.
        if len(PRESETS[self.wanted.preset]) > 1:
            pieces.sort(key=lambda piece: -piece.hit.score if piece.hit else 0)
        return pieces[::-1]

    def _recalled(self, share: Share, count: int) -> list[Hit]:
        choosing = {name: getattr(self.wanted, name) for name in Choosing.model_fields if name != "session"}
        if share.layers is not None:
            choosing["layers"] = [
                layer for layer in share.layers if layer in (self.wanted.layers or share.layers)
            ]
        # Rounded up, so that the result cache is asked the same as a session grows.
        limit = min(-(-count // 40) * 40 if self.means.results else count, limits.RESULTS)
        hits = recall(
            self.means, self.principal, Search.of({**choosing, "query": self.query, "limit": limit})
        )
        self._degraded = worst(self._degraded, hits.degraded)
        self._skipped = self._skipped or hits.skipped
        return hits

    def _given(self, situation: PromptSettings) -> list[Piece]:
        """The last layer to be added is the first to be cut."""
        named = (self.principal.named(part) for part in ("agent", "project", "chat"))
        request = LayerRequest(self.query, situation.user, *named, self.wanted.session, situation.is_alone)  # type: ignore[call-arg,arg-type]
        texts = {**_own_layers(self.means.layers, request), **(self.wanted.extra or {})}
        pieces = [Piece(name, inert(text)) for name, text in texts.items() if text and text.strip()][::-1]
        if self.wanted.chained in (None, "", [], {}):
            return pieces
        return [Piece(CHAINED, inert_json(json.dumps(self.wanted.chained, ensure_ascii=False))), *pieces]


def _own_layers(layers: Mapping[str, OwnLayer], request: LayerRequest) -> dict[str, str | None]:
    texts = {}
    for name, layer in list(layers.items()):
        try:
            texts[name] = checked(Prose | None, layer(request), f"What the layer {name} returned")
        except ReticentError:
            raise
        except Exception as error:
            raise Unavailable(f"The layer {name} failed: it raised {type(error).__name__}.") from error
    return texts


def is_narrowed(message: Memory) -> bool:
    """Whether fewer may read it than an answer that is stored beside it."""
    return bool(message.tags) or (message.chat is not None and message.visibility != "chat")


def _sources(prompt: Prompt) -> list[str]:
    """Every stored memory in the prompt. A second source's hits are not stored, and have version 0."""
    read = (memory for piece in prompt.pieces[::-1] for memory in piece.sources)
    return list(dict.fromkeys(memory.id for memory in read if memory.version > 0))
