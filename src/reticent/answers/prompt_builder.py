"""Builds the prompt for a query (RAG). In a database outage, it falls back to cached hits or none."""

import json
import logging
import math
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from reticent.answers import conversation, rendering
from reticent.answers.assembly import Prompt
from reticent.answers.models import Context, Cut, LayerFunction, LayerRequest, PromptOptions
from reticent.answers.parts import CHAINED, SNIPPETS, WINDOW, Formatter, Part
from reticent.answers.prompt_settings import DEFAULT_TEMPLATE, PromptSettings, read_prompt_settings
from reticent.answers.templates import no_such_template
from reticent.core import limits
from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.escaping import escape_json_text, escape_text, wrap_in_tag
from reticent.core.fields import Layer, Prose
from reticent.core.timezones import local_now
from reticent.core.validation import validate
from reticent.errors import DatabaseDown, ReticentError, Unavailable
from reticent.memories.models import Memory
from reticent.providers import tokenizer
from reticent.search.hits import Degraded, Hits, Skipped, record_hits, worst
from reticent.search.requests import HitOptions, Search
from reticent.search.searcher import Searcher
from reticent.settings import Settings

log = logging.getLogger("reticent")

# How many extra hits to ask for, in place of those that the conversation already holds.
_MAX_SPARE_HITS = 30
# With the result cache, a recall's limit is rounded up to this, so that its key stays the same as a session grows.
_LIMIT_STEP = 40


class Quota(NamedTuple):
    """How many memories to take from these layers (None for all), and within how many tokens."""

    layers: list[Layer] | None
    memories: int
    tokens: int


PRESETS = {
    "default": [Quota(None, 5, 500)],
    "compact": [Quota(None, 3, 200)],
    "planning": [
        Quota(["session"], 20, 5_000),
        Quota(["project", "personal"], 15, 8_000),
        Quota(["ecosystem"], 5, 2_000),
    ],
}


@dataclass(frozen=True)
class BuiltPrompt:
    """A context, with what is needed to have it answered and to store the answer."""

    context: Context
    prompt: Prompt
    settings: PromptSettings

    @property
    def is_offline(self) -> bool:
        return self.context.degraded in ("stale", "instructions")

    @property
    def has_private_parts(self) -> bool:
        """Whether it holds private text that is no stored memory, which `derived_from` therefore cannot protect."""
        has_layers = self.settings.is_alone and any(not part.sources for part in self.prompt.parts)
        has_external_hits = any(memory.version == 0 for memory in self.prompt.memories)
        return has_layers or has_external_hits or bool(self.settings.user_goal)


@dataclass(frozen=True)
class _Retrieved:
    """What memory contributes to a prompt. `parts` are in the order in which they would be cut."""

    parts: list[Part] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    degraded: Degraded = False
    skipped: Skipped | None = None


class PromptBuilder:
    def __init__(self, settings: Settings, searcher: Searcher) -> None:
        self.layers: dict[str, LayerFunction] = {}
        self._settings = settings
        self._searcher = searcher
        # Each agent's instructions, for when the database is down.
        self._fallback_settings = TtlCache(16 * 2**20, math.inf)

    def build(
        self, call: Call, query: str, options: PromptOptions, history: frozenset[str] | None = None
    ) -> BuiltPrompt:
        """Build a prompt, and note in the call's record what it read.

        A caller that sends the session's messages to the model itself passes their texts as `history`.
        """
        settings, degraded = self._prompt_settings(call, options.template)
        now = local_now(options.now or datetime.now(UTC), settings.timezone)
        formatter = Formatter(query, now, tokenizer.get_tokenizer(self._settings.tokenizer))
        retrieved = self._retrieve(call, options, settings, formatter, history, degraded)
        parts = [*retrieved.parts, *self._caller_parts(call, query, options, settings)]
        speaker = (settings.user or "Someone") if conversation.is_group(call, settings) else None
        instructions = rendering.render_instructions(settings, formatter.now)
        prompt = Prompt(instructions, query, parts, formatter.tokenizer, speaker).fit(
            options.max_tokens, formatter
        )
        context = Context(
            messages=prompt.messages,
            text=prompt.text,
            tokens=prompt.tokens,
            hits=prompt.hits,
            cut=[*retrieved.cuts, *prompt.cuts_from(parts)],
            sources=prompt.source_ids,
            memory_tokens=prompt.memory_tokens,
            tokenizer=str(getattr(prompt.tokenizer, "name", type(prompt.tokenizer).__name__)),
            template=options.template,
            template_version=settings.template_version,
            degraded=retrieved.degraded,
            skipped=retrieved.skipped,
        )
        built = BuiltPrompt(context, prompt, settings)
        _record_reads(call, built, options)
        return built

    def clear_cache(self) -> None:
        self._fallback_settings.clear()

    def check_template(self, text: str) -> None:
        rendering.compile_template(text)

    def _prompt_settings(self, call: Call, template: str) -> tuple[PromptSettings, Degraded]:
        key = (call.tenant, call.principal.scope_value("agent"), template)
        try:
            settings = read_prompt_settings(call, template)
        except DatabaseDown:
            fallback = self._fallback_settings.get(key) or PromptSettings()
            return replace(fallback, user=call.principal.scope_value("user")), "stale"
        if settings.template_text is None and template != DEFAULT_TEMPLATE:
            raise no_such_template(template)
        # Every user of the agent shares the fallback, so it must hold nothing of this user or this chat.
        fallback = replace(
            settings, user=None, is_alone=False, chat_purpose=None, user_goal=None, timezone=None
        )
        size = len(settings.agent_prompt or "") + len(settings.template_text or "")
        self._fallback_settings.put(key, fallback, size)
        return settings, False

    def _retrieve(
        self,
        call: Call,
        options: PromptOptions,
        settings: PromptSettings,
        formatter: Formatter,
        history: frozenset[str] | None,
        degraded: Degraded,
    ) -> _Retrieved:
        if not settings.has_memory:
            return _Retrieved(degraded=degraded, skipped="memory_off")
        try:
            recent, cuts = (
                ([], [])
                if degraded
                else conversation.recent_parts(call, options.session, settings, formatter, history is None)
            )
            found = self._snippets(call, options, formatter, recent, {formatter.query, *(history or ())})
        except DatabaseDown as error:
            log.warning("The prompt has its instructions alone. %s", error)
            return _Retrieved(degraded="instructions")
        return _Retrieved(
            [*found.parts, *recent], cuts + found.cuts, worst(degraded, found.degraded), found.skipped
        )

    def _snippets(
        self,
        call: Call,
        options: PromptOptions,
        formatter: Formatter,
        recent: list[Part],
        sent_texts: set[str],
    ) -> _Retrieved:
        """Recall for each of the preset's quotas, leaving out what the model is sent anyway."""
        sent_ids = {memory.id for part in recent if part.layer == WINDOW for memory in part.sources}
        sent_ids |= {part.sources[0].id for part in recent if part.sources[0].kind == "note"}
        spare = min(len(sent_ids) + len(sent_texts), _MAX_SPARE_HITS)
        quotas, parts, cuts = PRESETS[options.preset], [], []
        degraded: Degraded = False
        skipped = None
        for quota in quotas:
            count = options.limit or quota.memories
            hits = self._searcher.recall(call, self._search(options, formatter.query, quota, count + spare))
            degraded, skipped = worst(degraded, hits.degraded), skipped or hits.skipped
            new_hits = [hit for hit in hits if _is_new(hit.memory, sent_ids, sent_texts)]
            budget = quota.tokens * count // quota.memories - formatter.tokenizer.count(
                wrap_in_tag(SNIPPETS, "")
            )
            snippets, dropped = formatter.snippets(new_hits[:count], max(budget, 0))
            parts += snippets
            cuts += dropped
        # A policy may order a recall by its own rule, so scores are used only to merge several.
        if len(quotas) > 1:
            parts.sort(key=lambda part: -part.hit.score if part.hit else 0)
        return _Retrieved(parts[::-1], cuts, degraded, skipped)

    def _search(self, options: PromptOptions, query: str, quota: Quota, limit: int) -> Search:
        fields = {name: getattr(options, name) for name in HitOptions.model_fields if name != "session"}
        if quota.layers is not None:
            fields["layers"] = [layer for layer in quota.layers if layer in (options.layers or quota.layers)]
        if self._settings.result_cache:
            limit = math.ceil(limit / _LIMIT_STEP) * _LIMIT_STEP
        return Search.of({**fields, "query": query, "limit": min(limit, limits.RESULTS)})

    def _caller_parts(
        self, call: Call, query: str, options: PromptOptions, settings: PromptSettings
    ) -> list[Part]:
        """Return the chained output and the program's own layers. The layer added last is cut first."""
        agent, project, chat = (call.principal.scope_value(name) for name in ("agent", "project", "chat"))
        request = LayerRequest(query, settings.user, agent, project, chat, options.session, settings.is_alone)
        texts = {name: _run_layer(name, layer, request) for name, layer in list(self.layers.items())}
        texts |= options.extra or {}
        parts = [Part(name, escape_text(text)) for name, text in texts.items() if text and text.strip()][::-1]
        if options.chained in (None, "", [], {}):
            return parts
        return [Part(CHAINED, escape_json_text(json.dumps(options.chained, ensure_ascii=False))), *parts]


def _is_new(memory: Memory, sent_ids: set[str], sent_texts: set[str]) -> bool:
    is_sent = memory.id in sent_ids or (memory.kind == "message" and memory.text in sent_texts)
    return bool(memory.text) and not is_sent


def _run_layer(name: str, layer: LayerFunction, request: LayerRequest) -> str | None:
    try:
        text: str | None = validate(Prose | None, layer(request), f"What the layer {name} returned")
    except ReticentError:
        raise
    except Exception as error:
        raise Unavailable(f"The layer {name} failed: it raised {type(error).__name__}.") from error
    return text


def _record_reads(call: Call, built: BuiltPrompt, options: PromptOptions) -> None:
    record, hits = call.record, built.context.hits
    record.source = options.source or record.source
    record_hits(record, Hits(hits, built.context.degraded), as_uses=True)
    in_hits = {hit.memory for hit in hits}
    record.add_reads([memory for memory in built.prompt.memories if memory not in in_hits])
    record.is_offline |= built.is_offline
