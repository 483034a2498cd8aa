"""A scope over HTTP."""
