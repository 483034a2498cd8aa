"""People and agents: the directory, templates and keys."""

from reticent.dashboard.pages.people import keys, records, templates
from reticent.dashboard.pages.people.tabs import router

__all__ = ["keys", "records", "router", "templates"]
