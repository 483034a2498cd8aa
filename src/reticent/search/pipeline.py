"""TRANSITIONAL: use `Searcher.recall(call, search)`, and `filters_of` from search.policies."""

from types import SimpleNamespace
from typing import Any

from reticent.search.hits import Hits
from reticent.search.policies import filters_of

__all__ = ["filters_of", "recall"]


def call_for(means: Any, principal: Any) -> Any:
    database = means.owner().database
    return SimpleNamespace(
        principal=principal, database=database, tenant=principal.tenant, credential=principal.credential
    )


def recall(means: Any, principal: Any, search: Any) -> Hits:
    return means.searcher.recall(call_for(means, principal), search)  # type: ignore[no-any-return]
