"""The checks before every page: admission control, the session, the section's rights, and CSRF protection."""

import hmac
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from reticent.core import limits
from reticent.core.caller import caller_of
from reticent.core.idempotency import AlreadyApplied
from reticent.dashboard import refusals, sessions
from reticent.dashboard import visit as visits
from reticent.dashboard.drafts import Draft, Unconfirmed, path_and_query, unread_form
from reticent.dashboard.rendering import HEADERS, render
from reticent.dashboard.sections import SECTIONS
from reticent.errors import Forbidden, ReticentError
from reticent.http.admission import Admission, lane_of
from reticent.http.guard import limit_body
from reticent.http.oauth import CONSENT_PAGE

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
                response = refusals.error_page(request, error)
            response.headers.update(HEADERS)
            return response

        return handle_request


class PageRoute(PublicRoute):
    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        if "GET" in (self.methods or ()) and list(inspect.signature(endpoint).parameters) == ["visit"]:
            refusals.PAGES[self.path] = endpoint

    async def admit(self, request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        admission: Admission = request.app.state.admission
        session = request.cookies.get(COOKIE, "")
        try:
            with admission.count_request():
                if session and (
                    store := await run_in_threadpool(sessions.resume, request.app.state.store, session)
                ):
                    request.state.visit = visits.Visit(request, admission.limit_connections(store), session)
                    return await self._serve(request.state.visit, admission, handle)
        except ReticentError:
            if not hasattr(request.state, "form"):
                request.state.form = await unread_form(request)
            raise
        return await _ask_to_sign_in(request)

    async def _serve(
        self, visit: visits.Visit, admission: Admission, handle: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        request, tenant = visit.request, visit.store.tenant
        lane = lane_of(getattr(self.endpoint, "operation", None), request)
        async with (
            admission.count_for_tenant(tenant, lane),
            _read_form(visit),
            admission.wait_for_slot(tenant, lane),
        ):
            try:
                visit.require_section()
                if request.method == "POST":
                    _check_token(visit)
                    await run_in_threadpool(visit.apply_once)
                return await handle(request)
            except AlreadyApplied:
                return visit.redirect_back("That was sent twice, and done once.")
            except (ReticentError, Unconfirmed) as error:
                if isinstance(error, Forbidden):
                    await run_in_threadpool(caller_of(visit.store).log_refusal, self.name, error)
                if request.method != "POST":
                    raise
                return await run_in_threadpool(refusals.show_form_again, visit, error)


@asynccontextmanager
async def _read_form(visit: visits.Visit) -> AsyncIterator[None]:
    """Parse a POST's form. Uploaded files stay open until the block ends."""
    visit.request.state.form = visit.form
    if visit.request.method != "POST":
        yield
        return
    request = limit_body(visit.request, limits.UPLOAD_BYTES)
    async with request.form(max_part_size=limits.HTTP_BODY_BYTES) as visit.form:
        visit.request.state.form = visit.form
        yield


def _check_token(visit: visits.Visit) -> None:
    if not hmac.compare_digest((visit.field("csrf") or "").encode(errors="replace"), visit.csrf.encode()):
        raise refusals.EarlierSession


async def _ask_to_sign_in(request: Request) -> Response:
    """The sign-in page returns to the page that was asked for. It carries a form's values along."""
    url = path_and_query(request)
    if (form := await unread_form(request)) and url.partition("?")[0] != "/ui/sign-out":
        return sign_in_form(401, url, Draft(url, form))
    is_page = request.method == "GET" and url != "/"
    return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': url})}" if is_page else SIGN_IN, 303)


def sign_in_form(
    status: int, target: str | None, draft: Draft | None, refusal: str | None = None
) -> Response:
    is_for_app = (target or "").startswith(CONSENT_PAGE)
    return render("sign_in.html", status, next=target, is_for_app=is_for_app, carried=draft, refusal=refusal)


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
