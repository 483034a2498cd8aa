"""Why a memory was or was not returned. The rule's verdict is the database's, and the ranking is a real recall's."""

from datetime import UTC, datetime
from typing import Any

from reticent.core import limits
from reticent.core.principal import Principal
from reticent.diagnostics.inspection import Inspector, Obstacle
from reticent.diagnostics.inspection_models import Explanation, Reason
from reticent.search.finding import Means
from reticent.search.hits import Hits
from reticent.search.pipeline import filters_of, recall
from reticent.search.policies import Policy
from reticent.search.requests import Search

# Testing these would let a caller guess at what it is shown as a hash.
_ON_HIDDEN_FIELDS = ("where", "tags", "sources", "session", "document")

_SENTENCES = {
    "scope.refused": "The scope is refused. {detail}",
    "scope.memory_off": "{detail}",
    "status.erased": "An erasure has taken it. Only a restore of that erasure brings it back.",
    "status.forgotten": "It was forgotten at {at}. Restore it before it is purged.",
    "status.expired": "It expired at {at}. Restore it before it is purged.",
    "status.source_gone": "A memory that it was derived from is forgotten or has expired.",
    "index.unindexed": "It is missing from the index. Run: reticent repair",
    "rank.no_vector": "It has no vector yet, so only its words can find it. Run: reticent debug doctor",
    "date.not_yet_known": "It was recorded at {at}, which is after known_at.",
    "date.after_fork": "It was recorded at {at}, after the scope's branch forked.",
    "date.forgotten_in_branch": "It was forgotten in the scope's branch at {at}.",
    "date.not_yet_true": "It is true only from {at}. Ask with a later as_of.",
    "date.superseded": "It was superseded at {at}. Ask with an earlier as_of.",
    "date.ended": "It was true only until {at}. Ask with an earlier as_of.",
    "rule.agent": "{it} belongs to another agent than the scope's.",
    "rule.branch": "{it} belongs to a branch that the scope is not in.",
    "rule.area": "{it} has a tag that is limited to other areas than the scope's.",
    "rule.project": "{it} is in a project that the scope does not search. Name it as project, or in projects.",
    "rule.no_user": "{it} is a {detail} memory, and the scope names no user who is alone.",
    "rule.not_alone": "{it} is a {detail} memory from outside this room, which opens only to a user who is alone.",
    "rule.strangers": "{it} is not for strangers, and the chat has some.",
    "rule.visibility": "{it} is a {detail} memory, and {who} {fault}.",
    "rule.membership": "{it} is in a project of which {who} is no member.",
    "rule.clearance": "{it} has a restricted tag for which {who} has no clearance.",
    "rule.other": "The access rule does not admit it to this scope.",
    "policy.types": "Its type is not one that the policy or the task keeps.",
    "policy.confidence_above": "Its confidence is not above the policy's min_confidence.",
    "policy.known_since": "It is older than the policy's max_age_days.",
}
_FAULTS = {"private": "is not its user", "team": "is a client", "chat": "is not in its chat"}
_POLICY_CLAUSES = {"confidence_above": "min_confidence", "known_since": "max_age_days"}


def why(means: Means, inspector: Inspector, principal: Principal, id: str, search: Search) -> Explanation:
    policy = Policy() if search.policy is None else means.policies.get(search.policy)
    filters = search.narrowing()
    view: dict[str, Any] = {name: filters.pop(name) for name in ("as_of", "known_at") if name in filters}
    untried = [] if inspector.may_read else [name for name in _ON_HIDDEN_FIELDS if name in filters]
    tests = {
        "filter": {name: value for name, value in filters.items() if name not in untried},
        "policy": _thresholds(means, search, policy),
    }
    is_open, obstacles = inspector.obstacles(id, principal.described(search.projects), view, tests)
    reasons = list(dict.fromkeys(_reason(one, inspector, principal) for one in obstacles))
    if barring := [reason for reason in reasons if reason.kind != "rank"]:
        return Explanation(id, False, False, barring)
    if not inspector.may_read:
        return Explanation(id, True, None, [_untried(untried), *reasons])

    hits = recall(means, principal, search)
    rank, score = _place(hits, id)
    if rank is not None:
        said = f"It is hit {rank}, with the score {score:.2f}." if is_open else "It is among the hits."
        reasons = [Reason("rank", "returned", said)]
    elif hits.skipped:
        reasons = [Reason("policy", "should_search", "The policy chose not to search.")]
    elif not is_open:
        said = (
            "Nothing bars it, and ranking left it out. Its score and rank are only for those who may read it."
        )
        reasons.insert(0, Reason("rank", "withheld", said))
    else:
        reason, missed, score = _left_out(means, principal, id, search, policy)
        return Explanation(id, True, False, [reason, *reasons], score, missed, hits.degraded)
    return Explanation(
        id,
        True,
        rank is not None,
        reasons,
        score if is_open else None,
        rank if is_open else None,
        hits.degraded,
    )


def _thresholds(means: Means, search: Search, policy: Policy) -> dict[str, Any]:
    """Return the filters that the policy and the task add."""
    task_types = means.settings.task_types.get(search.task or "")
    return filters_of(Search(query=""), policy, task_types, search.now or datetime.now(UTC))


def _left_out(
    means: Means, principal: Principal, id: str, search: Search, policy: Policy
) -> tuple[Reason, int | None, float | None]:
    """Take away the limit, and then the thresholds and the policy, until the memory appears."""
    longer = search.model_copy(update={"limit": limits.RESULTS})
    rank, score = _place(recall(means, principal, longer), id)
    if rank is not None:
        said = f"It ranks {rank}, with the score {score:.2f}, and the limit is {search.limit}."
        return Reason("rank", "limit", said), rank, score
    hits = recall(means, principal, longer.model_copy(update={"min_score": None, "policy": None}))
    rank, score = _place(hits, id)
    if score is None:
        how = "Recall had only keywords to go by, and it" if hits.degraded == "keywords" else "It"
        return (
            Reason("rank", "not_found", f"{how} is not among the best {limits.RESULTS} for this query."),
            None,
            None,
        )
    if search.min_score is not None and score < search.min_score:
        reason = Reason(
            "rank", "min_score", f"Its score of {score:.2f} is under min_score, {search.min_score}."
        )
    elif policy.min_score is not None and score <= policy.min_score:
        said = f"Its score of {score:.2f} is not above the policy's min_score, {policy.min_score}."
        reason = Reason("policy", "min_score", said)
    else:
        reason = Reason("policy", "dropped", "The policy's own rewrite, keep or order left it out.")
    return reason, rank, score


def _place(hits: Hits, id: str) -> tuple[int | None, float | None]:
    return next(((rank, hit.score) for rank, hit in enumerate(hits, 1) if hit.memory.id == id), (None, None))


def _untried(filters: list[str]) -> Reason:
    what = " and ".join([*(f"the filter {name}" for name in filters), "ranking"])
    return Reason("rank", "untried", f"Nothing else bars it. Trying {what} needs the right read as well.")


def _reason(obstacle: Obstacle, inspector: Inspector, principal: Principal) -> Reason:
    kind, clause, detail = obstacle[:3]
    who = "a participant" if principal.fields.chat else "the user" if obstacle.person else "a service"
    usual = f"It does not pass the filter {clause}." if kind == "filter" else f"It is {clause}."
    sentence = _SENTENCES.get(f"{kind}.{clause}", usual).format(
        detail=inspector.redacted(detail),
        at=obstacle.at and obstacle.at.isoformat(timespec="seconds"),
        it="A memory that it rests on" if obstacle.inherited else "It",
        who=who,
        fault=_FAULTS.get(detail or ""),
    )
    participant = _participant(obstacle, inspector)
    return Reason(
        kind, _POLICY_CLAUSES.get(clause, clause), sentence, participant, obstacle.inherited, obstacle.at
    )


def _participant(obstacle: Obstacle, inspector: Inspector) -> str | None:
    """By id for those who may list the chat's participants anyway. A user is not told what another lacks."""
    credential = inspector.principal.credential
    if credential.bound.get("user", obstacle.person) != obstacle.person:
        return None
    return obstacle.person if {"read", "admin"} & set(credential.rights) else obstacle.pseudonym
