"""Builds the prompt for a query (RAG). In a database outage, it falls back to cached hits or none."""

import json
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from reticent.answers import conversation, rendering, wording
from reticent.answers.assembly import Prompt
from reticent.answers.evidence import EvidenceFinder, Retrieved
from reticent.answers.formatter import Formatter
from reticent.answers.models import Context, LayerFunction, LayerRequest, OwnHistory, PromptOptions, Said
from reticent.answers.parts import CHAINED, INSTRUCTIONS, Part, memory_tokens
from reticent.answers.prompt_settings import DEFAULT_TEMPLATE, PromptSettings, read_prompt_settings
from reticent.answers.room import Room
from reticent.answers.standing import StandingParts, standing_parts
from reticent.answers.templates import no_such_template
from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.escaping import escape_json_text, escape_text
from reticent.core.fields import Prose
from reticent.core.timezones import local_now
from reticent.core.validation import validate
from reticent.errors import DatabaseDown, ReticentError, Unavailable
from reticent.memories.drafts import DEFAULT_SESSION
from reticent.profiles.profiler import Profiler
from reticent.providers import o200k, tokenizer
from reticent.requests import summaries
from reticent.requests.models import RequestOutcome
from reticent.search.hits import Degraded, Hits, record_hits, worst
from reticent.search.searcher import Searcher
from reticent.settings import Settings

log = logging.getLogger("reticent")

# When a prompt must be cut, this many hits outlast the profile, except for its allergies and instructions.
_BEST_HITS = 3


@dataclass(frozen=True)
class BuiltPrompt:
    """A context, with what is needed to have it answered and to store the answer."""

    context: Context
    prompt: Prompt
    settings: PromptSettings
    requests: Sequence[RequestOutcome] = ()

    @property
    def is_offline(self) -> bool:
        return self.context.degraded in ("stale", "instructions")

    @property
    def has_private_parts(self) -> bool:
        """Whether it holds private text that is no stored memory, which `derived_from` therefore cannot protect."""
        has_own_sections = self.settings.is_alone and any(not part.sources for part in self.prompt.parts)
        has_external_hits = any(memory.version == 0 for memory in self.prompt.memories)
        return has_own_sections or has_external_hits or bool(self.settings.user_goal)


class PromptBuilder:
    def __init__(self, settings: Settings, searcher: Searcher, profiler: Profiler) -> None:
        self.layers: dict[str, LayerFunction] = {}
        self._settings = settings
        self._searcher = searcher
        self._profiler = profiler
        self._evidence = EvidenceFinder(settings, searcher)
        # Each agent's instructions, for when the database is down.
        self._fallback_settings = TtlCache(16 * 2**20, math.inf)

    def build(
        self,
        call: Call,
        query: str,
        options: PromptOptions,
        history: OwnHistory | None = None,
        requests: Sequence[RequestOutcome] = (),
    ) -> BuiltPrompt:
        """Build a prompt, and note in the call's record what it read. The model is told about `requests`."""
        settings, degraded = self._prompt_settings(call, options.template)
        formatter = Formatter(
            query,
            local_now(options.now or datetime.now(UTC), settings.timezone),
            tokenizer.get_tokenizer(self._settings.tokenizer),
            Room(settings, call.principal.fields.chat),
        )
        retrieved, formatter = self._retrieve(
            call,
            options,
            formatter,
            history,
            degraded,
            shows_profile=any(outcome.kind == "show_profile" for outcome in requests),
        )
        sections = self._own_sections(call, query, options, settings)
        parts = [*retrieved.parts, *_caller_parts(sections, options)]
        instructions = rendering.render_instructions(
            formatter.room,
            formatter.now,
            tuple(sections),
            is_proxied=history is not None,
            has_persona=history is not None and history.has_instructions,
            has_standing_instructions=any(part.section == INSTRUCTIONS for part in parts),
        )
        if requests:
            instructions += f"\n{summaries.for_model(requests)}"
        prompt = Prompt(instructions, parts, formatter, tuple(sections)).fit(options.max_tokens)
        context = Context(
            messages=prompt.messages,
            text=prompt.text,
            tokens=prompt.tokens,
            hits=prompt.hits,
            cut=[*retrieved.cuts, *prompt.cuts_from(parts)],
            sources=prompt.source_ids,
            memory_tokens=memory_tokens(prompt.parts, prompt.tokenizer),
            tokenizer=str(getattr(prompt.tokenizer, "name", type(prompt.tokenizer).__name__)),
            template=options.template,
            template_version=settings.template_version,
            degraded=retrieved.degraded,
            skipped=retrieved.skipped,
        )
        built = BuiltPrompt(context, prompt, settings, requests)
        _record_reads(call, built, options)
        return built

    def clear_cache(self) -> None:
        self._fallback_settings.clear()
        o200k.clear_caches()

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
        fallback = replace(fallback, participants=(), participant_count=0, has_strangers=False)
        size = len(settings.agent_prompt or "") + len(settings.template_text or "")
        self._fallback_settings.put(key, fallback, size)
        return settings, False

    def _retrieve(
        self,
        call: Call,
        options: PromptOptions,
        formatter: Formatter,
        history: OwnHistory | None,
        degraded: Degraded,
        shows_profile: bool,
    ) -> tuple[Retrieved, Formatter]:
        """Return what memory contributes, and the formatter with the names that the session's speakers go by."""
        room, query = formatter.room, formatter.query
        if not room.settings.has_memory:
            return Retrieved(degraded=degraded, skipped="memory_off"), formatter
        sent_texts = {query, *(history.texts if history else ())}
        # The query is embedded while the recent past and the profile are read. A policy may rewrite or skip it.
        _embedding = None if options.policy or degraded else self._searcher.embed_ahead(call, query)
        try:
            recent = conversation.Recent()
            if not degraded:
                session = options.session if _needs_stored_session(history, options.session) else None
                recent = conversation.read_recent(call, session, with_sessions=wording.asks_for_recap(query))
            formatter = replace(formatter, room=Room.of(room.settings, room.chat, recent.messages))
            shown = conversation.Recent(others=recent.others) if history else recent
            parts, cuts = conversation.recent_parts(shown, formatter, sent_texts)
            standing = StandingParts([], [], [])
            if not degraded:
                standing = standing_parts(call, options, formatter, self._profiler, is_whole=shows_profile)
            parts += standing.vital
            stored_turns = [Said(message.role or "", message.text) for message in recent.messages]
            turns = stored_turns or (history.turns if history else [])
            found = self._evidence.find(
                call, options, formatter, [*standing.minor, *parts], turns, sent_texts
            )
        except DatabaseDown as error:
            log.warning("The prompt has its instructions alone. %s", error)
            return Retrieved(degraded="instructions"), formatter
        degraded = worst(degraded, found.degraded)
        parts = [*found.parts[:-_BEST_HITS], *standing.minor, *found.parts[-_BEST_HITS:], *parts]
        return Retrieved(parts, [*cuts, *standing.cuts, *found.cuts], degraded, found.skipped), formatter

    def _own_sections(
        self, call: Call, query: str, options: PromptOptions, settings: PromptSettings
    ) -> dict[str, str | None]:
        agent, project, chat = (call.principal.scope_value(name) for name in ("agent", "project", "chat"))
        request = LayerRequest(query, settings.user, agent, project, chat, options.session, settings.is_alone)
        texts = {name: _run_section(name, write, request) for name, write in list(self.layers.items())}
        return texts | (options.extra or {})


def _needs_stored_session(history: OwnHistory | None, session: str | None) -> bool:
    """A caller that names a session may send only its last message, which may be a follow-up."""
    if history is None:
        return True
    return session != DEFAULT_SESSION and not any(turn.role == "user" for turn in history.turns)


def _caller_parts(sections: dict[str, str | None], options: PromptOptions) -> list[Part]:
    """Return the chained output and the program's own sections. The one added last is cut first."""
    parts = [Part(name, escape_text(text)) for name, text in sections.items() if text and text.strip()][::-1]
    if options.chained in (None, "", [], {}):
        return parts
    return [
        Part(CHAINED, escape_json_text(json.dumps(options.chained, ensure_ascii=False), sections)),
        *parts,
    ]


def _run_section(name: str, write: LayerFunction, request: LayerRequest) -> str | None:
    try:
        text: str | None = validate(Prose | None, write(request), f"What the section {name} returned")
    except ReticentError:
        raise
    except Exception as error:
        raise Unavailable(f"The section {name} failed: it raised {type(error).__name__}.") from error
    return text


def _record_reads(call: Call, built: BuiltPrompt, options: PromptOptions) -> None:
    record, hits = call.record, built.context.hits
    record.source = options.source or record.source
    record_hits(record, Hits(hits, built.context.degraded), as_uses=True)
    in_hits = {hit.memory for hit in hits}
    record.add_reads([memory for memory in built.prompt.memories if memory not in in_hits])
    record.is_offline |= built.is_offline
