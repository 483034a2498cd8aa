"""The dashboard: pages that are rendered on the server, for one more caller of the client."""

from pathlib import Path

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles

from reticent.dashboard import signing_in
from reticent.dashboard.pages import audit, changes, insights, memories, mine, people, review, room


def install(app: FastAPI) -> None:
    app.mount("/ui/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(signing_in.door)
    for module in (signing_in, insights, memories, room, changes, review, people, audit, mine):
        app.include_router(module.router)
