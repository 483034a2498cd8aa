"""The ASGI application."""

from importlib import metadata

from fastapi import APIRouter, FastAPI, Request

from reticent.client import operating
from reticent.client.store import Reticent
from reticent.http import directory, memories, problems
from reticent.http.shapes import KeepSlashesInIds

health = APIRouter(tags=["health"])


@health.get("/healthz")
async def alive() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@health.get("/readyz")
def ready(request: Request) -> dict[str, str]:
    """The database answers. Otherwise this is 503."""
    operating.check_ready(request.app.state.store)
    return {"status": "ok"}


def create_app(store: Reticent) -> FastAPI:
    app = FastAPI(
        title="Reticent",
        summary="Long-term memory that says only what everyone in the room may hear.",
        version=metadata.version("reticent"),
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        redirect_slashes=False,
        redoc_url=None,
        # The framework's own spans would carry query strings, which name users.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.store = store
    app.add_middleware(KeepSlashesInIds)
    problems.install(app)
    for router in (memories.router, directory.router, health):
        app.include_router(router)
    return app
