"""The four routes that n8n workflows call from HTTP Request nodes. Their paths and names are fixed."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from reticent.core.client import invoke
from reticent.crew import operations
from reticent.crew.models import (
    CrewClear,
    CrewCleared,
    CrewFailure,
    CrewFound,
    CrewRead,
    CrewRecalled,
    CrewSearch,
    CrewWrite,
    CrewWritten,
    TimedOut,
)
from reticent.errors import InvalidInput
from reticent.http.guard import GuardedRoute, Store, serves

_EMPTY_RESULTS: dict[str, dict[str, Any]] = {
    "crew_write": {"stored": False},
    "crew_read": {"memoriesCount": 0, "memories": []},
    "crew_search": {"resultsCount": 0, "results": []},
    "crew_clear_expired": {"deletedCount": 0},
}


class CrewRoute(GuardedRoute):
    """A failure carries the route's empty result, so that a workflow can continue."""

    def translate_error(self, error: Exception) -> Exception:
        refusal = super().translate_error(error)
        # Input past a limit is a 400 here, as all bad input is.
        return InvalidInput(str(refusal)) if isinstance(error, RequestValidationError) else refusal

    def response_to(self, error: Exception) -> Response:
        problem = super().response_to(error)
        detail = json.loads(bytes(problem.body))["detail"]
        body = CrewFailure(error=detail, message=detail).model_dump() | _EMPTY_RESULTS[self.name]
        if isinstance(error, TimedOut):
            return JSONResponse(body, 408)
        headers = {name: value for name, value in problem.headers.items() if not name.startswith("content-")}
        return JSONResponse(body, problem.status_code, headers)


_FAILURE = {"description": "A failure, with the route's empty result", "model": CrewFailure}

router = APIRouter(
    prefix="/memories",
    tags=["crew"],
    route_class=CrewRoute,
    # Only for the OpenAPI document.
    dependencies=[Security(HTTPBearer(auto_error=False))],
    responses={"4XX": _FAILURE, "503": _FAILURE},
)


@router.post("/write", status_code=201)
@serves(operations.crew_write)
def crew_write(store: Store, body: CrewWrite) -> CrewWritten:
    """Store a note for an agent. A repeat answers with the first one's id."""
    scope = store.scope(agent=body.crewId, project=body.projectId)
    return CrewWritten.of(invoke(scope, operations.crew_write, **body.set_fields()))


@router.post("/read")
@serves(operations.crew_read)
def crew_read(store: Store, body: CrewRead) -> CrewRecalled:
    """Recall an agent's memories for a prompt, and count them as used."""
    scope = store.scope(agent=body.crewId, project=body.projectId)
    return CrewRecalled.of(invoke(scope, operations.crew_read, **body.set_fields()))


@router.post("/search")
@serves(operations.crew_search)
def crew_search(store: Store, body: CrewSearch) -> CrewFound:
    """Find an agent's memories by plain cosine."""
    scope = store.scope(agent=body.crewId, project=body.projectId)
    return CrewFound.of(invoke(scope, operations.crew_search, **body.set_fields()))


@router.delete("/expired")
@serves(operations.clear_expired)
def crew_clear_expired(
    store: Store, query: Annotated[CrewClear, Query()], body: CrewClear | None = None
) -> CrewCleared:
    """Forget an agent's expired memories, and with `maxAgeDays` its older team and public notes."""
    request = query.merged_with(body or CrewClear())
    scope = store.scope(agent=request.crewId)
    return invoke(
        scope, operations.clear_expired, max_age_days=request.maxAgeDays, dry_run=bool(request.dryRun)
    )
