"""Searching and listing memories and documents, and reading a session or a document through."""

from dataclasses import replace
from typing import Any

from fastapi import Response

from reticent.core import limits
from reticent.dashboard import browsing
from reticent.dashboard.browsing_models import ListedDocument
from reticent.dashboard.guard import Visit, page_router
from reticent.dashboard.pages.memories import places
from reticent.dashboard.pages.memories.wording import reasons
from reticent.errors import Forbidden, InvalidInput

router = page_router("memories")

_MORE_FILTERS = ("type", "tag", "agent", "since", "until", "as_of")


@router.get("")
def memories(visit: Visit) -> Response:
    has_more_filters = any(map(visit.asked, _MORE_FILTERS))
    try:
        projects = places.projects(visit, browsing.standing(visit.scope()))
        found = _found(visit)
    except Forbidden as error:
        return visit.page("memories/refused.html", refusal=str(error))
    return visit.page("memories/list.html", projects=projects, has_more_filters=has_more_filters, **found)


@router.get("/documents")
def documents(visit: Visit) -> Response:
    page = browsing.documents(visit.scope(), visit.asked("cursor"))
    # Forgetting by name means the viewer's own unshared document, where a namesake has the same place.
    own = {_place(one) for one in page.items if one.is_own and one.document.visibility in ("private", "chat")}
    items = [
        replace(one, may_forget=False) if _place(one) in own and not one.is_own else one for one in page.items
    ]
    return visit.page("memories/documents.html", documents=items, next=page.next)


@router.get("/session")
@router.get("/document")
def thread(visit: Visit) -> Response:
    scope = visit.scope()
    memory = scope.get(visit.asked("id") or "", projects="*")
    if memory.session is None and memory.document is None:
        raise InvalidInput(
            "This memory is in no conversation or document. Open it from the list of memories."
        )
    page = browsing.thread(scope, memory.id, visit.asked("cursor"))
    return visit.page("memories/thread.html", memory=memory, page=page)


def _found(visit: Visit) -> dict[str, Any]:
    scope = visit.scope(project=visit.asked("project"), agent=visit.asked("agent"))
    filters: dict[str, Any] = {name: visit.asked(name) for name in ("since", "until", "as_of")}
    filters |= {f"{name}s": [value] for name in ("kind", "type", "tag") if (value := visit.asked(name))}
    filters["projects"] = None if visit.asked("project") else "*"
    if not (query := (visit.asked("q") or "").strip()):
        page = browsing.newest(scope, visit.asked("cursor"), **filters)
        return {
            "memories": page.items,
            "hits": [],
            "next": page.next,
            "degraded": False,
            "is_at_limit": False,
        }
    starts = {str(start): start for start in range(0, limits.RESULTS, browsing.PAGE)}
    if (start := starts.get(visit.asked("cursor") or "0")) is None:
        raise InvalidInput("This is no page of the results. Search again.")
    end = start + browsing.PAGE
    hits = scope.recall(query, limit=min(end + 1, limits.RESULTS), explain=True, **filters)
    return {
        "memories": [],
        "hits": [(hit, reasons(hit.explanation)) for hit in hits[start:end]],
        "next": end if len(hits) > end else None,
        "degraded": hits.degraded,
        "is_at_limit": len(hits) == limits.RESULTS,
    }


def _place(listed: ListedDocument) -> tuple[str | None, ...]:
    document = listed.document
    return document.name, document.agent, document.project, document.chat
