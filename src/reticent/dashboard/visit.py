"""One request from someone who is signed in: their credential, their input, and the ways to respond."""

import hmac
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlencode
from zoneinfo import ZoneInfo

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from pydantic_core import from_json
from starlette.datastructures import FormData

from reticent.access.sign_ins import refuse_repeat
from reticent.core.caller import caller_of
from reticent.core.client import invoke
from reticent.core.credentials import Credential
from reticent.core.idempotency import IdempotencyKey
from reticent.core.operations import Operation
from reticent.core.timezones import zone_named
from reticent.dashboard.drafts import Draft, Unconfirmed, Undo, digest, local_url, path_and_query
from reticent.dashboard.rendering import fragment, render
from reticent.dashboard.sections import SECTIONS, Section
from reticent.errors import InvalidInput, ReticentError
from reticent.memories.browsing import get_permissions
from reticent.scope import Scope
from reticent.store import Reticent, with_caller

R = TypeVar("R")

PAGE_SIZE = 25
_ZONE_COOKIE = "reticent_zone"
_NOTICE_COOKIE = "reticent_notice"


@dataclass
class Visit:
    request: Request
    store: Reticent
    session: str
    # A form that this page shows again.
    draft: Draft | None = None
    undo: Undo | None = None

    def __post_init__(self) -> None:
        # The guard parses a POST's form once the request has been admitted.
        self.form = FormData()
        # While the draft's form is rendered, its fields take their values from here.
        self.entered: FormData | None = None

    @property
    def section(self) -> Section | None:
        return next((one for one in SECTIONS.values() if self.request.url.path.startswith(one.path)), None)

    @property
    def here(self) -> str:
        """The URL of the page on which the viewer is. A form names the page that it was sent from."""
        if self.request.method != "POST":
            return path_and_query(self.request)
        return local_url(self.field("page")) or self.url(self.section.path if self.section else "/")

    @cached_property
    def zone(self) -> ZoneInfo:
        """The time zone that the key's user has chosen, or else the browser's."""
        with suppress(ValueError):
            return zone_named(self.chosen_zone or self.browser_zone)
        return ZoneInfo("UTC")

    @cached_property
    def chosen_zone(self) -> str | None:
        if "user" in self.credential.bound and self.has_right("read"):
            with suppress(ReticentError):
                return self.run(get_permissions).timezone
        return None

    @property
    def browser_zone(self) -> str:
        return unquote(self.request.cookies.get(_ZONE_COOKIE, "UTC"))

    @property
    def credential(self) -> Credential:
        return caller_of(self.store).credential

    @property
    def user(self) -> str | None:
        """The user that the key is bound to. An unbound key can act as any user, whom it names with `?as=`."""
        return self.credential.bound.get("user") or self.param("as")

    @property
    def sections(self) -> list[Section]:
        return [section for section in SECTIONS.values() if section.is_open_to(self.credential)]

    @cached_property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest()

    def at(self, url: str, draft: Draft | None = None) -> "Visit":
        """Return the same viewer's visit to another page, to render it in answer to a form."""
        path, _, query = url.partition("?")
        request = Request(
            {**self.request.scope, "method": "GET", "path": path, "query_string": query.encode()}
        )
        return Visit(request, with_caller(self.store, idempotency_key=None), self.session, draft)

    def require_section(self) -> None:
        if self.section is not None:
            self.credential.require(*self.section.rights)

    def apply_once(self) -> None:
        """Make this form's write idempotent. A form that is edited and sent again counts as another."""
        if self.field("once") is not None:
            sent = json.dumps([path_and_query(self.request), Draft("", self.form).fields])
            key = IdempotencyKey(self.credential, self.session, sent, b"")
            self.store = with_caller(self.store, idempotency_key=key)
            # A page's own checks would otherwise refuse the repeat, or ask about it.
            invoke(self.store, refuse_repeat)

    def confirm(self, template: str, /, **values: Any) -> None:
        """Go on only if the viewer has confirmed this very text. If the facts in it change, they are asked again."""
        question = fragment(template, visit=self, **values)
        if digest(question) not in self.form.getlist("confirmed"):
            raise Unconfirmed(question)

    def confirm_that(self, *sentences: str) -> None:
        self.confirm("question.html", sentences=sentences)

    def has_entered(self, *names: str) -> bool:
        """Whether the draft that is being rendered has a value in one of these fields."""
        return self.entered is not None and any(map(self.entered.get, names))

    def has_right(self, right: str) -> bool:
        return right in self.credential.rights

    def scope(self, **fields: Any) -> Scope:
        return self.store.scope(user=self.user, service=self.user is None, **fields)

    def run(self, operation: Operation[R], /, **arguments: object) -> R:
        """Run an operation in the viewer's scope."""
        return invoke(self.scope(), operation, **arguments)

    def param(self, name: str) -> str | None:
        """Return a query parameter, or None if it is missing or empty."""
        return self.request.query_params.get(name) or None

    def field(self, name: str) -> str | None:
        """Return a form field, or None if it is missing or blank."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) and value.strip() else None

    def required_field(self, name: str) -> str:
        if (value := self.field(name)) is None:
            raise InvalidInput(f"The {name.replace('_', ' ')} is empty. Fill it in.")
        return value

    def json_field(self, name: str) -> dict[str, Any]:
        """Return a hidden field that holds an operation's arguments."""
        with suppress(ValueError):
            if isinstance(arguments := from_json(self.required_field(name)), dict):
                return arguments
        raise InvalidInput("This form is damaged, so nothing was done. Load the page again.")

    def field_list(self, name: str) -> list[str]:
        """Return the values of a group of checkboxes, or the lines of a text area."""
        values = (line.strip() for value in self.form.getlist(name) for line in str(value).splitlines())
        return list(dict.fromkeys(filter(None, values)))

    def start_of(self, day: str | None) -> str | None:
        """Return a date input's value as the start of that day in the viewer's zone."""
        return day and f"{day}[{self.zone.key}]"

    def form_id(self, path: str, fields: Mapping[str, object]) -> str:
        return digest([path, *fields.values()])

    def is_draft(self, path: str, fields: Mapping[str, object]) -> bool:
        return self.draft is not None and self.draft.form.get("form") == self.form_id(path, fields)

    def open_form(self, path: str, fields: Mapping[str, object]) -> str:
        if self.draft is not None and self.is_draft(path, fields):
            self.entered, self.draft.is_shown = self.draft.form, True
        return ""

    def close_form(self) -> str:
        self.entered = None
        return ""

    def url(self, path: str, /, **query: Any) -> str:
        """Build a link that keeps `?as=`. User-chosen ids belong in the query, where any text can be escaped."""
        params = {"as": self.param("as"), **query}
        pairs = urlencode(
            {name: value for name, value in params.items() if value not in (None, "")}, doseq=True
        )
        return f"{path}?{pairs}" if pairs else path

    def current_url(self, **changes: Any) -> str:
        """Return this page's URL with some query parameters changed. None removes a parameter."""
        params = self.request.query_params
        return self.url(self.request.url.path, **{name: params.getlist(name) for name in params} | changes)

    def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE_COOKIE, ""))
        response = render(template, status, visit=self, notice=notice, draft=self.draft, **values)
        if notice:
            response.delete_cookie(_NOTICE_COOKIE, httponly=True)
        return response

    def redirect(self, notice: str, path: str, /, **query: Any) -> Response:
        """Redirect after a form, with a flash message. That travels in a cookie, so it must not hold users' text."""
        return _with_notice(RedirectResponse(self.url(path, **query), 303), notice)

    def redirect_back(self, notice: str) -> Response:
        return _with_notice(RedirectResponse(self.here, 303), notice)


def _with_notice(response: Response, notice: str) -> Response:
    response.set_cookie(_NOTICE_COOKIE, quote(notice), max_age=30, httponly=True, samesite="strict")
    return response
