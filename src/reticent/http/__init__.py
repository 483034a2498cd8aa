"""The HTTP interface. It mirrors the library under /v1, and needs the extra `server`."""

from reticent.core.extras import needs_extra

with needs_extra("server", "The HTTP server"):
    import fastapi  # noqa: F401
    import uvicorn  # noqa: F401
