"""The ASGI application."""

import logging
import warnings
from importlib import metadata

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse

from reticent import dashboard
from reticent.core.operations import OPERATIONS
from reticent.errors import Unavailable
from reticent.http import (
    answers,
    changes,
    crew,
    downloads,
    idempotency,
    mcp,
    oauth,
    openapi,
    problems,
    proxy,
    routes,
    turns,
    uploads,
    webhooks,
)
from reticent.http.admission import Admission
from reticent.http.forwarding import TrustedProxyMiddleware
from reticent.http.request_fields import KeepSlashesInIds
from reticent.store import Reticent, application_of, with_caller
from reticent.telemetry import metrics

health = APIRouter(tags=["health"])


@health.get("/healthz")
async def alive() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@health.get("/readyz")
def ready(request: Request) -> dict[str, str]:
    """The database answers. Otherwise this is 503."""
    try:
        application_of(request.app.state.store).database.rows("ping")
    except Unavailable as error:
        # Anyone may call this route, and the cause names the database's host and role.
        logging.getLogger("reticent").warning("Not ready. %s", error)
        raise Unavailable("The database does not answer. The server's log says why.") from None
    return {"status": "ok"}


@health.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request) -> Response:
    """This server's counts and times, for Prometheus."""
    return Response(request.app.state.metrics.text(), media_type=metrics.MEDIA_TYPE)


def create_app(store: Reticent) -> FastAPI:
    # FastAPI gives each parameter an alias, and hides this warning only while it declares a route. Our inputs defer
    # their build to the first request.
    warnings.filterwarnings("ignore", "The 'alias' attribute with value", module="pydantic")
    app = openapi.DescribedApp(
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
    app.state.store = with_caller(store, interface="http", labels={})
    settings = application_of(store).settings
    app.state.admission = Admission(settings)
    app.state.is_stopping = lambda: False
    app.state.metrics = metrics.Metrics(lambda: application_of(store).vector_cache.size)
    application_of(store).environment.on_end.append(lambda call: app.state.metrics.call_ended(call.record))
    app.add_middleware(KeepSlashesInIds)
    if origins := settings.cors_origins:
        everything = {
            "allow_methods": ["*"],
            "allow_headers": ["*"],
            "expose_headers": ["Retry-After", "WWW-Authenticate", "X-Request-ID", idempotency.REPLAYED],
        }
        app.add_middleware(CORSMiddleware, allow_origins=origins, **everything)  # type: ignore[arg-type]
    app.add_middleware(TrustedProxyMiddleware, trusted=settings.trusted_proxies)
    problems.install(app)
    for router in (
        uploads.router,
        answers.router,
        proxy.router,
        turns.router,
        changes.router,
        downloads.router,
        downloads.public_router,
        crew.router,
        webhooks.router,
        mcp.router,
        oauth.router,
        health,
        *routes.routers(OPERATIONS.values()),
    ):
        app.include_router(router)
    dashboard.install(app)
    return app
