"""The dashboard: server-rendered pages, which call the same operations as the other interfaces."""

from pathlib import Path

from reticent.core.extras import needs_extra

with needs_extra("server", "The dashboard"):
    from fastapi import FastAPI
    from starlette.staticfiles import StaticFiles

from reticent.dashboard import refusals, signing_in
from reticent.dashboard.pages import (
    apps,
    audit,
    changes,
    erasures,
    insights,
    memories,
    mine,
    people,
    review,
    room,
    view_as,
)


def install(app: FastAPI) -> None:
    app.mount("/ui/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for status in (404, 405):
        app.add_exception_handler(status, refusals.unknown_address)
    app.include_router(signing_in.public_router)
    app.include_router(apps.consent_router)
    for module in (
        signing_in,
        view_as,
        insights,
        memories,
        room,
        changes,
        review,
        erasures,
        people,
        audit,
        mine,
        apps,
    ):
        app.include_router(module.router)
