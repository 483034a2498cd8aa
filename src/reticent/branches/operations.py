"""Operations on branches: alternative plans in a project."""

from functools import partial
from itertools import groupby

from pydantic import Field

from reticent.branches.models import Branch, Choices, Difference, Merge
from reticent.core.call import Call
from reticent.core.fields import Id
from reticent.core.operations import Replay, operation
from reticent.core.principal import SqlScope
from reticent.core.validation import Input
from reticent.db.database import Connection, run
from reticent.errors import NotFound
from reticent.memories.models import Memory


class OneBranch(Input):
    name: Id = Field(description="The branch's name.")


class MergeBranchRequest(OneBranch):
    keep: Choices | None = Field(
        None, description='For each conflict\'s id, the side that stays: "branch" or "main".'
    )


def _find_branch(call: Call, request: OneBranch, saved: None) -> Branch:
    for branch in list_branches.handler(call):
        if branch.name == request.name:
            return branch
    raise NotFound("The branch is gone.")


@operation("POST /branches", right="write", status=201, replay=Replay(_find_branch))
def create_branch(call: Call, request: OneBranch) -> Branch:
    return Branch(*call.rows("create_branch", name=request.name)[0])


@operation("GET /branches", right="read", logged_as="branches")
def list_branches(call: Call) -> list[Branch]:
    return [Branch(*row) for row in call.rows("branches")]


@operation("GET /branches/{name}/differences", right="read")
def compare_branch(call: Call, request: OneBranch) -> list[Difference]:
    differences = call.database.attempt(partial(_compare, _branch_scope(call, request)))
    _record_reads(call, differences)
    return differences


@operation("POST /branches/{name}/merge", right="write", also_needs=("read",), lane="bulk")
def merge_branch(call: Call, request: MergeBranchRequest) -> Merge:
    merge = call.database.transact(partial(_merge, _branch_scope(call, request), request.keep or {}))
    _record_reads(call, merge.differences)
    call.record.returns_memories = not merge.merged
    return merge


@operation("DELETE /branches/{name}", right="write", lane="bulk")
def drop_branch(call: Call, request: OneBranch) -> None:
    call.database.rows("drop_branch", scope=_branch_scope(call, request))


def _branch_scope(call: Call, request: OneBranch) -> SqlScope:
    return {**call.principal.to_sql(), "branch": request.name}


def _merge(scope: SqlScope, keep: Choices, connection: Connection) -> Merge:
    run(connection, "lock_tenant", tenant=scope["tenant"], alone=True)
    differences = _compare(scope, connection)
    merged = run(connection, "merge_branch", scope=scope, keep=keep)[0][0]
    return Merge(merged, differences, [diff for diff in differences if diff.conflict and diff.id not in keep])


def _compare(scope: SqlScope, connection: Connection) -> list[Difference]:
    differences = []
    for (id, conflict), rows in groupby(run(connection, "compare_branch", scope=scope), lambda row: row[:2]):
        sides = {row[2]: Memory(*row[3:]) for row in rows}
        base, own = sides.get("base"), sides.get("branch")
        differences.append(
            Difference(
                id,
                "forgotten" if own is None else "added" if base is None else "modified",
                conflict,
                base,
                own,
                sides.get("main"),
            )
        )
    return differences


def _record_reads(call: Call, differences: list[Difference]) -> None:
    call.record.add_reads(
        [side for diff in differences for side in (diff.base, diff.branch, diff.main) if side is not None]
    )
