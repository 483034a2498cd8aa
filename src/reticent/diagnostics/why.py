"""Explains why a recall does or does not return a memory. The database applies the rules, and a real recall ranks."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from reticent.core import limits
from reticent.core.call import Call
from reticent.core.principal import Principal
from reticent.diagnostics.inspection import Inspector
from reticent.diagnostics.inspection_models import Explanation, Reason
from reticent.search.hits import Hits
from reticent.search.policies import Policy, filters_of
from reticent.search.requests import Search
from reticent.settings import Settings

if TYPE_CHECKING:
    from reticent.search.searcher import Searcher

# Without the right read, testing these filters would let a caller guess fields that it sees only as hashes.
_ON_HIDDEN_FIELDS = ("where", "tags", "sources", "session", "document")

_SENTENCES = {
    "scope.refused": "The scope is refused. {detail}",
    "scope.memory_off": "{detail}",
    "status.erased": "It was erased. Only restoring that erasure brings it back.",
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
    "rule.not_alone": "{it} is a {detail} memory from outside this room, which is shown only to a user who is alone.",
    "rule.strangers": "{it} is not for strangers, and the chat has some.",
    "rule.joined_later": "{it} is a chat memory, and {who} joined on {day}, after this was said.",
    "rule.away": "{it} is a chat memory, and {who} was away from {absence}, when this was said.",
    "rule.not_named": "{it} is a shared memory, and {who} is not named in its audience.",
    "rule.not_in_group": "{it} is a shared memory, and {who} is not in {groups}.",
    "rule.visibility": "{it} is a {detail} memory, and {who} {fault}.",
    "rule.membership": "{it} is in a project of which {who} is not a member.",
    "rule.clearance": "{it} has a restricted tag for which {who} has no clearance.",
    "rule.other": "The access rule does not admit it to this scope.",
    "policy.types": "Its type is not one that the policy or the task keeps.",
    "policy.confidence_above": "Its confidence is not above the policy's min_confidence.",
    "policy.known_since": "It is older than the policy's max_age_days.",
}
_IN_ANOTHER_CHAT = "{it} is in another chat: ask with chats=. Everyone present must be able to read it."
_NOT_PRESENT = "{it} is a chat memory, and {who} was not in the chat when this was said."
_NOT_ADMITTED = "{it} is a {detail} memory, and {who} may not read it."
_VISIBILITY_FAULTS = {
    "private": "is not its user",
    "team": "is a client",
    "shared": "is a client",
    "chat": "is not in its chat",
}
# These clauses tell of a person's past or groups, so they are only for a caller who may know who is meant.
_PERSONAL_CLAUSES = ("joined_later", "away", "not_named", "not_in_group")
_POLICY_CLAUSES = {"confidence_above": "min_confidence", "known_since": "max_age_days"}


class _Obstacle(NamedTuple):
    """A row of the SQL function _debug_why."""

    kind: Any
    clause: str
    detail: str | None
    person: str | None
    pseudonym: str | None
    inherited: bool
    at: datetime | None
    left_at: datetime | None
    groups: list[str] | None


def explain(
    inspector: Inspector,
    searcher: "Searcher",
    settings: Settings,
    principal: Principal,
    id: str,
    search: Search,
) -> Explanation:
    policy = Policy() if search.policy is None else searcher.policies.get(search.policy)
    filters = search.active_filters()
    view = {name: filters.pop(name) for name in ("as_of", "known_at") if name in filters}
    untried = [] if inspector.may_read else [name for name in _ON_HIDDEN_FIELDS if name in filters]
    task_types = settings.task_types.get(search.task or "")
    tests = {
        "filter": {name: value for name, value in filters.items() if name not in untried},
        "policy": filters_of(Search(query=""), policy, task_types, search.now or datetime.now(UTC)),
    }
    principal = replace(principal, chats=search.chats)
    scope = principal.to_sql(search.projects)
    first, *obstacles = inspector.rows("debug_why", scope=scope, id=id, view=view, tests=tests)
    is_readable = first[1] == "true"
    reasons = list(
        dict.fromkeys(_reason(_Obstacle(*row), inspector, principal, is_readable) for row in obstacles)
    )
    if blocking := [reason for reason in reasons if reason.kind != "rank"]:
        return Explanation(id, False, False, blocking)
    if not inspector.may_read:
        return Explanation(id, True, None, [_untried_reason(untried), *reasons])

    call = replace(inspector.call, principal=principal)
    hits = searcher.recall(call, search)
    rank, score = _rank_and_score(hits, id)
    if rank is not None:
        sentence = (
            f"It is hit {rank}, with the score {score:.2f}." if is_readable else "It is among the hits."
        )
        reasons = [Reason("rank", "returned", sentence)]
    elif hits.skipped:
        reasons = [Reason("policy", "should_search", "The policy chose not to search.")]
    elif not is_readable:
        sentence = (
            "No rule excludes it, but it ranks too low. Only those who may read it see its score and rank."
        )
        reasons.insert(0, Reason("rank", "withheld", sentence))
    else:
        reason, rank, score = _explain_ranking(call, searcher, id, search, policy)
        return Explanation(id, True, False, [reason, *reasons], score, rank, hits.degraded)
    explanation = Explanation(id, True, rank is not None, reasons, score, rank, hits.degraded)
    return explanation if is_readable else replace(explanation, score=None, rank=None)


def _explain_ranking(
    call: Call, searcher: "Searcher", id: str, search: Search, policy: Policy
) -> tuple[Reason, int | None, float | None]:
    """Remove the limit, and then the thresholds and the policy, until the memory appears."""
    longer = search.model_copy(update={"limit": limits.RESULTS})
    rank, score = _rank_and_score(searcher.recall(call, longer), id)
    if rank is not None:
        sentence = f"It ranks {rank}, with the score {score:.2f}, and the limit is {search.limit}."
        return Reason("rank", "limit", sentence), rank, score
    hits = searcher.recall(call, longer.model_copy(update={"min_score": None, "policy": None}))
    rank, score = _rank_and_score(hits, id)
    if score is None:
        how = "Recall searched by keywords only, and it" if hits.degraded == "keywords" else "It"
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
        sentence = f"Its score of {score:.2f} is not above the policy's min_score, {policy.min_score}."
        reason = Reason("policy", "min_score", sentence)
    else:
        reason = Reason("policy", "dropped", "The policy's own rewrite, keep or order left it out.")
    return reason, rank, score


def _rank_and_score(hits: Hits, id: str) -> tuple[int | None, float | None]:
    return next(((rank, hit.score) for rank, hit in enumerate(hits, 1) if hit.memory.id == id), (None, None))


def _untried_reason(filters: list[str]) -> Reason:
    what = " and ".join([*(f"the filter {name}" for name in filters), "ranking"])
    return Reason("rank", "untried", f"Nothing else excludes it. Trying {what} needs the right read as well.")


def _reason(obstacle: _Obstacle, inspector: Inspector, principal: Principal, is_readable: bool) -> Reason:
    kind, clause, detail = obstacle[:3]
    at, participant = obstacle.at, _participant(obstacle, inspector)
    default = f"It does not pass the filter {clause}." if kind == "filter" else f"It is {clause}."
    template = _SENTENCES.get(f"{kind}.{clause}", default)
    if clause in ("no_user", "not_alone") and detail == "chat" and principal.fields.chat:
        template = _IN_ANOTHER_CHAT
    elif (
        obstacle.person
        and not participant
        and (clause in _PERSONAL_CLAUSES or (clause, detail) == ("visibility", "shared"))
    ):
        clause, template, at = "visibility", _NOT_ADMITTED, None
    elif clause == "joined_later" and at is None:
        template = (
            _NOT_PRESENT  # An imported memory can be closed to someone who has always been in the chat here.
        )
    sentence = template.format(
        detail=inspector.redact(detail),
        at=at and at.isoformat(timespec="seconds"),
        day=at and _day(at),
        absence=at and obstacle.left_at and f"{_minute(obstacle.left_at)} to {_minute(at)} UTC",
        groups=_name_groups(obstacle, inspector, is_readable),
        it="A memory that it was derived from" if obstacle.inherited else "It",
        who="a participant" if principal.fields.chat else "the user" if obstacle.person else "a service",
        fault=_VISIBILITY_FAULTS.get(detail or ""),
    )
    return Reason(kind, _POLICY_CLAUSES.get(clause, clause), sentence, participant, obstacle.inherited, at)


def _day(at: datetime) -> str:
    return f"{at.astimezone(UTC):%d %B %Y}".lstrip("0")


def _minute(at: datetime) -> str:
    return f"{_day(at)} {at.astimezone(UTC):%H:%M}"


def _name_groups(obstacle: _Obstacle, inspector: Inspector, is_readable: bool) -> str:
    """A group's name says what a memory is about. It is given to those who read the memory, or may list all groups."""
    credential = inspector.call.credential
    sees_all = {"read", "admin"} & set(credential.rights) and not {
        "user",
        "project",
    } & credential.bound.keys()
    if obstacle.groups and (sees_all or (is_readable and not obstacle.inherited)):
        return f"the group {inspector.redact(' or '.join(obstacle.groups))}"
    return "any group that it names"


def _participant(obstacle: _Obstacle, inspector: Inspector) -> str | None:
    """Return the id if the caller may list the participants, or else the pseudonym. A user learns of no other user."""
    credential = inspector.call.credential
    if credential.bound.get("user", obstacle.person) != obstacle.person:
        return None
    return obstacle.person if {"read", "admin"} & set(credential.rights) else obstacle.pseudonym
