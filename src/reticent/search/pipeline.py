"""One recall, from the query to its hits."""

import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import repeat
from typing import Any

from reticent.access import directory
from reticent.core import limits
from reticent.core.fields import QueryText
from reticent.core.principal import Principal
from reticent.core.validation import checked
from reticent.errors import DatabaseDown, InvalidInput, MemoryOff, Unavailable
from reticent.search import ordering
from reticent.search.database_search import Searching
from reticent.search.finding import Finding, Means
from reticent.search.hits import Degraded, Hit, Hits, worst
from reticent.search.ordering import Found
from reticent.search.policies import Policy, PolicyRequest, looks_at_hits
from reticent.search.requests import Search

log = logging.getLogger("reticent")

_POOL_FOR_RECENCY = 50
_NO_POLICY = Policy()
# In place of an entry, for a hit from the second source.
_OUTSIDE = 0


def recall(means: Means, principal: Principal, search: Search) -> Hits:
    policy = _NO_POLICY if search.policy is None else means.policies.get(search.policy)
    try:
        return _Recall(means, principal, search, policy).hits()
    except MemoryOff:
        return Hits(skipped="memory_off")
    except DatabaseDown:
        if (
            means.results is None
            or (stale := means.results.stale(means.results.key(principal, search))) is None
        ):
            raise
        return stale


def relevant_versions(means: Means, principal: Principal, search: Search, versions: list[int]) -> set[int]:
    """Return those of these versions that reach the search's min_score, whenever they were true."""
    searching = _searching(means, principal, search, {"versions": versions})
    ranked = Finding(means, principal.tenant, searching, search.query, datetime.now(UTC)).best(search.limit)
    return {entry for entry, one in ranked.items() if _passes(one.score, search, _NO_POLICY)}


def _searching(means: Means, principal: Principal, search: Search, filters: dict[str, Any]) -> Searching:
    is_timed = not filters.keys().isdisjoint(("as_of", "known_at", "versions"))
    scope = principal.described(search.projects, in_the_past=is_timed)
    return Searching(means.database, means.replica, means.kept, means.sketches, scope, filters, search.limit)


class _Recall:
    def __init__(self, means: Means, principal: Principal, search: Search, policy: Policy) -> None:
        self._means = means
        self._principal = principal
        self._search = search
        self._policy = policy
        self._request = PolicyRequest(
            query=search.query if isinstance(search.query, str) else "",
            **{name: principal.named(name) for name in ("user", "agent", "project", "chat")},
            task=search.task,
            source=search.source,
            budget=search.budget,
            is_paid=means.embedding.is_paid and isinstance(search.query, str),
            now=search.now or datetime.now(UTC),
        )
        self._filters = filters_of(
            search, policy, means.settings.task_types.get(search.task or ""), self._request.now
        )
        self._searching = _searching(means, principal, search, self._filters)
        self._degraded: Degraded = False

    def hits(self) -> Hits:
        search, request, cache = self._search, self._request, self._means.results
        if not self._policy.should_search(request):
            self._searching.check()
            return Hits(skipped="policy")
        text = request.query and checked(QueryText, self._policy.rewrite(request), "The policy's query")
        if isinstance(search.query, str) and not text.strip():
            self._searching.check()
            return Hits()
        if cache is None or search.neighbours:
            return self._searched(text)[0]

        key, (room, is_alone) = cache.key(self._principal, search), self._searching.room()
        if (hits := cache.fresh(key, room, self._searching.fetch)) is None:
            hits, entries = self._searched(text)
            if not hits.degraded and _OUTSIDE not in entries:
                has_room = self._principal.fields.chat is not None or self._principal.listeners is not None
                cache.put(key, search, hits, entries, room, has_room and not is_alone)
        return hits

    def _searched(self, text: str) -> tuple[Hits, list[int]]:
        search, policy = self._search, self._policy
        finding = Finding(
            self._means, self._principal.tenant, self._searching, text or search.query, self._request.now
        )
        self._degraded = "keywords" if finding.is_by_keywords else False
        found = self._reranked(self._with_outside(self._best(finding, text), finding, text), text)
        found = [one for one in found if _passes(one.score, search, policy)]
        if search.recency:
            found = ordering.newer_first(found, search.recency, self._request.now)
        hits = _chosen([one.hit(search.explain) for one in found], policy, self._request)[: search.limit]
        entries = {one.memory: one.entry for one in found}
        if search.neighbours:
            hits = _with_neighbours(hits, entries, self._searching, search.neighbours)
        return Hits(hits, self._degraded), [entries[hit.memory] for hit in hits]

    def _best(self, finding: Finding, text: str) -> list[Found]:
        search, is_reranked = self._search, bool(text and self._means.reranking)
        pool = max(
            search.limit,
            limits.RESULTS if looks_at_hits(self._policy) else 0,
            min(3 * search.limit + _POOL_FOR_RECENCY, limits.RESULTS) if search.recency else 0,
            ordering.RERANKED if is_reranked else 0,
        )
        ranked = finding.best(pool, search.explain)
        # The reranker may yet lift one from under the threshold.
        wanted = [
            entry for entry, one in ranked.items() if is_reranked or _passes(one.score, search, self._policy)
        ]
        memories = self._searching.fetch(wanted)
        return [
            Found(entry, memories[entry], one.score, one.parts or {})
            for entry, one in ranked.items()
            if entry in memories
        ]

    def _with_outside(self, found: list[Found], finding: Finding, text: str) -> list[Found]:
        """The second source knows nothing of rooms, tenants, bindings or filters, so any of those keeps it out."""
        means, outside, user = self._means, self._means.outside, self._request.user
        if (
            outside is None
            or user is None
            or not text
            or self._filters
            or self._principal.tenant != means.settings.tenant
        ):
            return found
        if self._principal.credential.bound.keys() - {"user"} or not self._searching.room()[1]:
            return found
        try:
            memories = outside.search(
                text, directory.user_named(means.database, self._principal.tenant, user), self._search.limit
            )
        except DatabaseDown:
            raise
        except Unavailable as error:
            log.warning("Recall went without the second source. %s", error)
            self._degraded = worst(self._degraded, "local")
            return found
        known = {one.memory.text for one in found}
        memories = [memory for memory in memories if memory.text not in known]
        scores = outside.scores(memories, finding.vector, means.embedding, self._searching.scale)
        return sorted([*found, *map(Found, repeat(_OUTSIDE), memories, scores)], key=lambda one: -one.score)

    def _reranked(self, found: list[Found], text: str) -> list[Found]:
        if (reranking := self._means.reranking) is None or not text:
            return found
        reranking.prepare()
        try:
            return ordering.reranked(found, text, reranking)
        except Unavailable as error:
            log.warning("Recall went without the reranker. %s", error)
            self._degraded = worst(self._degraded, "no_reranker")
            return found


def filters_of(search: Search, policy: Policy, task_types: list[str] | None, now: datetime) -> dict[str, Any]:
    """A policy's thresholds become filters, so that they too are applied before the limit."""
    filters = search.narrowing()
    for types in (policy.types, task_types):
        if types is not None:
            filters["types"] = [name for name in filters.get("types", types) if name in types]
    if policy.min_confidence is not None:
        filters["confidence_above"] = policy.min_confidence
    if policy.max_age_days is not None and policy.max_age_days < now.toordinal() - 2:
        filters["known_since"] = now - timedelta(days=policy.max_age_days)
    return filters


def _passes(score: float, search: Search, policy: Policy) -> bool:
    return score >= (search.min_score or 0) and (policy.min_score is None or score > policy.min_score)


def _chosen(hits: list[Hit], policy: Policy, request: PolicyRequest) -> list[Hit]:
    if not looks_at_hits(policy):
        return hits
    ordered = policy.order([hit for hit in hits if policy.keep(hit, request)], request)
    given = {hit.memory for hit in hits}
    if not (
        isinstance(ordered, list) and all(isinstance(hit, Hit) and hit.memory in given for hit in ordered)
    ):
        raise InvalidInput("A policy's `order` must return a list of hits from those that it was given.")
    return ordered


def _with_neighbours(hits: list[Hit], entries: dict[Any, int], searching: Searching, most: int) -> list[Hit]:
    near = searching.neighbours([entries[hit.memory] for hit in hits], most)
    sides = [(near[entries[hit.memory], -1], near[entries[hit.memory], 1]) for hit in hits]
    return [
        replace(hit, neighbours=before + after, neighbours_before=len(before))
        for hit, (before, after) in zip(hits, sides, strict=True)
    ]
