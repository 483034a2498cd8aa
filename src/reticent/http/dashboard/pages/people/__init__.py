"""People and agents: the directory, templates and keys."""

from reticent.http.dashboard.pages.people import keys, records, templates
from reticent.http.dashboard.pages.people.tabs import router

__all__ = ["keys", "records", "router", "templates"]
