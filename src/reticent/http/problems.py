"""Errors, as RFC 9457 problems."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from reticent.core.idempotency import KeyReused
from reticent.core.validation import input_error
from reticent.errors import (
    Conflict,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    NotFound,
    ReticentError,
    Unauthenticated,
    Unavailable,
    public_name,
)

log = logging.getLogger("reticent")

MEDIA_TYPE = "application/problem+json"


class BodyTooLarge(LimitExceeded):
    """The request's body is past its limit."""


_STATUSES: dict[type[ReticentError], int] = {
    Unauthenticated: 401,
    BodyTooLarge: 413,
    KeyReused: 422,
    InvalidInput: 400,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    LimitExceeded: 422,
    Unavailable: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the fix.")
    error: str = Field(description="The error that the library raises for this, such as NotFound.")


class ErrorResponse(NamedTuple):
    status: int
    kind: str
    detail: str
    headers: Mapping[str, str] | None = None


def install(app: FastAPI) -> None:
    for kind in (ReticentError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _handle)


def response_to(error: Exception) -> Response:
    status, kind, detail, headers = describe(error)
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, error=kind)
    return JSONResponse(problem.model_dump(), status, headers, MEDIA_TYPE)


def describe(error: Exception) -> ErrorResponse:
    if isinstance(error, HTTPException):
        return _from_framework(error)
    if isinstance(error, LimitExceeded) and error.retry_after is not None:
        return ErrorResponse(429, "LimitExceeded", str(error), {"Retry-After": str(error.retry_after)})
    if status := next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None):
        return ErrorResponse(status, public_name(error), str(error), _HEADERS.get(status))
    log.error("A request failed.", exc_info=error)
    return ErrorResponse(500, "ReticentError", "Reticent failed, and its log says where. Please report this.")


def translate_error(error: Exception) -> Exception:
    if isinstance(error, HTTPException) and error.status_code == 400:
        return InvalidInput(f"{error.detail}. Send UTF-8 JSON that is not nested too deeply.")
    return _from_validation(error) if isinstance(error, RequestValidationError) else error


async def _handle(request: Request, error: Exception) -> Response:
    return response_to(translate_error(error))


def _from_framework(error: HTTPException) -> ErrorResponse:
    if error.status_code == 404:
        return ErrorResponse(404, "NotFound", "There is no such route. /docs lists them.")
    if error.status_code == 405:
        return ErrorResponse(
            405, "InvalidInput", "This route takes another method. /docs lists them.", error.headers
        )
    return ErrorResponse(error.status_code, "InvalidInput", f"{error.detail}.", error.headers)


def _from_validation(error: RequestValidationError) -> ReticentError:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return InvalidInput(
            f"The body is not valid JSON: {first['ctx']['error']}, at character {first['loc'][-1]}."
        )
    if isinstance(first.get("input"), bytes):
        return InvalidInput("The body must be JSON, sent with the header Content-Type: application/json.")
    where, *path = first["loc"]
    return input_error([{**first, "loc": path}], "" if path else f"The {where}")
