"""Sends operations to a server, by the routes that they declare."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast
from urllib.parse import quote

from reticent.answers.operations import ask
from reticent.changes.operations import follow
from reticent.core import limits
from reticent.core.http_forms import Batch, has_query_string, path_fields, response_body
from reticent.core.operations import Operation
from reticent.core.validation import Input, without_nulls
from reticent.documents.operations import ingest
from reticent.errors import InvalidInput, LimitExceeded
from reticent.imports.operations import import_file
from reticent.remote import streams, uploads
from reticent.remote.http_client import HttpClient, decode

R = TypeVar("R")

# Uploads and streams, whose routes are written by hand.
_SENDERS: dict[Operation[Any], Callable[[HttpClient, dict[str, Any], Any], object]] = {
    ingest: uploads.ingest,
    import_file: uploads.import_file,
    follow: streams.follow,
    ask: streams.ask,
}


@dataclass(frozen=True)
class RemoteTransport:
    http: HttpClient
    scope_fields: dict[str, Any]

    def send(self, operation: Operation[R], arguments: Mapping[str, Any]) -> R:
        # Validating here gives the library's own messages, and leaves only values that JSON can hold.
        request = operation.parse(arguments)
        if operation in _SENDERS:
            return cast(R, _SENDERS[operation](self.http, self.scope_fields, request))
        if operation.route is None:
            raise InvalidInput(f"{operation.name} is not available over HTTP. Use reticent.Reticent.")
        _check_batches(request)
        fields = request.set_fields()
        route = operation.route.format_map(
            {name: _segment(fields.pop(name)) for name in path_fields(operation.route)}
        )
        fields = (without_nulls(fields) if has_query_string(route) else fields) | self.scope_fields
        answer = self.http.send(route, fields, is_write=operation.is_write)
        body = response_body(operation)
        return cast(R, body.decode(decode(body.schema, answer), request))

    def __str__(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.scope_fields.items())


def _segment(id: object) -> str:
    # Bare dots would be read as steps along the path.
    return quote(str(id), safe="").replace(".", "%2E")


def _check_batches(request: Input) -> None:
    """A batch is never split, since it must be stored whole or not at all."""
    for name, field in type(request).model_fields.items():
        if Batch in field.metadata and len(getattr(request, name) or ()) > limits.HTTP_BATCH_ITEMS:
            raise LimitExceeded(
                f"{name} has more than {limits.HTTP_BATCH_ITEMS:,} items, the limit over HTTP. Send fewer."
            )
