"""Routes for links, branches and reviews."""

from dataclasses import dataclass

from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import InQuery, Items, PathId, Scoped, ScopedQuery
from reticent.model.fields import Id, Label
from reticent.model.memory import Memory, Page
from reticent.model.timeline import (
    Approval,
    Branch,
    Choices,
    Difference,
    Link,
    LinkFields,
    Merge,
    Review,
    Reviews,
)

router = guarded_router("planning")


class LinkRequest(Scoped, LinkFields):
    pass


class UnlinkQuery(Scoped):
    name: Label
    to: Id | None = None
    url: str | None = None


class DependentsQuery(ScopedQuery):
    name: Label = "depends_on"


class BranchRequest(Scoped):
    name: Id


class BranchMergeRequest(Scoped):
    keep: Choices | None = None


class ReviewsQuery(Scoped, Reviews):
    pass


class ApprovalRequest(Scoped, Approval):
    pass


@dataclass
class Approved:
    memory: Memory | None


@router.post("/memories/{id}/links", status_code=201)
def link(store: Store, id: PathId, body: LinkRequest) -> Link:
    return body.scope(store).link(id, **body.arguments())


@router.delete("/memories/{id}/links", status_code=204)
def unlink(store: Store, id: PathId, query: InQuery[UnlinkQuery]) -> None:
    query.scope(store).unlink(id, **query.arguments())


@router.get("/memories/{id}/links")
def list_links(store: Store, id: PathId, query: InQuery[ScopedQuery]) -> Items[Link]:
    return Items(query.scope(store).links(id, **query.arguments()))


@router.get("/memories/{id}/dependents")
def list_dependents(store: Store, id: PathId, query: InQuery[DependentsQuery]) -> Items[Memory]:
    """What depends on a memory, at any remove, nearest first."""
    return Items(query.scope(store).dependents(id, **query.arguments()))


@router.post("/branches", status_code=201)
def create_branch(store: Store, body: BranchRequest) -> Branch:
    return body.scope(store).create_branch(body.name)


@router.get("/branches")
def list_branches(store: Store, query: InQuery[Scoped]) -> Items[Branch]:
    return Items(query.scope(store).branches())


@router.get("/branches/{name}/differences")
def compare_branch(store: Store, name: PathId, query: InQuery[Scoped]) -> Items[Difference]:
    return Items(query.scope(store).compare_branch(name))


@router.post("/branches/{name}/merge")
def merge_branch(store: Store, name: PathId, body: BranchMergeRequest) -> Merge:
    """If `merged` is false, nothing was changed: say in `keep` which side of each conflict stays."""
    return body.scope(store).merge_branch(name, keep=body.keep)


@router.delete("/branches/{name}", status_code=204)
def drop_branch(store: Store, name: PathId, query: InQuery[Scoped]) -> None:
    query.scope(store).drop_branch(name)


@router.get("/reviews")
def list_reviews(store: Store, query: InQuery[ReviewsQuery]) -> Page[Review]:
    """What consolidation did or noticed, oldest first."""
    return query.scope(store).reviews(**query.arguments())


@router.post("/reviews/{id}/approve")
def approve(store: Store, id: PathId, body: ApprovalRequest) -> Approved:
    """For a pattern, the answer has the note that it became."""
    return Approved(body.scope(store).approve(id, **body.arguments()))


@router.post("/reviews/{id}/reject", status_code=204)
def reject(store: Store, id: PathId, body: Scoped) -> None:
    body.scope(store).reject(id)
