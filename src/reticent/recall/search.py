"""One recall, from the query to its hits."""

import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from reticent.db.search import Searching
from reticent.model import limits
from reticent.model.checking import checked
from reticent.model.errors import InvalidInput, MemoryOff, Unavailable
from reticent.model.fields import QueryText
from reticent.model.memory import Degraded, Hit, Hits
from reticent.model.policy import Policy, PolicyRequest, looks_at_hits
from reticent.model.scope import Asker
from reticent.model.search import Search
from reticent.recall import ordering
from reticent.recall.finding import Finding, Means
from reticent.recall.ordering import Found

log = logging.getLogger("reticent")

_POOL_FOR_RECENCY = 50
_NO_POLICY = Policy()


def recall(means: Means, asker: Asker, search: Search) -> Hits:
    policy = _NO_POLICY if search.policy is None else means.policies.get(search.policy)
    try:
        return _recall(means, asker, search, policy)
    except MemoryOff:
        return Hits(skipped="memory_off")


def relevant_versions(means: Means, asker: Asker, search: Search, versions: list[int]) -> set[int]:
    """Return those of these versions that reach the search's min_score, whenever they were true."""
    searching = _searching(means, asker, search, {"versions": versions})
    ranked = Finding(means, asker.tenant, searching, search.query, datetime.now(UTC)).best(search.limit)
    return {entry for entry, one in ranked.items() if _passes(one.score, search, _NO_POLICY)}


def _searching(means: Means, asker: Asker, search: Search, filters: dict[str, Any]) -> Searching:
    is_timed = not filters.keys().isdisjoint(("as_of", "known_at", "versions"))
    scope = asker.described(search.projects, in_the_past=is_timed)
    return Searching(means.database, means.kept, means.sketches, scope, filters, search.limit)


def _recall(means: Means, asker: Asker, search: Search, policy: Policy) -> Hits:
    request = PolicyRequest(
        query=search.query if isinstance(search.query, str) else "",
        **{name: asker.named(name) for name in ("user", "agent", "project", "chat")},
        task=search.task,
        source=search.source,
        budget=search.budget,
        is_paid=means.embedding.is_paid and isinstance(search.query, str),
        now=search.now or datetime.now(UTC),
    )
    filters = _filters(search, policy, means.settings.task_types.get(search.task or ""), request.now)
    searching = _searching(means, asker, search, filters)
    is_wanted = policy.should_search(request)
    text = (
        request.query and checked(QueryText, policy.rewrite(request), "The policy's query")
        if is_wanted
        else ""
    )
    if not is_wanted or (isinstance(search.query, str) and not text.strip()):
        searching.check()
        return Hits(skipped=None if is_wanted else "policy")

    finding = Finding(means, asker.tenant, searching, text or search.query, request.now)
    degraded: Degraded = "keywords" if finding.is_by_keywords else False
    reranking = means.reranking if text else None
    pool = max(
        search.limit,
        limits.RESULTS if looks_at_hits(policy) else 0,
        min(3 * search.limit + _POOL_FOR_RECENCY, limits.RESULTS) if search.recency else 0,
        ordering.RERANKED if reranking else 0,
    )
    ranked = finding.best(pool, search.explain)
    # The reranker may yet lift one from under the threshold.
    entries = [entry for entry, one in ranked.items() if reranking or _passes(one.score, search, policy)]
    memories = searching.fetch(entries)
    found = [
        Found(entry, memories[entry], one.score, one.parts or {})
        for entry, one in ranked.items()
        if entry in memories
    ]
    if reranking is not None:
        reranking.prepare()
        try:
            found = ordering.reranked(found, text, reranking)
        except Unavailable as error:
            log.warning("Recall went without the reranker. %s", error)
            degraded = degraded or "no_reranker"
        found = [one for one in found if _passes(one.score, search, policy)]
    if search.recency:
        found = ordering.newer_first(found, search.recency, request.now)

    hits = _chosen([one.hit(search.explain) for one in found], policy, request)[: search.limit]
    if search.neighbours:
        hits = _with_neighbours(hits, {one.memory: one.entry for one in found}, searching, search.neighbours)
    return Hits(hits, degraded)


def _filters(search: Search, policy: Policy, task_types: list[str] | None, now: datetime) -> dict[str, Any]:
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
