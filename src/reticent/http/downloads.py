"""Sending an export."""

from collections.abc import Iterator

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from reticent import hosting
from reticent.http.admission import Admission
from reticent.privacy.export_files import MEDIA_TYPES
from reticent.privacy.models import ExportFormat

router = APIRouter(prefix="/v1", tags=["privacy"])


class Attachment(StreamingResponse):
    """It is read from the database as it is sent, so it counts as a request of its tenant until it ends."""

    def __init__(self, tenant: str, form: ExportFormat, pieces: Iterator[bytes]) -> None:
        headers = {
            "Content-Disposition": f'attachment; filename="reticent-export.{form}"',
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
        }
        super().__init__(pieces, headers=headers, media_type=MEDIA_TYPES[form])
        self._tenant = tenant

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admission: Admission = scope["app"].state.admission
        with admission.holding():
            async with admission.sharing(self._tenant, "quick"):
                await super().__call__(scope, receive, send)


@router.get("/exports/{id}", response_class=StreamingResponse)
async def download_export(
    request: Request, id: str, expires: str = "", signature: str = ""
) -> StreamingResponse:
    """Stream the export, as things stand now."""
    admission: Admission = request.app.state.admission
    with admission.holding():
        store, wanted = await run_in_threadpool(
            hosting.behind_link, request.app.state.store, id, expires, signature
        )
        async with admission.sharing(store.tenant, "quick"), admission.turn(store.tenant, "quick"):
            pieces = await run_in_threadpool(admission.limited(store).privacy.export, **wanted.given())
    return Attachment(store.tenant, wanted.format, pieces)
