"""The four routes that n8n workflows call from HTTP Request nodes. Their paths and names are fixed."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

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
from reticent.crew.operations import Crew
from reticent.errors import InvalidInput
from reticent.http.guard import GuardedRoute, Store

_EMPTY_RESULTS: dict[str, dict[str, Any]] = {
    "crew_write": {"stored": False},
    "crew_read": {"memoriesCount": 0, "memories": []},
    "crew_search": {"resultsCount": 0, "results": []},
    "crew_clear_expired": {"deletedCount": 0},
}


class CrewRoute(GuardedRoute):
    """A failure carries the route's empty result, so that a workflow can go on."""

    def refusal_for(self, error: Exception) -> Exception:
        refusal = super().refusal_for(error)
        # Input past a limit is a 400 here, as all bad input is.
        return InvalidInput(str(refusal)) if isinstance(error, RequestValidationError) else refusal

    def response_to(self, error: Exception) -> Response:
        problem = super().response_to(error)
        sentence = json.loads(bytes(problem.body))["detail"]
        body = CrewFailure(error=sentence, message=sentence).model_dump() | _EMPTY_RESULTS[self.name]
        if isinstance(error, TimedOut):
            return JSONResponse(body, 408)
        headers = {name: value for name, value in problem.headers.items() if not name.startswith("content-")}
        return JSONResponse(body, problem.status_code, headers)


_FAILURE = {"description": "A failure, beside the route's empty result", "model": CrewFailure}

router = APIRouter(
    prefix="/memories",
    tags=["crew"],
    route_class=CrewRoute,
    # Only for the OpenAPI document.
    dependencies=[Security(HTTPBearer(auto_error=False))],
    responses={"4XX": _FAILURE, "503": _FAILURE},
)


@router.post("/write", status_code=201)
def crew_write(store: Store, body: CrewWrite) -> CrewWritten:
    """Store a note for an agent. A repeat answers with the first one's id."""
    return Crew(store, body.crewId, body.projectId).write(body)


@router.post("/read")
def crew_read(store: Store, body: CrewRead) -> CrewRecalled:
    """Recall an agent's memories for a prompt, and count them as used."""
    return Crew(store, body.crewId, body.projectId).read(body)


@router.post("/search")
def crew_search(store: Store, body: CrewSearch) -> CrewFound:
    """Find an agent's memories by plain cosine."""
    return Crew(store, body.crewId, body.projectId).search(body)


@router.delete("/expired")
def crew_clear_expired(
    store: Store, query: Annotated[CrewClear, Query()], body: CrewClear | None = None
) -> CrewCleared:
    """Forget an agent's expired memories, and with `maxAgeDays` its older shared notes."""
    wanted = query.joined(body or CrewClear())
    return Crew(store, wanted.crewId).clear(wanted)
