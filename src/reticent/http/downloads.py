"""The export routes: creating a signed link, and downloading from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from reticent.core.caller import caller_of
from reticent.http.admission import Admission
from reticent.http.guard import Store, guarded_router, serves
from reticent.privacy import exports
from reticent.privacy.export_files import MEDIA_TYPES
from reticent.privacy.exports import make_export_link
from reticent.privacy.models import ExportFormat, ExportRequest
from reticent.store import with_caller

router = guarded_router("privacy")
# A signed link needs no key.
public_router = APIRouter(prefix="/v1", tags=["privacy"])


@dataclass
class SignedLink:
    url: str
    path: str
    expires_at: datetime


class Attachment(StreamingResponse):
    """An export is read from the database while it is sent, so it counts as its tenant's request until it ends."""

    def __init__(self, tenant: str, file_format: ExportFormat, chunks: Iterator[bytes]) -> None:
        headers = {
            "Content-Disposition": f'attachment; filename="reticent-export.{file_format}"',
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
        }
        super().__init__(chunks, headers=headers, media_type=MEDIA_TYPES[file_format])
        self._tenant = tenant

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admission: Admission = scope["app"].state.admission
        with admission.count_request():
            async with admission.count_for_tenant(self._tenant, "quick"):
                await super().__call__(scope, receive, send)


@router.post(
    "/exports", status_code=201, name=make_export_link.name, description=make_export_link.description
)
@serves(make_export_link)
def create_link(request: Request, store: Store, body: ExportRequest) -> SignedLink:
    link = store.privacy.export_link(**body.set_fields())
    return SignedLink(str(request.base_url).rstrip("/") + link.path, link.path, link.expires_at)


@public_router.get("/exports/{id}", response_class=StreamingResponse)
async def download_export(
    request: Request, id: str, expires: str = "", signature: str = ""
) -> StreamingResponse:
    """Stream the export, with the data as it is now."""
    admission: Admission = request.app.state.admission
    with admission.count_request():
        database = caller_of(request.app.state.store).database
        credential, export = await run_in_threadpool(exports.verify_link, database, id, expires, signature)
        store = with_caller(request.app.state.store, credential=credential)
        async with (
            admission.count_for_tenant(store.tenant, "quick"),
            admission.wait_for_slot(store.tenant, "quick"),
        ):
            chunks = await run_in_threadpool(
                admission.limit_connections(store).privacy.export, **export.set_fields()
            )
    return Attachment(store.tenant, export.format, chunks)
