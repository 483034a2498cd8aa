"""What every request for a page passes: room in the server, its session, its rights, a form's token and its turn."""

import hmac
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from reticent import hosting
from reticent.core import limits
from reticent.dashboard import sessions
from reticent.dashboard import visit as visits
from reticent.dashboard.rendering import HEADERS, rendered
from reticent.dashboard.sections import SECTIONS
from reticent.errors import Forbidden
from reticent.http import problems
from reticent.http.admission import Admission, lane_of
from reticent.http.guard import limited

COOKIE = "reticent_session"
SIGN_IN = "/ui/sign-in"

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class OpenRoute(APIRoute):
    """A page that needs no session. Whatever fails is shown as a page too."""

    async def admitted(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        return await handle(limited(request, limits.HTTP_BODY_BYTES))

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                if request.method == "POST" and _is_from_elsewhere(request):
                    raise Forbidden("This form was sent from another site.")
                response = await self.admitted(request, handle)
            except ClientDisconnect:
                response = Response(status_code=400)
            except Exception as error:  # noqa: BLE001 - each becomes a page, and a fault is logged
                status, _, detail, headers = problems.described(problems.translated(error))
                visit = getattr(request.state, "visit", None)
                title = HTTPStatus(status).phrase
                response = rendered(
                    "error.html", status, visit=visit, notice=None, title=title, detail=detail
                )
                response.headers.update(headers or {})
            response.headers.update(HEADERS)
            return response

        return guarded


class PageRoute(OpenRoute):
    async def admitted(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        admission: Admission = request.app.state.admission
        session = request.cookies.get(COOKIE, "")
        resuming = partial(sessions.resumed, request.app.state.store, session)
        with admission.holding():
            if not session or (store := await run_in_threadpool(resuming)) is None:
                return RedirectResponse(SIGN_IN, 303)
            section = next((one for one in SECTIONS.values() if self.path.startswith(one.path)), None)
            request.state.visit = visit = visits.Visit(request, admission.limited(store), session, section)
            # TRANSITIONAL: the routes should name their operations, with `serves`.
            lane = "bulk" if self.name in ("upload", "repair_drift") else lane_of(None, request)
            try:
                if section is not None:
                    visit.credential.require(*section.rights)
                async with (
                    admission.sharing(store.tenant, lane),
                    _with_form(visit),
                    admission.turn(store.tenant, lane),
                ):
                    return await handle(request)
            except Forbidden as error:
                await run_in_threadpool(hosting.log_refusal, store, self.name, error)
                raise


@asynccontextmanager
async def _with_form(visit: visits.Visit) -> AsyncIterator[None]:
    if visit.request.method != "POST":
        yield
        return
    request = limited(visit.request, limits.UPLOAD_BYTES)
    async with request.form(max_part_size=limits.HTTP_BODY_BYTES) as visit.form:
        if not hmac.compare_digest((visit.sent("csrf") or "").encode(errors="replace"), visit.csrf.encode()):
            raise Forbidden("This form is from an earlier session. Load its page again.")
        yield


def page_router(section: str | None) -> APIRouter:
    prefix = "" if section is None else SECTIONS[section].path
    return APIRouter(prefix=prefix, route_class=PageRoute, include_in_schema=False)


async def _visit(request: Request) -> visits.Visit:
    visit: visits.Visit = request.state.visit
    return visit


Visit = Annotated[visits.Visit, Depends(_visit)]


def _is_from_elsewhere(request: Request) -> bool:
    """Browsers send the first header only to localhost and over HTTPS."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
