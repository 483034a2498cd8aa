"""Listing and changing users, tags, projects, chats and agents."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastapi import Response

from reticent.access.models import RETENTION
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.kinds import KINDS, Field, Kind
from reticent.dashboard.pages.people.tabs import router
from reticent.errors import Conflict, InvalidInput


@router.get("")
def first_tab(visit: Visit) -> Response:
    return _shown(visit, KINDS[tabs.names(visit)[0]])


def _tab(kind: Kind) -> Callable[[Visit], Response]:
    def tab(visit: Visit) -> Response:
        if kind.name not in tabs.names(visit):
            visit.credential.require_whole_tenant()
        return _shown(visit, kind)

    return tab


for _kind in KINDS.values():
    router.add_api_route(f"/{_kind.name}", _tab(_kind), name=_kind.name)


@router.post("/create")
def create(visit: Visit) -> Response:
    """One that exists is left as it is, and opened."""
    kind, records = _named(visit)
    id = visit.needed("id").strip()
    return _done(visit, kind, (records.restrict(id) if kind.name == "tags" else records.put(id)).id)


@router.post("/save")
def save(visit: Visit) -> Response:
    """Only what was edited is put, so the rest keeps whatever others have made of it since."""
    kind, records = _named(visit)
    id = records.get(visit.needed("id")).id
    edited = [
        field
        for field in kind.fields
        if f"was_{field.name}" in visit.form and visit.sent(field.name) != visit.sent(f"was_{field.name}")
    ]
    changes = {field.name: field.read(visit.sent(field.name)) for field in edited}
    if has_retention := not changes.keys().isdisjoint(RETENTION):
        changes["confirm"] = visit.sent("confirm") == "yes"
    try:
        records.put(id, **changes)
    except Conflict as error:
        # The rest of the message is advice for programs.
        count, found, _ = str(error).partition(", so nothing was changed")
        if not (has_retention and found):
            raise
        names = [prefix + field.name for field in edited for prefix in ("", "was_")]
        again = {name: visit.sent(name) for name in ("kind", "id", *names)} | {"confirm": "yes"}
        back = visit.url(tabs.path(visit, kind.name), id=id)
        return tabs.page(visit, "retention", count=count, fields=again, back=back)
    return _done(visit, kind, id)


@router.post("/add")
def add(visit: Visit) -> Response:
    return _change_list(visit, visit.needed("item").strip(), is_adding=True)


@router.post("/remove")
def remove(visit: Visit) -> Response:
    return _change_list(visit, visit.needed("item"), is_adding=False)


@router.post("/unrestrict")
def unrestrict(visit: Visit) -> Response:
    tags = visit.store.tags
    return _done(visit, KINDS["tags"], tags.unrestrict(tags.get(visit.needed("id")).id).id)


def _shown(visit: Visit, kind: Kind) -> Response:
    records, bound = getattr(visit.store, kind.name), visit.credential.bound
    values = {"kind": kind, "path": tabs.path(visit, kind.name)}
    if (id := visit.asked("id")) is None:
        page = tabs.searched(visit, records.list(), lambda one: [one.id, *_words(kind, one)])
        return tabs.page(
            visit, "records", page=page, may_create=kind.noun not in bound.keys() - {"user"}, **values
        )
    one = records.get(id)
    lists = {
        spec.name: tabs.paged(visit, getattr(one, spec.name)) if len(kind.lists) == 1 else None
        for spec in kind.lists
    }
    tags = [tag.id for tag in visit.store.tags if tag.restricted] if kind.name == "users" else []
    return tabs.page(
        visit,
        "record",
        one=one,
        fields=_fields(visit, kind),
        pages=lists,
        tags=tags,
        may_change=kind.name != "agents" or bound.get("agent", one.id) == one.id,
        **values,
    )


def _fields(visit: Visit, kind: Kind) -> list[Field]:
    if kind.name != "chats":
        return list(kind.fields)
    project, *rest = kind.fields
    if "project" in visit.credential.bound:
        return rest
    return [replace(project, options=tuple(one.id for one in visit.store.projects)), *rest]


def _words(kind: Kind, record: object) -> list[str]:
    values = (getattr(record, name) for name in kind.columns)
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [word for words in lists for word in words if isinstance(word, str)]


def _change_list(visit: Visit, item: str, *, is_adding: bool) -> Response:
    kind, records = _named(visit)
    if (name := visit.needed("list")) not in [spec.name for spec in kind.lists]:
        raise InvalidInput(f"A {kind.noun} has no such list. Load its page again.")
    one = records.get(visit.needed("id"))
    if name == "clearances":
        (records.add_clearance if is_adding else records.remove_clearance)(one.id, item)
    elif name == "aliases":
        (records.add_alias if is_adding else records.remove_alias)(one.id, item)
    else:
        (records.add if is_adding else records.remove)(one.id, item)
    return _done(visit, kind, one.id)


def _named(visit: Visit) -> tuple[Kind, Any]:
    if (kind := KINDS.get(visit.needed("kind"))) is None:
        raise InvalidInput(f"kind must be one of: {', '.join(KINDS)}.")
    return kind, getattr(visit.store, kind.name)


def _done(visit: Visit, kind: Kind, id: str) -> Response:
    return visit.done("Saved.", tabs.path(visit, kind.name), id=id)
