"""Orders what the database finds, and scores it. docs/ranking.md describes the signals."""

from reticent.recall.ranking.order import Ranked, rank
from reticent.recall.ranking.query import Query, read_query

__all__ = ["Query", "Ranked", "rank", "read_query"]
