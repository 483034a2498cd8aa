"""One request of someone who is signed in: who they are, what they sent, and how to answer."""

import hmac
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from reticent.core.credentials import Credential
from reticent.dashboard import sessions
from reticent.dashboard.rendering import rendered
from reticent.dashboard.sections import SECTIONS, Section
from reticent.errors import InvalidInput
from reticent.scope import Scope
from reticent.store import Reticent

_NOTICE = "reticent_notice"


@dataclass
class Visit:
    request: Request
    store: Reticent
    session: str
    section: Section | None
    form: FormData = field(default_factory=FormData)

    @property
    def credential(self) -> Credential:
        return sessions.credential_of(self.store)

    @property
    def user(self) -> str | None:
        """The key's own user. A key that is bound to none can act as anyone, and says as whom with `?as=`."""
        return self.credential.bound.get("user") or self.asked("as")

    @property
    def sections(self) -> list[Section]:
        return [section for section in SECTIONS.values() if section.admits(self.credential)]

    @cached_property
    def csrf(self) -> str:
        return hmac.new(self.session.encode(), b"csrf", "sha256").hexdigest()

    def may(self, right: str) -> bool:
        return right in self.credential.rights

    def scope(self, **parts: Any) -> Scope:
        return self.store.scope(user=self.user, service=self.user is None, **parts)

    def asked(self, name: str) -> str | None:
        """Return a field of the query string. An empty one was left blank."""
        return self.request.query_params.get(name) or None

    def sent(self, name: str) -> str | None:
        """Return a field of the form, or None if it was left blank."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) and value.strip() else None

    def needed(self, name: str) -> str:
        if (value := self.sent(name)) is None:
            raise InvalidInput(f"The field {name} is empty. Go back, and fill it in.")
        return value

    def sent_list(self, name: str) -> list[str]:
        """Return the ticked boxes of this name, or the lines of its text."""
        values = (line.strip() for value in self.form.getlist(name) for line in str(value).splitlines())
        return list(dict.fromkeys(filter(None, values)))

    def url(self, path: str, /, **query: Any) -> str:
        """Ids that users choose go into the query, where any text is safe."""
        given = {"as": self.asked("as"), **query}
        pairs = urlencode(
            {name: value for name, value in given.items() if value not in (None, "")}, doseq=True
        )
        return f"{path}?{pairs}" if pairs else path

    def here(self, **changes: Any) -> str:
        """Return this page's URL with some filters changed. None takes one away."""
        asked = self.request.query_params
        return self.url(self.request.url.path, **{name: asked.getlist(name) for name in asked} | changes)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        notice = unquote(self.request.cookies.get(_NOTICE, ""))
        response = rendered(template, status, visit=self, notice=notice, **values)
        if notice:
            response.delete_cookie(_NOTICE, httponly=True)
        return response

    def done(self, notice: str, path: str, /, **query: Any) -> Response:
        """Answer a form. The notice is one of our own sentences, and holds no one's text."""
        response = RedirectResponse(self.url(path, **query), 303)
        response.set_cookie(_NOTICE, quote(notice), max_age=30, httponly=True, samesite="strict")
        return response
