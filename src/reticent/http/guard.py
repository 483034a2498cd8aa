"""The checks before every route: admission, authentication, the query string and the body's size."""

import hashlib
import uuid
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, TypeVar, get_args, get_origin

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Message

from reticent.core import limits
from reticent.core.caller import caller_of
from reticent.core.fields import Label
from reticent.core.operations import Operation
from reticent.core.validation import Input, unknown_name, validate
from reticent.errors import InvalidInput, Unauthenticated
from reticent.http import idempotency, problems
from reticent.http.admission import Admission, Overloaded, TenantOverloaded, ending_with_client, lane_of
from reticent.store import Reticent, with_bearer, with_caller
from reticent.telemetry import traces

F = TypeVar("F", bound=Callable[..., Any])

_LABEL_HEADERS = {
    "request_id": "X-Request-ID",
    "trace_id": "X-Trace-ID",
    "workflow": "X-Workflow",
    "feature": "X-Feature",
}


class GuardedRoute(APIRoute):
    """Checks a request before its body is read. A FastAPI dependency would run only after that."""

    is_mcp = False

    async def with_body(self, request: Request) -> Request:
        request = limit_body(request, limits.HTTP_BODY_BYTES)
        if await request.body() and self.body_field is None:
            raise InvalidInput("This route takes no body. Put the scope's fields in the query string.")
        return request

    async def hash_of_body(self, request: Request) -> bytes:
        return hashlib.sha256(await request.body()).digest()

    def check_headers(self, request: Request) -> None:
        """Refuse the proxy's scope headers. Ignoring X-Reticent-Chat could return private memories to a group."""
        for part in ("user", "agent", "project", "chat", "area", "branch"):
            if f"x-reticent-{part}" in request.headers:
                raise InvalidInput(
                    f"This route does not read the header X-Reticent-{part.title()}. "
                    f"Give {part} as a field of the body or the query string."
                )

    def translate_error(self, error: Exception) -> Exception:
        return problems.translate_error(error)

    def response_to(self, error: Exception) -> Response:
        return problems.response_to(error)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_many = _query_names(self)

        async def queue_and_run(request: Request, tenant: str) -> Response:
            admission: Admission = request.app.state.admission
            operation = getattr(self.endpoint, "operation", None)
            header, lane = idempotency.header_of(request), lane_of(operation, request)
            async with admission.count_for_tenant(tenant, lane):
                request = await self.with_body(request)
                try:
                    if header is not None:
                        store, body_hash = request.state.store, await self.hash_of_body(request)
                        key = idempotency.key_for(request, caller_of(store).credential, header, body_hash)
                        request.state.idempotency_key = key
                        request.state.store = with_caller(store, idempotency_key=key)
                    async with admission.wait_for_slot(tenant, lane):
                        with ending_with_client(operation, request):
                            return await handle(request)
                finally:
                    await request.close()

        async def authenticate_and_run(request: Request, labels: dict[str, str]) -> Response:
            store = await run_in_threadpool(authenticate, request, for_mcp=self.is_mcp)
            try:
                request.state.store = store = with_caller(
                    store, interface="http", labels=_validate_labels(labels)
                )
                _check_query(request, takes_many)
                self.check_headers(request)
                return await queue_and_run(request, store.tenant)
            except (Overloaded, TenantOverloaded):
                # These are not logged, since that would add to the load.
                raise
            except Exception as error:  # noqa: BLE001 - it is logged, and raised again
                refusal = self.translate_error(error)
                await run_in_threadpool(caller_of(store).log_refusal, self.name, refusal)
                raise refusal from None

        async def handle_request(request: Request) -> Response:
            with traces.request(self.name, request.headers) as trace_id:
                labels = {"request_id": str(uuid.uuid4()), "trace_id": trace_id or ""}
                labels |= {
                    name: value
                    for name, header in _LABEL_HEADERS.items()
                    if (value := request.headers.get(header))
                }
                try:
                    with request.app.state.admission.count_request():
                        response = await authenticate_and_run(request, labels)
                except ClientDisconnect:
                    response = Response(status_code=400)
                except Exception as error:  # noqa: BLE001 - each becomes a problem, and a fault is logged
                    response = self.response_to(error)
            if len(labels["request_id"]) <= limits.ID_CHARACTERS:
                response.headers["X-Request-ID"] = labels["request_id"]
            if idempotency.is_repeat(request):
                response.headers[idempotency.REPLAYED] = "true"
            request.app.state.metrics.count_response(response.status_code)
            return response

        return handle_request


def serves(operation: Operation[Any]) -> Callable[[F], F]:
    """Name the operation behind a route, whose lane then applies to it."""

    def mark(endpoint: F) -> F:
        vars(endpoint)["operation"] = operation
        return endpoint

    return mark


def guarded_router(tag: str, route_class: type[GuardedRoute] = GuardedRoute) -> APIRouter:
    refusal = {
        "description": "A problem",
        "content": {problems.MEDIA_TYPE: {"schema": problems.Problem.model_json_schema()}},
    }
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=route_class,
        # Only for the OpenAPI document.
        dependencies=[Security(HTTPBearer(auto_error=False))],
        responses={"4XX": refusal, "503": refusal},
    )


async def _store(request: Request) -> Reticent:
    store: Reticent = request.state.store
    return store


Store = Annotated[Reticent, Depends(_store)]


def authenticate(request: Request, *, for_mcp: bool = False) -> Reticent:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated(
            "Send the header Authorization: Bearer KEY. Make a key with: reticent keys create NAME"
        )
    store: Reticent = request.app.state.store
    admission: Admission = request.app.state.admission
    return admission.limit_connections(with_bearer(store, secret.strip(), for_mcp=for_mcp))


def _validate_labels(labels: dict[str, str]) -> dict[str, str]:
    """The server reads headers as Latin-1, and clients mostly send UTF-8."""
    given = {
        name: value.encode("latin-1").decode(errors="replace") for name, value in labels.items() if value
    }
    return {
        name: validate(Label, value, f"The header {_LABEL_HEADERS[name]}") for name, value in given.items()
    }


def _query_names(route: APIRoute) -> dict[str, bool]:
    """Return each name that the route's query string may hold, and whether it may come more than once."""
    shapes = [parameter.field_info.annotation for parameter in route.dependant.query_params]
    return {
        name: any(get_origin(kind) is list for kind in (field.annotation, *get_args(field.annotation)))
        for shape in shapes
        if isinstance(shape, type) and issubclass(shape, Input)
        for name, field in shape.model_fields.items()
    }


def _check_query(request: Request, takes_many: dict[str, bool]) -> None:
    """Refuse unknown and repeated fields. Ignoring a misspelt scope field could change the audience."""
    for name in request.query_params:
        if name not in takes_many:
            raise InvalidInput(f"The query string {unknown_name('field', name, takes_many)}")
        if not takes_many[name] and len(request.query_params.getlist(name)) > 1:
            raise InvalidInput(f"The query string has {name} more than once. Give it once.")


def limit_body(request: Request, most: int) -> Request:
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
