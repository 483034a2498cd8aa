"""A form that was sent but not carried out. Its page is shown again, with all that was entered."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass

from fastapi import Request
from markupsafe import Markup
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from reticent.core import limits
from reticent.errors import ReticentError
from reticent.http.guard import limit_body

# The fields in which people write at length. They are shown even if their form is gone.
_PROSE = ("text", "reason", "goal", "purpose", "system_prompt")
_LOCAL_URL = re.compile(r"/(?![/\\])[!-~]*")


class Unconfirmed(Exception):
    """Stops a form until the viewer has confirmed `question`. Nothing may have been changed yet."""

    def __init__(self, question: Markup) -> None:
        self.question = question


@dataclass
class Draft:
    """It has an `error` or a `question`. With `may_resend`, the same form may succeed if it is sent again."""

    action: str
    form: FormData
    error: str | None = None
    question: Markup | None = None
    may_resend: bool = False
    # Set while the page is rendered, once its form has taken the values.
    is_shown: bool = False

    @property
    def fields(self) -> list[tuple[str, str]]:
        """The fields to send again. Files cannot be, and an API key must not be."""
        pairs = self.form.multi_items()
        return [(name, value) for name, value in pairs if isinstance(value, str) and name != "key"]

    @property
    def prose(self) -> list[str]:
        return [value for name, value in self.fields if name in _PROSE and value.strip()]


@dataclass(frozen=True)
class Undo:
    """A notice of what was done, and the form that undoes it."""

    notice: str
    action: str
    fields: dict[str, object]


def digest(text: object) -> str:
    return hashlib.sha256(str(text).encode(errors="replace")).hexdigest()[:16]


def local_url(url: object) -> str | None:
    """Return the URL if it is a path on this server, so that no link can redirect to another site."""
    return url if isinstance(url, str) and _LOCAL_URL.fullmatch(url) else None


def path_and_query(request: Request) -> str:
    return f"{request.url.path}?{request.url.query}".removesuffix("?")


async def unread_form(request: Request) -> FormData:
    """Read the form of a request that was not admitted. An upload is too large to read for anyone."""
    if request.method == "POST" and "urlencoded" in request.headers.get("content-type", ""):
        with suppress(ReticentError, HTTPException, ClientDisconnect):
            return await limit_body(request, limits.HTTP_BODY_BYTES).form(
                max_part_size=limits.HTTP_BODY_BYTES
            )
    return FormData()
