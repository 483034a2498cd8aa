"""Searching and listing memories and documents, and reading a whole session or document."""

from dataclasses import replace
from typing import Any

from fastapi import Response

from reticent.core import limits
from reticent.core.client import invoke
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import form_options
from reticent.dashboard.pages.memories.score_reasons import explain_score
from reticent.dashboard.visit import PAGE_SIZE
from reticent.documents.browsing import ListedDocument, browse_documents
from reticent.documents.reverting import get_replaced_version
from reticent.errors import Forbidden, InvalidInput
from reticent.memories import browsing
from reticent.search.hits import Hit

router = page_router("memories")

_MORE_FILTERS = ("type", "tag", "agent", "since", "until", "as_of", "pinned")
_THREAD_PAGE_SIZE = 100
_MIN_SCORE = 0.4


@router.get("")
def memories(visit: Visit) -> Response:
    has_more_filters = any(map(visit.param, _MORE_FILTERS))
    try:
        projects = form_options.projects(visit, visit.run(browsing.get_permissions))
        results = _search_or_list(visit)
    except Forbidden as error:
        return visit.render("memories/refused.html", refusal=str(error))
    tags = form_options.tag_choices(visit)
    return visit.render(
        "memories/list.html", projects=projects, tags=tags, has_more_filters=has_more_filters, **results
    )


@router.get("/documents")
def documents(visit: Visit) -> Response:
    page = visit.run(browse_documents, limit=PAGE_SIZE, cursor=visit.param("cursor"))
    items = [
        replace(item, may_forget=False) if _is_shadowed(item, page.items) else item for item in page.items
    ]
    return visit.render("memories/documents.html", documents=items, next=page.next)


@router.get("/session")
@router.get("/document")
def thread(visit: Visit) -> Response:
    scope = visit.scope()
    memory = scope.get(visit.param("id") or "", projects="*")
    if memory.session is None and memory.document is None:
        raise InvalidInput(
            "This memory is in no conversation or document. Open it from the list of memories."
        )
    page = invoke(
        scope, browsing.list_thread, id=memory.id, limit=_THREAD_PAGE_SIZE, cursor=visit.param("cursor")
    )
    may_revert = memory.document is not None and visit.has_right("write")
    replaced = visit.run(get_replaced_version, id=memory.id) if may_revert else None
    return visit.render("memories/thread.html", memory=memory, page=page, replaced=replaced)


def _search_or_list(visit: Visit) -> dict[str, Any]:
    scope = visit.scope(project=visit.param("project"), agent=visit.param("agent"))
    filters: dict[str, Any] = {
        name: visit.start_of(visit.param(name)) for name in ("since", "until", "as_of")
    }
    filters |= {f"{name}s": [value] for name in ("kind", "type", "tag") if (value := visit.param(name))}
    filters["pinned"] = bool(visit.param("pinned")) or None
    filters["projects"] = None if visit.param("project") else "*"
    if not (query := (visit.param("q") or "").strip()):
        page = invoke(
            scope,
            browsing.list_newest,
            upcoming=True,
            limit=PAGE_SIZE,
            cursor=visit.param("cursor"),
            **filters,
        )
        return {
            "memories": page.items,
            "hits": [],
            "next": page.next,
            "degraded": False,
            "is_at_limit": False,
            "has_weaker": False,
        }
    starts = {str(start): start for start in range(0, limits.RESULTS, PAGE_SIZE)}
    if (start := starts.get(visit.param("cursor") or "0")) is None:
        raise InvalidInput("This is no page of the results. Search again.")
    end = start + PAGE_SIZE
    hits = scope.recall(query, limit=min(end + 1, limits.RESULTS), explain=True, **filters)
    # Without vectors, every hit shares a word with the query.
    shows_all = visit.param("weaker") or hits.degraded in ("keywords", "language")
    good = [hit for hit in hits if shows_all or _is_good_match(hit, query)]
    return {
        "memories": [],
        "hits": [(hit, explain_score(hit.explanation)) for hit in good[start:end]],
        "next": end if len(good) > end else None,
        "degraded": hits.degraded,
        "is_at_limit": len(good) == limits.RESULTS,
        "has_weaker": len(good) < len(hits),
    }


def _is_good_match(hit: Hit, query: str) -> bool:
    """A search ranks every memory, however unrelated. One that has all of the query's words is never left out."""
    text = hit.memory.text.casefold()
    return hit.score >= _MIN_SCORE or all(word in text for word in query.casefold().split())


def _is_shadowed(listed: ListedDocument, page: list[ListedDocument]) -> bool:
    """Documents are forgotten by name. A colleague's gets no button if its name would mean another document."""
    others = [other for other in page if other is not listed and _location(other) == _location(listed)]
    return not listed.is_own and any(
        (other.is_own and other.document.visibility not in ("team", "public"))
        or (other.may_forget and listed.document.visibility == "shared")
        for other in others
    )


def _location(listed: ListedDocument) -> tuple[str | None, ...]:
    document = listed.document
    return document.name, document.agent, document.project, document.chat
