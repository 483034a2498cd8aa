"""Orders what the database finds, and scores it. docs/ranking.md describes the signals."""

from reticent.recall.ranking.order import Ranked, prepare, rank
from reticent.recall.ranking.query import Query, read_query
from reticent.recall.ranking.signals import Signals

__all__ = ["Query", "Ranked", "Signals", "prepare", "rank", "read_query"]
