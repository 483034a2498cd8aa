"""Routes for debugging."""

from reticent.http.guard import guarded_router

router = guarded_router("debug")
