"""Finds the memories that a prompt shows for its query, within a preset's quotas."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from reticent.answers import wording
from reticent.answers.formatter import Formatter
from reticent.answers.models import Cut, PromptOptions, Said
from reticent.answers.parts import INSTRUCTIONS, PROFILE, SUMMARY, Part, memory_tokens
from reticent.answers.snippets import MIN_SCORE, Allowance, choose_snippets
from reticent.answers.summaries import PAUSE
from reticent.answers.surroundings import Surroundings, read_surroundings
from reticent.core import limits
from reticent.core.call import Call
from reticent.core.fields import Layer
from reticent.errors import DatabaseDown
from reticent.search.database_search import Selection
from reticent.search.depth import Depth
from reticent.search.hits import Degraded, Hit, Hits, Skipped, worst
from reticent.search.policies import Policy, filters_of, inspects_hits
from reticent.search.requests import HitOptions, Search
from reticent.search.searcher import Searcher
from reticent.settings import Settings

# How many extra hits to ask for, in place of repeats, earlier questions and what the conversation already holds.
_SPARE_HITS, _MAX_SPARE_HITS = 15, 40
# With the result cache, a recall's limit is rounded up to this, so that its key stays the same as a session grows.
_LIMIT_STEP = 40
_TOKENS_PER_MEMORY = 100
_TAG_TOKENS = 12
# A follow-up is searched with the start of each of these last turns.
_TURNS, _TURN_CHARACTERS = 4, 200
# How much a follow-up's hit counts if its own words find it, and if it is from another conversation than the subject.
_WEIGHT_ALONE, _WEIGHT_ELSEWHERE = 0.75, 0.6
# How many hits a query gets whose words name no subject, and so match by chance.
_HITS_FOR_COURTESY, _HITS_FOR_RECAP = 3, 5


class Quota(NamedTuple):
    """What to take from these layers, or from all."""

    layers: list[Layer] | None
    allowance: Allowance


PRESETS = {
    "default": [Quota(None, Allowance(100, 1_550, only_relevant=True))],
    "brief": [Quota(None, Allowance(5, 500))],
    "compact": [Quota(None, Allowance(3, 200))],
    "planning": [
        Quota(["session"], Allowance(20, 5_000)),
        Quota(["project", "personal"], Allowance(15, 8_000)),
        Quota(["ecosystem"], Allowance(5, 2_000)),
    ],
}


@dataclass(frozen=True)
class Retrieved:
    """What memory contributes to a prompt. `parts` are in the order in which they would be cut."""

    parts: list[Part] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    degraded: Degraded = False
    skipped: Skipped | None = None


@dataclass(frozen=True)
class EvidenceFinder:
    settings: Settings
    searcher: Searcher

    def find(
        self,
        call: Call,
        options: PromptOptions,
        formatter: Formatter,
        other_parts: list[Part],
        turns: Sequence[Said],
        sent_texts: Collection[str],
    ) -> Retrieved:
        """Recall for each of the preset's quotas, leaving out `other_parts` and `sent_texts`: the model gets those."""
        # A summary may show only some sentences of a message, and a profile only a clause.
        sent_ids = {
            memory.id
            for part in other_parts
            for memory in part.sources
            if part.section not in (PROFILE, INSTRUCTIONS)
            if part.section != SUMMARY or memory.kind == "note" or memory.text in part.text
        }
        spare = min(_SPARE_HITS + len(sent_ids) + len(sent_texts), _MAX_SPARE_HITS)
        taken = memory_tokens(other_parts, formatter.tokenizer)
        quotas, parts, cuts = PRESETS[options.preset], [], []
        degraded: Degraded = False
        skipped = None
        for quota in quotas:
            allowance = _allowance(quota.allowance, options, formatter.query, taken)
            search = self._search(options, formatter.query, quota, allowance.memories + spare)
            is_new = partial(_is_new, sent_ids, sent_texts)
            depth = Depth(spare, MIN_SCORE, allowance.tokens) if allowance.only_relevant else None
            hits = self._recall(call, search, depth, turns, is_new)
            degraded, skipped = worst(degraded, hits.degraded), skipped or hits.skipped
            new_hits = [hit for hit in hits if is_new(hit)]
            selection = None if hits.degraded == "stale" else self._selection(call, search, formatter)
            read = partial(_read_unsent, selection, sent_texts)
            snippets, dropped = choose_snippets(new_hits, allowance, sent_ids, formatter, read)
            parts += snippets
            cuts += dropped
            sent_ids |= {part.sources[0].id for part in snippets}
        # A policy may order a recall by its own rule, so scores are used only to merge several.
        if len(quotas) > 1:
            parts.sort(key=lambda part: -part.hit.score if part.hit else 0)
        return Retrieved(parts[::-1], cuts, degraded, skipped)

    def _recall(
        self,
        call: Call,
        search: Search,
        depth: Depth | None,
        turns: Sequence[Said],
        is_new: Callable[[Hit], bool],
    ) -> Hits:
        """A follow-up is searched twice: by itself, in case it stands alone after all, and with the conversation."""
        alone = self.searcher.recall(call, search, depth)
        query = _with_conversation(str(search.query), turns)
        if query is None or alone.skipped or alone.degraded == "stale":
            return alone
        together = self.searcher.recall(call, search.model_copy(update={"query": query}), depth)
        merged = _merge(alone, [hit for hit in together if is_new(hit)])
        return Hits(merged, worst(alone.degraded, together.degraded))

    def _search(self, options: PromptOptions, query: str, quota: Quota, limit: int) -> Search:
        fields = {name: getattr(options, name) for name in HitOptions.model_fields if name != "session"}
        if quota.layers is not None:
            fields["layers"] = [layer for layer in quota.layers if layer in (options.layers or quota.layers)]
        if self.settings.result_cache:
            limit = math.ceil(limit / _LIMIT_STEP) * _LIMIT_STEP
        return Search.of({**fields, "query": query, "limit": min(limit, limits.RESULTS)})

    def _selection(self, call: Call, search: Search, formatter: Formatter) -> Selection | None:
        """Return what may be shown beside the hits. A policy that judges each hit has not judged those."""
        policy = Policy() if search.policy is None else self.searcher.policies.get(search.policy)
        if inspects_hits(policy):
            return None
        task_types = self.settings.task_types.get(search.task or "")
        return Selection.of(call, filters_of(search, policy, task_types, formatter.now), search.projects)


def _allowance(preset: Allowance, options: PromptOptions, query: str, taken: int) -> Allowance:
    """The default preset's tokens are for all of memory, of which the other sections have `taken` some."""
    if not preset.only_relevant:
        count = options.limit or preset.memories
        return Allowance(count, max(preset.tokens * count // preset.memories - _TAG_TOKENS, 0))
    tokens = max(preset.tokens - taken, preset.tokens // 2)
    if options.limit:
        return Allowance(options.limit, max(tokens, _TOKENS_PER_MEMORY * options.limit))
    if wording.is_courtesy(query):
        return replace(preset, memories=_HITS_FOR_COURTESY, tokens=_HITS_FOR_COURTESY * _TOKENS_PER_MEMORY)
    count = _HITS_FOR_RECAP if wording.asks_only_for_recap(query) else preset.memories
    return replace(preset, memories=count, tokens=tokens)


def _merge(alone: list[Hit], together: list[Hit]) -> list[Hit]:
    """Merge a follow-up's two searches. "And her sister?" means the one who came up when the subject did."""
    best = {hit.memory: replace(hit, score=hit.score * _WEIGHT_ALONE) for hit in alone}
    for hit in together:
        memory, subject = hit.memory, together[0].memory
        is_same_session = (memory.chat, memory.session) == (subject.chat, subject.session)
        is_near = is_same_session and abs(memory.valid_from - subject.valid_from) < PAUSE
        score = hit.score if is_near or memory.kind != "message" else hit.score * _WEIGHT_ELSEWHERE
        if memory not in best or score > best[memory].score:
            best[memory] = replace(hit, score=score)
    return sorted(best.values(), key=lambda hit: -hit.score)


def _with_conversation(query: str, turns: Sequence[Said]) -> str | None:
    """Return a follow-up together with the turns since its subject was last named, or None if it stands alone."""
    if not wording.is_follow_up(query) or wording.asks_for_recap(query):
        return None
    dialogue = [turn for turn in turns if turn.role in ("user", "assistant") and turn.text.strip()]
    # A caller may have stored the question before asking for its prompt.
    if dialogue[-1:] == [("user", query)]:
        dialogue.pop()
    texts: list[str] = []
    for role, text in reversed(dialogue[-_TURNS:]):
        texts.insert(0, text[:_TURN_CHARACTERS])
        if role == "user" and not wording.is_follow_up(text):
            break
    return "\n".join([*texts, query]) if texts else None


def _is_new(sent_ids: set[str], sent_texts: Collection[str], hit: Hit) -> bool:
    memory = hit.memory
    is_sent = memory.id in sent_ids or (memory.kind == "message" and memory.text in sent_texts)
    return bool(memory.text.strip()) and not is_sent


def _read_unsent(
    selection: Selection | None,
    sent_texts: Collection[str],
    wanted: Collection[tuple[str, int]],
    to_order: Collection[str],
) -> Surroundings:
    if selection is None:
        return Surroundings()
    try:
        found = read_surroundings(selection, wanted, to_order)
    except DatabaseDown:
        # The hits are still worth showing.
        return Surroundings()
    unsent = {key: memory for key, memory in found.memories.items() if memory.text not in sent_texts}
    return replace(found, memories=unsent)
