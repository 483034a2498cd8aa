"""Routes for erasure, legal holds and exports."""

from dataclasses import dataclass
from datetime import datetime

from fastapi import Request

from reticent.core.fields import Flag
from reticent.core.paging import Page
from reticent.core.validation import Input
from reticent.http.guard import Store, guarded_router
from reticent.http.shapes import InQuery, Items, PathId
from reticent.privacy.models import (
    Erasure,
    ErasurePreview,
    ErasureQuery,
    ErasureRequest,
    ExportRequest,
    Hold,
    HoldRequest,
    MentionErasure,
    Receipt,
    Selection,
)

router = guarded_router("privacy")


class Execution(Input):
    immediately: Flag = False


@dataclass
class SignedLink:
    url: str
    path: str
    expires_at: datetime


@router.post("/erasures/preview")
def preview_erasure(store: Store, body: Selection) -> ErasurePreview:
    """Count what an erasure would take."""
    return store.privacy.preview(**body.given())


@router.post("/erasures", status_code=201)
def request_erasure(store: Store, body: ErasureRequest) -> Erasure:
    """Ask for an erasure. Nothing goes until another credential approves it, and it is executed."""
    return store.privacy.request(**body.given())


@router.get("/erasures")
def list_erasures(store: Store, query: InQuery[ErasureQuery]) -> Page[Erasure]:
    return store.privacy.list(**query.given())


@router.get("/erasures/{id}")
def get_erasure(store: Store, id: PathId) -> Erasure:
    return store.privacy.get(id)


@router.post("/erasures/{id}/approve")
def approve_erasure(store: Store, id: PathId) -> Erasure:
    return store.privacy.approve(id)


@router.post("/erasures/{id}/reject")
def reject_erasure(store: Store, id: PathId) -> Erasure:
    return store.privacy.reject(id)


@router.post("/erasures/{id}/execute")
def execute_erasure(store: Store, id: PathId, body: Execution | None = None) -> Erasure:
    """Hide all that it takes. That is purged after 30 days, or `immediately`."""
    return store.privacy.execute(id, immediately=bool(body and body.immediately))


@router.post("/erasures/{id}/restore")
def restore_erasure(store: Store, id: PathId) -> Erasure:
    return store.privacy.restore(id)


@router.post("/erasures/{id}/mentions/erase", status_code=201)
def erase_mentions(store: Store, id: PathId, body: MentionErasure) -> Erasure:
    """Erase these of an executed erasure's `mentions`. That is a new erasure, with its own restore and receipt."""
    return store.privacy.erase_mentions(id, **body.given())


@router.get("/erasures/{id}/receipt")
def erasure_receipt(store: Store, id: PathId) -> Receipt:
    return store.privacy.receipt(id)


@router.post("/holds", status_code=201)
def place_hold(store: Store, body: HoldRequest) -> Hold:
    """Until it is released, nothing of the subject expires or is purged."""
    return store.privacy.hold(**body.given())


@router.get("/holds")
def list_holds(store: Store) -> Items[Hold]:
    return Items(store.privacy.holds())


@router.delete("/holds/{id}")
def release_hold(store: Store, id: PathId) -> Hold:
    return store.privacy.release(id)


@router.post("/exports", status_code=201)
def make_export_link(request: Request, store: Store, body: ExportRequest) -> SignedLink:
    """Make a link that needs no key. It lasts 7 days, and ends with an erasure of its subject."""
    link = store.privacy.export_link(**body.given())
    return SignedLink(str(request.base_url).rstrip("/") + link.path, link.path, link.expires_at)
