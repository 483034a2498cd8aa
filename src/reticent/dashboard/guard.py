"""The checks before every page: admission control, the session, the section's rights, and CSRF protection."""

import hmac
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from reticent.core import limits
from reticent.core.caller import caller_of
from reticent.dashboard import sessions
from reticent.dashboard import visit as visits
from reticent.dashboard.rendering import HEADERS, render
from reticent.dashboard.sections import SECTIONS
from reticent.errors import Forbidden
from reticent.http import problems
from reticent.http.admission import Admission, lane_of
from reticent.http.guard import limit_body

COOKIE = "reticent_session"
SIGN_IN = "/ui/sign-in"

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class PublicRoute(APIRoute):
    """A page that needs no session. Errors are rendered as pages too."""

    async def admit(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        return await handle(limit_body(request, limits.HTTP_BODY_BYTES))

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handle_request(request: Request) -> Response:
            try:
                if request.method == "POST" and _is_cross_site(request):
                    raise Forbidden("This form was sent from another site.")
                response = await self.admit(request, handle)
            except ClientDisconnect:
                response = Response(status_code=400)
            except Exception as error:  # noqa: BLE001 - every error becomes a page, and unexpected ones are logged
                status, _, detail, headers = problems.describe(problems.translate_error(error))
                visit = getattr(request.state, "visit", None)
                title = HTTPStatus(status).phrase
                response = render("error.html", status, visit=visit, notice=None, title=title, detail=detail)
                response.headers.update(headers or {})
            response.headers.update(HEADERS)
            return response

        return handle_request


class PageRoute(PublicRoute):
    async def admit(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        admission: Admission = request.app.state.admission
        session = request.cookies.get(COOKIE, "")
        with admission.count_request():
            if (
                not session
                or (store := await run_in_threadpool(sessions.resume, request.app.state.store, session))
                is None
            ):
                return RedirectResponse(SIGN_IN, 303)
            section = next((each for each in SECTIONS.values() if self.path.startswith(each.path)), None)
            request.state.visit = visit = visits.Visit(
                request, admission.limit_connections(store), session, section
            )
            lane = lane_of(getattr(self.endpoint, "operation", None), request)
            try:
                if section is not None:
                    visit.credential.require(*section.rights)
                async with (
                    admission.count_for_tenant(store.tenant, lane),
                    _verified_form(visit),
                    admission.wait_for_slot(store.tenant, lane),
                ):
                    return await handle(request)
            except Forbidden as error:
                await run_in_threadpool(caller_of(store).log_refusal, self.name, error)
                raise


@asynccontextmanager
async def _verified_form(visit: visits.Visit) -> AsyncIterator[None]:
    """Parse a POST's form and check its CSRF token. Uploaded files stay open until the block ends."""
    if visit.request.method != "POST":
        yield
        return
    request = limit_body(visit.request, limits.UPLOAD_BYTES)
    async with request.form(max_part_size=limits.HTTP_BODY_BYTES) as visit.form:
        if not hmac.compare_digest((visit.field("csrf") or "").encode(errors="replace"), visit.csrf.encode()):
            raise Forbidden("This form is from an earlier session. Load its page again.")
        yield


def page_router(section: str | None) -> APIRouter:
    prefix = "" if section is None else SECTIONS[section].path
    return APIRouter(prefix=prefix, route_class=PageRoute, include_in_schema=False)


async def _visit(request: Request) -> visits.Visit:
    visit: visits.Visit = request.state.visit
    return visit


Visit = Annotated[visits.Visit, Depends(_visit)]


def _is_cross_site(request: Request) -> bool:
    """Browsers send Sec-Fetch-Site only over HTTPS and to localhost, so Origin is the fallback."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
