"""Base request models with the scope's fields, and the decoding of ids in a path."""

from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import Path, Query, Response
from pydantic import AfterValidator, Field, model_validator
from pydantic_core import to_json
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from reticent.core.caller import caller_of
from reticent.core.fields import Id
from reticent.core.principal import Reach, ScopeFields
from reticent.errors import InvalidInput
from reticent.scope import Scope
from reticent.store import Reticent, application_of

T = TypeVar("T")


def as_json(value: object) -> Response:
    return Response(to_json(value), media_type="application/json")


def parse_query_list(values: list[str] | None) -> list[str] | None:
    """Treat `?tags=` as an empty list. Empty items are invalid, so this is unambiguous."""
    return [] if values == [""] else values


class ScopedRequest(ScopeFields):
    service: bool | None = Field(
        None, description="Read and write as staff. A call with no user and no chat must set it."
    )

    def scope(self, store: Reticent) -> Scope:
        return store.scope(**self.scope_arguments(store))

    def scope_arguments(self, store: Reticent) -> dict[str, Any]:
        """Require `service` when there is no user or chat, so that a null user never gets staff access by accident."""
        has_user_or_chat = self.user or self.chat or caller_of(store).credential.bound.get("user")
        # With require_user, the access rule gives its own refusal, which `service` would not fix.
        if not (has_user_or_chat or self.service or application_of(store).settings.require_user):
            raise InvalidInput(
                "The call names no user and no chat. Give the user who is asking, or say service: true "
                "(in a query string, service=true) to read and write as staff."
            )
        return {
            name: value for name in ScopedRequest.model_fields if (value := getattr(self, name)) is not None
        }

    def arguments(self) -> dict[str, Any]:
        """Return the operation's own arguments, without the scope's fields."""
        return {
            name: value for name, value in self.set_fields().items() if name not in ScopedRequest.model_fields
        }


class ScopedQuery(ScopedRequest):
    """A query string that may widen the scope to other projects and chats."""

    projects: list[Id] | None = Field(None, description="Other projects to look in, or * for all.")
    chats: list[Id] | None = Field(None, description="Other chats to look in, or * for all.")

    @model_validator(mode="before")
    @classmethod
    def _empty_lists(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        return {
            name: parse_query_list(value) if isinstance(value, list) else value
            for name, value in fields.items()
        }

    def arguments(self) -> dict[str, Any]:
        everywhere = {name: "*" for name in Reach.model_fields if getattr(self, name) == ["*"]}
        return super().arguments() | everywhere


InQuery = Annotated[T, Query()]
PathId = Annotated[str, AfterValidator(unquote), Path()]


class KeepSlashesInIds:
    """An id may hold a slash. Servers decode %2F before routing, so it is put back for PathId to decode."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        raw: bytes = connection.get("raw_path") or b""
        if b"%" in raw:
            parts = (unquote(part).replace("%", "%25").replace("/", "%2F") for part in raw.split(b"/"))
            connection = {**connection, "path": "/".join(parts)}
        await self._app(connection, receive, send)
