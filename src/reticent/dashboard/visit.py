"""One request from someone who is signed in: their credential, their input, and the ways to respond."""

import hmac
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from reticent.core.caller import caller_of
from reticent.core.client import invoke
from reticent.core.credentials import Credential
from reticent.core.operations import Operation
from reticent.dashboard.rendering import render
from reticent.dashboard.sections import SECTIONS, Section
from reticent.errors import InvalidInput
from reticent.scope import Scope
from reticent.store import Reticent

R = TypeVar("R")

PAGE_SIZE = 25
_NOTICE_COOKIE = "reticent_notice"


@dataclass
class Visit:
    request: Request
    store: Reticent
    session: str
    section: Section | None

    def __post_init__(self) -> None:
        # The guard parses a POST's form once the request has been admitted.
        self.form = FormData()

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
            raise InvalidInput(f"The field {name} is empty. Go back, and fill it in.")
        return value

    def field_list(self, name: str) -> list[str]:
        """Return the values of a group of checkboxes, or the lines of a text area."""
        values = (line.strip() for value in self.form.getlist(name) for line in str(value).splitlines())
        return list(dict.fromkeys(filter(None, values)))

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
        response = render(template, status, visit=self, notice=notice, **values)
        if notice:
            response.delete_cookie(_NOTICE_COOKIE, httponly=True)
        return response

    def redirect(self, notice: str, path: str, /, **query: Any) -> Response:
        """Redirect after a form, with a flash message. That travels in a cookie, so it must not hold users' text."""
        response = RedirectResponse(self.url(path, **query), 303)
        response.set_cookie(_NOTICE_COOKIE, quote(notice), max_age=30, httponly=True, samesite="strict")
        return response
