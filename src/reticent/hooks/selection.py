"""Chooses what a coding session may be shown. A project's scope also reads its user's personal chats and notes."""

from collections.abc import Collection

from reticent.answers.snippets import MIN_SCORE
from reticent.memories.filters import FilterArguments
from reticent.memories.models import Memory
from reticent.profiles.models import Facet
from reticent.scope import Scope
from reticent.search.hits import Hits, worst

# The metadata of the hooks' messages. No filter leaves out what is in no project, so this keeps a long personal history
# from crowding out the project's sessions.
FROM_HOOK = {"stored_by": "hook"}
WORK_FACETS: tuple[Facet, ...] = ("name", "work", "preference")
_CANDIDATES, _HITS = 50, 12
# The best few hits need not reach the usual score.
_BEST_HITS, _LEAST_SCORE = 3, 0.1
_NARROWER: tuple[FilterArguments, ...] = (
    {"where": FROM_HOOK},
    {"layers": ["project", "ecosystem"]},
    {"types": ["decision"]},
)


def is_for_work(memory: Memory, project: str) -> bool:
    """Whether it is the project's, or a note or document that was written for the whole team."""
    is_for_all = memory.visibility in ("team", "public") and memory.kind in ("note", "chunk")
    return memory.project == project or is_for_all


def relevant_hits(scope: Scope, project: str, query: str, known: Collection[str]) -> Hits:
    """Return the best hits that are for work, except the `known` ones. Each has the message on either side."""

    def search(filters: FilterArguments) -> Hits:
        return scope.recall(query, limit=_CANDIDATES, min_score=_LEAST_SCORE, neighbours=1, **filters)

    searches = [first := search({})]
    if (
        len(first) == _CANDIDATES
        and sum(is_for_work(hit.memory, project) for hit in first) < len(known) + _HITS
    ):
        searches += map(search, _NARROWER)
    found = {hit.memory.id: hit for hits in reversed(searches) for hit in hits}
    ranked = sorted(
        (hit for id, hit in found.items() if id not in known and is_for_work(hit.memory, project)),
        key=lambda hit: -hit.score,
    )
    best = [hit for place, hit in enumerate(ranked[:_HITS]) if place < _BEST_HITS or hit.score >= MIN_SCORE]
    return Hits(best, worst(*(hits.degraded for hits in searches)), first.skipped)
