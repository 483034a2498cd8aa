"""The ASGI application."""

import warnings
from importlib import metadata

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse

from reticent import dashboard, hosting
from reticent.core.operations import OPERATIONS
from reticent.http import (
    answers,
    changes,
    crew,
    downloads,
    idempotency,
    mcp,
    problems,
    proxy,
    routes,
    uploads,
    webhooks,
)
from reticent.http.admission import Admission
from reticent.http.forwarding import BelieveProxies
from reticent.http.shapes import KeepSlashesInIds
from reticent.store import Reticent
from reticent.telemetry import metrics

health = APIRouter(tags=["health"])


@health.get("/healthz")
async def alive() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@health.get("/readyz")
def ready(request: Request) -> dict[str, str]:
    """The database answers. Otherwise this is 503."""
    hosting.check_ready(request.app.state.store)
    return {"status": "ok"}


@health.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request) -> Response:
    """This process's counts and times, for Prometheus."""
    return Response(request.app.state.metrics.text(), media_type=metrics.MEDIA_TYPE)


def create_app(store: Reticent) -> FastAPI:
    # FastAPI gives each parameter an alias, and hides this warning only while it declares a route. Our inputs defer
    # their build to the first request.
    warnings.filterwarnings("ignore", "The 'alias' attribute with value", module="pydantic")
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
    app.state.store = hosting.labelled(store, "http", {})
    settings = hosting.settings_of(store)
    app.state.admission = Admission(settings)
    app.state.is_stopping = lambda: False
    app.state.metrics = metrics.Metrics(lambda: hosting.cache_bytes(store))
    hosting.watch(store, app.state.metrics.call_ended)
    app.add_middleware(KeepSlashesInIds)
    if origins := settings.cors_origins:
        everything = {
            "allow_methods": ["*"],
            "allow_headers": ["*"],
            "expose_headers": ["Retry-After", "X-Request-ID", idempotency.REPLAYED],
        }
        app.add_middleware(CORSMiddleware, allow_origins=origins, **everything)  # type: ignore[arg-type]
    app.add_middleware(BelieveProxies, trusted=settings.trusted_proxies)
    problems.install(app)
    for router in (
        uploads.router,
        answers.router,
        proxy.router,
        changes.router,
        downloads.router,
        downloads.public_router,
        crew.router,
        webhooks.router,
        mcp.router,
        health,
        *routes.routers(OPERATIONS.values()),
    ):
        app.include_router(router)
    dashboard.install(app)
    return app
