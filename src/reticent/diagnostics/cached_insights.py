"""TRANSITIONAL: delete it once the dashboard invokes `debug_insights`."""

from reticent.core.client import invoke
from reticent.diagnostics.operations import debug_insights


def seen_by(store, days, agent=None, *, refresh=False):
    return invoke(store, debug_insights, days=days, agent=agent, refresh=refresh)
