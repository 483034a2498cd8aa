"""Signing in, with a key or a one-time link, and out."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from reticent.dashboard import sessions
from reticent.dashboard.guard import COOKIE, SIGN_IN, OpenRoute, Visit, page_router
from reticent.dashboard.rendering import rendered
from reticent.errors import Unauthenticated
from reticent.store import Reticent

door = APIRouter(route_class=OpenRoute, include_in_schema=False)
router = page_router(None)


@door.get(SIGN_IN)
async def sign_in_page(request: Request, code: str = "") -> Response:
    return await _entered(request, sessions.with_link, code) if code else _form(200, None)


@door.post(SIGN_IN)
async def sign_in(request: Request) -> Response:
    async with request.form(max_files=0) as form:
        return await _entered(request, sessions.with_key, str(form.get("key", "")).strip())


@router.get("/")
def home(visit: Visit) -> Response:
    return RedirectResponse(visit.url(visit.sections[0].path), 303)


@router.post("/ui/sign-out")
def sign_out(visit: Visit) -> Response:
    sessions.sign_out(visit.store, visit.session)
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(COOKIE, httponly=True)
    return response


async def _entered(request: Request, begin: Callable[[Reticent, str], str], secret: str) -> Response:
    try:
        # Only now, or anyone could fill the server with forms that never end.
        with request.app.state.admission.holding():
            session = await run_in_threadpool(begin, request.app.state.store, secret)
    except Unauthenticated as error:
        return _form(401, str(error))
    response = RedirectResponse("/", 303)
    # Lax, since a link from another application must arrive signed in. Forms have their own token.
    is_secure = request.url.scheme == "https"
    response.set_cookie(
        COOKIE, session, sessions.SESSION_SECONDS, httponly=True, secure=is_secure, samesite="lax"
    )
    return response


def _form(status: int, refusal: str | None) -> Response:
    return rendered("sign_in.html", status, visit=None, notice=None, refusal=refusal)
