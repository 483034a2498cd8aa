"""What the viewer sees if a request is refused: the same form again, or else a page with the error."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import Request, Response
from starlette.datastructures import FormData

from reticent.dashboard import wording
from reticent.dashboard.drafts import Draft, Unconfirmed, path_and_query
from reticent.dashboard.rendering import HEADERS, render
from reticent.dashboard.visit import Visit
from reticent.errors import Forbidden, ReticentError
from reticent.http import problems

# The pages that can show a form again, by path.
PAGES: dict[str, Callable[[Visit], Any]] = {}


class EarlierSession(Forbidden):
    def __init__(self) -> None:
        super().__init__(
            "You signed in again after opening this form, so it was not sent. Check it, and send it again."
        )


def show_form_again(visit: Visit, error: ReticentError | Unconfirmed) -> Response:
    """Render the page that the form was sent from, with what was entered and the error or the question."""
    action, status = path_and_query(visit.request), 200
    if isinstance(error, Unconfirmed):
        draft = Draft(action, visit.form, question=error.question)
    else:
        status, detail, _ = _describe(error)
        draft = Draft(action, visit.form, detail, may_resend=_may_pass(error, status))
    path, page = visit.here.partition("?")[0], visit.at(visit.here, draft)
    if "page" in visit.form and path in PAGES and status < 429:
        # The page itself may be gone by now.
        with suppress(ReticentError):
            page.require_section()
            response: Response = PAGES[path](page)
            if "location" not in response.headers:
                response.status_code = status
                return response
    if isinstance(error, Unconfirmed):
        return render("error.html", visit=visit, draft=draft, title="Please confirm", detail=None)
    return error_page(visit.request, error)


def error_page(request: Request, error: Exception) -> Response:
    status, detail, headers = _describe(error)
    form = getattr(request.state, "form", FormData())
    response = render(
        "error.html",
        status,
        visit=getattr(request.state, "visit", None),
        draft=Draft(path_and_query(request), form, may_resend=_may_pass(error, status)) if form else None,
        title=wording.ERROR_TITLES.get(status, "Something went wrong"),
        detail=detail,
    )
    response.headers.update(headers)
    return response


async def unknown_address(request: Request, error: Exception) -> Response:
    """Browsers get a page. Programs get the API's usual problem."""
    path, wants_html = request.url.path, "text/html" in request.headers.get("accept", "")
    if not (path.startswith("/ui/") or (wants_html and not path.startswith("/v1/"))):
        return problems.response_to(error)
    detail = "There is no page at this address."
    response = render(
        "error.html", problems.describe(error).status, title=wording.ERROR_TITLES[404], detail=detail
    )
    response.headers.update(HEADERS)
    return response


def _describe(error: Exception) -> tuple[int, str, dict[str, str]]:
    status, _, detail, headers = problems.describe(error := problems.translate_error(error))
    return status, wording.in_plain_words(detail, error), dict(headers or {})


def _may_pass(error: Exception, status: int) -> bool:
    return status >= 429 or isinstance(error, EarlierSession)
