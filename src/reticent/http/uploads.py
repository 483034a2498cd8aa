"""Routes for documents and imports. They read uploads only, and never a path or a URL that a request names."""

import hashlib
import json
from pathlib import PurePath
from typing import IO, Any, cast

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from reticent.core import limits
from reticent.core.client import invoke
from reticent.core.operations import Operation
from reticent.core.validation import parse_json
from reticent.documents.models import LOCAL_FIELDS
from reticent.documents.operations import ingest
from reticent.errors import InvalidInput
from reticent.http.guard import GuardedRoute, Store, guarded_router, limit_body, serves
from reticent.http.request_fields import ScopedRequest, parse_query_list
from reticent.http.routes import base_type, input_model
from reticent.imports.operations import import_file


class UploadRoute(GuardedRoute):
    async def with_body(self, request: Request) -> Request:
        """Leave the body unread, so that the form's parser can spool it to disk."""
        return limit_body(request, limits.UPLOAD_BYTES)

    async def hash_of_body(self, request: Request) -> bytes:
        """Hash the form's parts, because a client picks a new random boundary between them each time."""
        parts = []
        _check_is_form(request)
        for name, value in (await request.form(max_files=1)).multi_items():
            if isinstance(value, UploadFile):
                content = await run_in_threadpool(hashlib.file_digest, cast(Any, value.file), "sha256")
                await value.seek(0)
                parts.append([name, value.filename or "", content.hexdigest()])
            else:
                parts.append([name, value])
        return hashlib.sha256(json.dumps(sorted(parts, key=lambda part: part[0])).encode()).digest()


class _NamedFile:
    def __init__(self, upload: UploadFile) -> None:
        # Read as a path, an empty name or a dot would name the server's own folder.
        name = PurePath(upload.filename or "").name
        self.name = None if name in ("", "..") else name
        self._file = upload.file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def as_file(upload: UploadFile) -> IO[bytes]:
    """Return the spooled file, under the name that it had for the client."""
    return cast(IO[bytes], _NamedFile(upload))


def _add_upload_route(path: str, operation: Operation[Any], status: int, description: str) -> None:
    model = cast(type[ScopedRequest], input_model(operation, without=LOCAL_FIELDS))

    async def endpoint(request: Request, store: Store) -> Any:
        _check_is_form(request)
        async with request.form(max_files=1) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise InvalidInput("The field file must be an upload. The server reads no path and no URL.")
            fields = model.of({name: _form_value(form, name, model) for name in form.keys() - {"file"}})
            return await run_in_threadpool(
                invoke, fields.scope(store), operation, path=as_file(file), **fields.arguments()
            )

    # A nested type, such as Audience, is among the components already, since the JSON routes take it too.
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
    schema.pop("$defs", None)
    schema["required"] = ["file"]
    schema["properties"]["file"] = {"type": "string", "format": "binary"}
    router.add_api_route(
        path,
        serves(operation)(endpoint),
        methods=["POST"],
        name=operation.name,
        description=description,
        status_code=status,
        response_model=operation.result_type,
        openapi_extra={
            "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
        },
    )


def _form_value(form: FormData, name: str, model: type[ScopedRequest]) -> object:
    """A form has only text: a list repeats its name, and an object or a flag is JSON."""
    values = [str(value) for value in form.getlist(name)]
    is_request_field = name in model.model_fields and name not in ScopedRequest.model_fields
    kind = base_type(model.model_fields[name].annotation) if is_request_field else str
    if kind is list:
        return parse_query_list(values)
    if len(values) > 1:
        raise InvalidInput(f"The form has {name} more than once. Give it once.")
    return parse_json(values[0], name) if kind in (dict, bool) else values[0]


def _check_is_form(request: Request) -> None:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidInput(
            "Upload the file as multipart/form-data, in the field file: curl -F file=@manual.pdf"
        )


router = guarded_router("documents", UploadRoute)
_add_upload_route(
    "/documents",
    ingest,
    201,
    "Store the uploaded `file` as a document, under its own name or under `name`. "
    "A colleague's team document of that name, or your own for another audience, is a conflict without `replace`.",
)
_add_upload_route(
    "/imports",
    import_file,
    200,
    "Store what is new in the uploaded `file`. `audience`, `users` and `columns` are JSON.",
)
