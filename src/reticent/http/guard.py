"""What every request for memory passes first: its key, then its size and the names in its query string."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Message

from reticent.client import operating
from reticent.client.store import Reticent
from reticent.http import problems
from reticent.model import limits
from reticent.model.checking import Input, unknown_name
from reticent.model.errors import InvalidInput


class GuardedRoute(APIRoute):
    """A dependency would run only after the body had been read and parsed, for anyone."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_many = _query_names(self)

        async def guarded(request: Request) -> Response:
            try:
                request.state.store = await run_in_threadpool(_authenticated, request)
                _check_query(request, takes_many)
                request = _limited(request, limits.HTTP_BODY_BYTES)
                if await request.body() and self.body_field is None:
                    raise InvalidInput(
                        "This route takes no body. Put the scope's fields in the query string."
                    )
                return await handle(request)
            except ClientDisconnect:
                return Response(status_code=400)
            except Exception as error:  # noqa: BLE001 - each becomes a problem, and a fault is logged
                return problems.response_to(error)

        return guarded


def guarded_router(tag: str) -> APIRouter:
    refusal = {
        "description": "A problem",
        "content": {problems.MEDIA_TYPE: {"schema": problems.Problem.model_json_schema()}},
    }
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=GuardedRoute,
        # Only for the OpenAPI document.
        dependencies=[Security(HTTPBearer(auto_error=False))],
        responses={"4XX": refusal, "503": refusal},
    )


async def _store(request: Request) -> Reticent:
    store: Reticent = request.state.store
    return store


Store = Annotated[Reticent, Depends(_store)]


def _authenticated(request: Request) -> Reticent:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise problems.Unauthenticated(
            "Send the header Authorization: Bearer KEY. Make a key with: reticent keys create NAME"
        )
    store = operating.store_for_key(request.app.state.store, secret.strip())
    if store is None:
        raise problems.Unauthenticated(
            "The key is unknown or revoked. Make one with: reticent keys create NAME"
        )
    return store


def _query_names(route: APIRoute) -> dict[str, bool]:
    """Return each name that the route's query string may hold, and whether it may come more than once."""
    shapes = [parameter.field_info.annotation for parameter in route.dependant.query_params]
    return {
        name: any(get_origin(kind) is list for kind in getattr(field.annotation, "__args__", ()))
        for shape in shapes
        if isinstance(shape, type) and issubclass(shape, Input)
        for name, field in shape.model_fields.items()
    }


def _check_query(request: Request, takes_many: dict[str, bool]) -> None:
    """A scope's field that was ignored, or given twice, could change who is taken to be listening."""
    for name in request.query_params:
        if name not in takes_many:
            raise InvalidInput(f"The query string {unknown_name('field', name, takes_many)}")
        if not takes_many[name] and len(request.query_params.getlist(name)) > 1:
            raise InvalidInput(f"The query string has {name} more than once. Give it once.")


def _limited(request: Request, most: int) -> Request:
    too_large = problems.BodyTooLarge(f"The body is past the limit of {most // 2**20} MB. Send it in parts.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return Request(request.scope, receive)
