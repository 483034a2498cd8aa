"""Signing in with a key or a one-time link, and signing out."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from reticent.access import sign_ins
from reticent.core import limits
from reticent.core.client import invoke
from reticent.core.operations import Operation
from reticent.dashboard.drafts import Draft, local_url
from reticent.dashboard.guard import COOKIE, SIGN_IN, PublicRoute, Visit, page_router, sign_in_form
from reticent.errors import Unauthenticated
from reticent.http.oauth import CONSENT_PAGE

public_router = APIRouter(route_class=PublicRoute, include_in_schema=False)
router = page_router(None)


@public_router.get(SIGN_IN)
async def sign_in_page(request: Request, code: str = "") -> Response:
    if code:
        return await _start_session(request, sign_ins.sign_in_with_link, code)
    return sign_in_form(200, _next(request), None)


@public_router.post(SIGN_IN)
async def sign_in(request: Request) -> Response:
    async with request.form(max_files=0, max_part_size=limits.HTTP_BODY_BYTES) as form:
        target = _next(request) or ""
        draft = Draft(target, form) if "csrf" in form and target.startswith("/ui/") else None
        return await _start_session(
            request, sign_ins.sign_in_with_key, str(form.get("key", "")).strip(), draft
        )


@router.get("/")
def home(visit: Visit) -> Response:
    return RedirectResponse(visit.url(visit.sections[0].path), 303)


@router.post("/ui/sign-out")
def sign_out(visit: Visit) -> Response:
    invoke(visit.request.app.state.store, sign_ins.end_session, secret=visit.session)
    # Someone who signs out to use another key still has the app's request to answer.
    query = f"?{urlencode({'next': visit.here})}" if visit.here.startswith(CONSENT_PAGE) else ""
    response = RedirectResponse(SIGN_IN + query, 303)
    response.delete_cookie(COOKIE, httponly=True)
    return response


async def _start_session(
    request: Request, operation: Operation[str], secret: str, draft: Draft | None = None
) -> Response:
    try:
        # The request is counted only after its form has been read. Otherwise slow clients could fill the server.
        with request.app.state.admission.count_request():
            session = await run_in_threadpool(invoke, request.app.state.store, operation, secret=secret)
    except Unauthenticated as error:
        return sign_in_form(401, _next(request), draft, str(error))
    # With 307 the browser posts the form again. Its token is the old session's, so it is shown and not carried out.
    response = RedirectResponse(_next(request) or "/", 307 if draft else 303)
    # SameSite is Lax so that links from other applications arrive signed in. Forms have a CSRF token.
    is_secure = request.url.scheme == "https"
    response.set_cookie(
        COOKIE, session, sign_ins.SESSION_SECONDS, httponly=True, secure=is_secure, samesite="lax"
    )
    return response


def _next(request: Request) -> str | None:
    return local_url(request.query_params.get("next"))
