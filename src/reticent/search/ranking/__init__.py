"""Orders what the database finds, and scores it. docs/reference/recall.md describes the signals."""

from reticent.search.ranking.order import Ranked, prepare, rank
from reticent.search.ranking.query import Query, read_query
from reticent.search.ranking.signals import Signals

__all__ = ["Query", "Ranked", "Signals", "prepare", "rank", "read_query"]
