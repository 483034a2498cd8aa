"""The search service. `Searcher.recall` is the whole path from a query to its hits."""

import logging
from dataclasses import replace
from datetime import UTC, datetime

from reticent.access import directory
from reticent.core import limits
from reticent.core.cache import TtlCache
from reticent.core.call import Call
from reticent.core.fields import QueryText
from reticent.core.validation import validate
from reticent.embeddings.service import Embeddings
from reticent.errors import DatabaseDown, MemoryOff, Unavailable
from reticent.memories.models import Memory
from reticent.providers.reranking import RerankingModel
from reticent.search import nearest, ordering
from reticent.search.database_search import Selection
from reticent.search.depth import Depth
from reticent.search.hits import Degraded, Hit, Hits, worst
from reticent.search.ordering import Match
from reticent.search.policies import Policies, Policy, PolicyRequest, apply_policy, filters_of, inspects_hits
from reticent.search.question_parts import merge_parts, split_question
from reticent.search.requests import Search
from reticent.search.result_cache import ResultCache
from reticent.search.retrieval import Retrieved, Retriever
from reticent.search.second_source_client import SecondSourceClient
from reticent.search.updates.finder import Updates
from reticent.search.updates.screening import LEADERS
from reticent.settings import Settings

log = logging.getLogger("reticent")

_EXTRA_MATCHES_FOR_RECENCY = 50
_STATEMENT_CACHE_BYTES = 32 * 2**20
_NO_POLICY = Policy()
# The entry number of a match from the second source, which is not in the database.
_NO_ENTRY = 0


class Searcher:
    """Its methods search as `call.principal`, and log nothing: pass the hits that you return to `record_hits`."""

    def __init__(
        self,
        settings: Settings,
        embeddings: Embeddings,
        retriever: Retriever,
        reranker: RerankingModel | None,
        results: ResultCache | None,
    ) -> None:
        self.policies = Policies(settings.task_types)
        self.results = results
        self.statements = TtlCache(_STATEMENT_CACHE_BYTES)
        self._settings = settings
        self._embeddings = embeddings
        self._retriever = retriever
        self._reranker = reranker
        source = settings.second_source
        self._second_source = None if source is None else SecondSourceClient(source, settings.recall_timeout)

    def recall(self, call: Call, search: Search, depth: Depth | None = None) -> Hits:
        """With a `depth`, it may stop before the search's limit."""
        policy = _NO_POLICY if search.policy is None else self.policies.get(search.policy)
        request = self._policy_request(call, search)
        task_types = self._settings.task_types.get(search.task or "")
        selection = Selection.of(call, filters_of(search, policy, task_types, request.now), search.projects)
        results = self.results
        try:
            if not policy.should_search(request):
                selection.validate()
                return Hits(skipped="policy")
            text = request.query and validate(QueryText, policy.rewrite(request), "The policy's query")
            if isinstance(search.query, str) and not text.strip():
                selection.validate()
                return Hits()
            lookup = None if search.neighbours else results and results.look_up(call, search, selection)
            if lookup and lookup.hits is not None:
                return lookup.hits

            retrieved = self._retriever.retrieve(selection, text or search.query, search.limit, request.now)
            matches, updates = self._rank_and_fetch(
                selection, retrieved, search, policy, text, request.now, depth
            )
            matches, source_failure = self._add_second_source(
                call, selection, retrieved, matches, search, text
            )
            matches, reranker_failure = self._rerank(matches, text)
            matches = updates.arrange(matches, is_reranked=bool(text and self._reranker))
            matches = [match for match in matches if _meets_thresholds(match.score, search, policy)]
            if search.recency:
                matches = ordering.favour_recent(matches, search.recency, request.now)
            chosen = apply_policy(policy, [match.hit(search.explain) for match in matches], request)
            chosen = chosen[: search.limit]
            entries = _entries_of(chosen, matches)
            if search.neighbours:
                chosen = _add_neighbours(selection, chosen, entries, search.neighbours)

            embedder_failure = self._retriever.degradation(call, retrieved, chosen)
            hits = Hits(chosen, worst(embedder_failure, source_failure, reranker_failure))
            if results and lookup and not hits.degraded and _NO_ENTRY not in entries:
                updating = [new for match in matches if match.entry in entries for new in match.updated_by]
                results.put(lookup, search, hits, entries + updating)
            return hits
        except MemoryOff:
            return Hits(skipped="memory_off")
        except DatabaseDown:
            if results is None or (stale := results.stale(call, search)) is None:
                raise
            return stale

    def embed_ahead(self, call: Call, query: str) -> object:
        """Start embedding a query that is about to be searched. Keep the result referenced until then."""
        return self._retriever.embed_ahead(call.tenant, query)

    def nearest(
        self,
        call: Call,
        query: str | list[float],
        filters: dict[str, object],
        limit: int,
        min_cosine: float | None,
    ) -> Hits:
        """Search by cosine alone, which is also each hit's score. `min_cosine` defaults to one that suits the model."""
        selection = Selection(call.database, call.principal.to_sql(), filters)
        try:
            retrieved = self._retriever.retrieve(selection, query, limit, datetime.now(UTC))
        except MemoryOff:
            return Hits(skipped="memory_off")
        if min_cosine is None:
            min_cosine = nearest.default_threshold(retrieved.model.name, retrieved.scale)
        cosines = nearest.top_cosines(retrieved.candidates, limit, min_cosine)
        memories = selection.fetch(list(cosines))
        return Hits(Hit(memories[entry], cosine) for entry, cosine in cosines.items() if entry in memories)

    def score_versions(
        self, call: Call, query: str, versions: list[int], projects: list[str] | str | None
    ) -> dict[int, float]:
        """Return the scores of these entries for the query, whether or not they are still current."""
        selection = Selection.of(call, {"versions": versions}, projects)
        retrieved = self._retriever.retrieve(selection, query, limits.RESULTS, datetime.now(UTC))
        return {entry: ranked.score for entry, ranked in retrieved.rank(limits.RESULTS).items()}

    def _policy_request(self, call: Call, search: Search) -> PolicyRequest:
        return PolicyRequest(
            query=search.query if isinstance(search.query, str) else "",
            **{name: call.principal.scope_value(name) for name in ("user", "agent", "project", "chat")},
            task=search.task,
            source=search.source,
            budget=search.budget,
            is_paid=self._embeddings.model.is_paid and isinstance(search.query, str),
            now=search.now or datetime.now(UTC),
        )

    def _rank_and_fetch(
        self,
        selection: Selection,
        retrieved: Retrieved,
        search: Search,
        policy: Policy,
        text: str,
        now: datetime,
        depth: Depth | None,
    ) -> tuple[list[Match], Updates]:
        """Fetch more than the limit if a later step may reorder or drop matches."""
        will_rerank = bool(text and self._reranker)
        count = max(
            search.limit,
            limits.RESULTS if inspects_hits(policy) else 0,
            min(3 * search.limit + _EXTRA_MATCHES_FOR_RECENCY, limits.RESULTS) if search.recency else 0,
            ordering.RERANKED if will_rerank else 0,
        )
        best = retrieved.rank(max(count, LEADERS), search.explain)
        # The result cache's key has no depth.
        if depth and count == search.limit and not (will_rerank or search.recency or self.results):
            best = depth.cut(best, retrieved.candidates)
        if parts := split_question(text):
            ranked_parts = [
                self._retriever.retrieve(selection, part, 1, now).rank(LEADERS, search.explain)
                for part in parts
            ]
            best = merge_parts(best, ranked_parts, retrieved.candidates.entries)
        updates = Updates(retrieved, best, text, selection.scope.get("user"), now, self.statements)
        # The reranker may still lift a match that is under the threshold.
        memories = updates.fetch(
            selection,
            [
                entry
                for entry, ranked in list(best.items())[:count]
                if will_rerank or _meets_thresholds(ranked.score, search, policy)
            ],
        )
        matches = [
            Match(entry, memories[entry], ranked.score, ranked.parts or {})
            for entry, ranked in best.items()
            if entry in memories
        ]
        return matches, updates

    def _add_second_source(
        self,
        call: Call,
        selection: Selection,
        retrieved: Retrieved,
        matches: list[Match],
        search: Search,
        text: str,
    ) -> tuple[list[Match], Degraded]:
        """The second source cannot apply rooms, tenants, bindings or filters, so it is skipped if any is in play."""
        source, user = self._second_source, call.principal.scope_value("user")
        if (
            source is None
            or user is None
            or not text
            or selection.filters
            or call.tenant != self._settings.tenant
            or call.credential.bound.keys() - {"user"}
            or not selection.room().is_alone
        ):
            return matches, False
        try:
            memories = source.search(
                text, directory.user_named(call.database, call.tenant, user), search.limit
            )
        except DatabaseDown:
            raise
        except Unavailable as error:
            log.warning("Recall went without the second source. %s", error)
            return matches, "local"
        known_texts = {match.memory.text for match in matches}
        memories = [memory for memory in memories if memory.text not in known_texts]
        scores = source.score(memories, retrieved.vector, retrieved.model, retrieved.scale)
        added = [Match(_NO_ENTRY, memory, score) for memory, score in zip(memories, scores, strict=True)]
        return sorted(matches + added, key=lambda match: -match.score), False

    def _rerank(self, matches: list[Match], text: str) -> tuple[list[Match], Degraded]:
        if self._reranker is None or not text:
            return matches, False
        self._reranker.prepare()
        try:
            return ordering.rerank(matches, text, self._reranker), False
        except Unavailable as error:
            log.warning("Recall went without the reranker. %s", error)
            return matches, "no_reranker"


def _meets_thresholds(score: float, search: Search, policy: Policy) -> bool:
    return score >= (search.min_score or 0) and (policy.min_score is None or score > policy.min_score)


def _entries_of(hits: list[Hit], matches: list[Match]) -> list[int]:
    entries: dict[Memory, int] = {match.memory: match.entry for match in matches}
    return [entries[hit.memory] for hit in hits]


def _add_neighbours(selection: Selection, hits: list[Hit], entries: list[int], limit: int) -> list[Hit]:
    neighbours = selection.neighbours(entries, limit)
    sides = [(neighbours[entry, -1], neighbours[entry, 1]) for entry in entries]
    return [
        replace(hit, neighbours=before + after, neighbours_before=len(before))
        for hit, (before, after) in zip(hits, sides, strict=True)
    ]
