"""Routes for documents and imports. They read uploads only, and never a path or a URL that a request names."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Any, TypeVar, cast

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from reticent.core import limits
from reticent.core.fields import Id
from reticent.core.validation import parsed_json
from reticent.documents import operations as document_ops
from reticent.documents.models import FileOptions, IngestReport
from reticent.errors import InvalidInput
from reticent.http.guard import GuardedRoute, Store, guarded_router, limited, serves
from reticent.http.shapes import Scoped, listed
from reticent.http.uploads import as_file
from reticent.imports import operations as import_ops
from reticent.imports.models import ImportOptions, ImportReport


class UploadRoute(GuardedRoute):
    async def with_body(self, request: Request) -> Request:
        """It is left unread, so that the form's parser can spool it to disk."""
        return limited(request, limits.UPLOAD_BYTES)

    async def hash_of_body(self, request: Request) -> bytes:
        """Of the form's parts, since a client draws a new boundary between them each time."""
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


uploads = guarded_router("documents", UploadRoute)


class DocumentForm(Scoped, FileOptions):
    pass


class ImportForm(Scoped, ImportOptions):
    name: Id | None = None


Form = TypeVar("Form", DocumentForm, ImportForm)
_AS_JSON = ("metadata", "users", "columns", "dry_run", "replace")


def _described(form: type[Form]) -> dict[str, Any]:
    schema = form.model_json_schema()
    schema["properties"]["file"] = {"type": "string", "format": "binary"}
    content = {"multipart/form-data": {"schema": {**schema, "required": ["file"]}}}
    return {"requestBody": {"required": True, "content": content}}


@uploads.post("/documents", status_code=201, openapi_extra=_described(DocumentForm))
@serves(document_ops.ingest)
async def ingest(request: Request, store: Store) -> IngestReport:
    """Store the uploaded `file` as a document, under its own name or under `name`.

    A colleague's shared document of that name is a conflict, unless `replace` is true.
    """
    async with _uploaded(request, DocumentForm) as (file, form):
        return await run_in_threadpool(form.scope(store).ingest, file, **form.arguments())


@uploads.post("/imports", openapi_extra=_described(ImportForm))
@serves(import_ops.import_file)
async def import_file(request: Request, store: Store) -> ImportReport:
    """Store what is new in the uploaded `file`. `users` and `columns` are JSON."""
    async with _uploaded(request, ImportForm) as (file, form):
        return await run_in_threadpool(form.scope(store).import_file, file, **form.arguments())


def _check_is_form(request: Request) -> None:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidInput(
            "Upload the file as multipart/form-data, in the field file: curl -F file=@manual.pdf"
        )


@asynccontextmanager
async def _uploaded(request: Request, shape: type[Form]) -> AsyncIterator[tuple[IO[bytes], Form]]:
    _check_is_form(request)
    async with request.form(max_files=1) as form:
        if not isinstance(file := form.get("file"), UploadFile):
            raise InvalidInput("The field file must be an upload. The server reads no path and no URL.")
        fields: dict[str, Any] = {}
        for name in form.keys() - {"file"}:
            values = [str(value) for value in form.getlist(name)]
            if len(values) > 1 and name != "tags":
                raise InvalidInput(f"The form has {name} more than once. Give it once.")
            fields[name] = (
                listed(values)
                if name == "tags"
                else parsed_json(values[0], name)
                if name in _AS_JSON
                else values[0]
            )
        yield as_file(file), shape.of(fields)
