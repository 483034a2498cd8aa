"""Listing and changing users, tags, projects, groups, chats and agents."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastapi import Response

from reticent.access.models import RETENTION
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.record_types import RECORD_TYPES, Field, RecordType
from reticent.dashboard.pages.people.tabs import router
from reticent.errors import Conflict, InvalidInput


@router.get("")
def first_tab(visit: Visit) -> Response:
    return _render_tab(visit, RECORD_TYPES[tabs.names(visit)[0]])


def _tab_endpoint(kind: RecordType) -> Callable[[Visit], Response]:
    def tab(visit: Visit) -> Response:
        if kind.name not in tabs.names(visit):
            visit.credential.require_whole_tenant()
        return _render_tab(visit, kind)

    return tab


for _kind in RECORD_TYPES.values():
    router.add_api_route(f"/{_kind.name}", _tab_endpoint(_kind), name=_kind.name)


@router.post("/create")
def create(visit: Visit) -> Response:
    """If the record already exists, it is opened unchanged."""
    kind, records = _posted_type(visit)
    id = visit.required_field("id").strip()
    return _redirect_after_save(
        visit, kind, (records.restrict(id) if kind.name == "tags" else records.put(id)).id
    )


@router.post("/save")
def save(visit: Visit) -> Response:
    """Only the edited fields are saved, so that other people's changes to the rest are kept."""
    kind, records = _posted_type(visit)
    id = records.get(visit.required_field("id")).id
    edited = [
        field
        for field in kind.fields
        if f"was_{field.name}" in visit.form and visit.field(field.name) != visit.field(f"was_{field.name}")
    ]
    changes = {field.name: field.parse(visit.field(field.name)) for field in edited}
    if has_retention := not changes.keys().isdisjoint(RETENTION):
        changes["confirm"] = visit.field("confirm") == "yes"
    try:
        records.put(id, **changes)
    except Conflict as error:
        # Only the count is shown. The rest of the message is advice for API callers.
        count, found, _ = str(error).partition(", so nothing was changed")
        if not (has_retention and found):
            raise
        names = [prefix + field.name for field in edited for prefix in ("", "was_")]
        resubmit = {name: visit.field(name) for name in ("kind", "id", *names)} | {"confirm": "yes"}
        back = visit.url(tabs.path(visit, kind.name), id=id)
        return tabs.render(visit, "retention", count=count, fields=resubmit, back=back)
    return _redirect_after_save(visit, kind, id)


@router.post("/add")
def add(visit: Visit) -> Response:
    return _change_list(visit, visit.required_field("item").strip(), is_adding=True)


@router.post("/remove")
def remove(visit: Visit) -> Response:
    return _change_list(visit, visit.required_field("item"), is_adding=False)


@router.post("/share-history")
def share_history(visit: Visit) -> Response:
    chat, user = visit.store.chats.get(visit.required_field("id")), visit.required_field("item")
    # On a stale page, this would otherwise bring back someone who was removed.
    if user not in chat.participants:
        raise Conflict(f"{user!r} has left this chat, so nothing was shared. Load its page again.")
    visit.store.chats.add(chat.id, user, history=True)
    return visit.redirect(
        "They can now read the chat's whole history.", tabs.path(visit, "chats"), id=chat.id
    )


@router.post("/unrestrict")
def unrestrict(visit: Visit) -> Response:
    tags = visit.store.tags
    return _redirect_after_save(
        visit, RECORD_TYPES["tags"], tags.unrestrict(tags.get(visit.required_field("id")).id).id
    )


def _render_tab(visit: Visit, kind: RecordType) -> Response:
    records, bound = getattr(visit.store, kind.name), visit.credential.bound
    values = {"kind": kind, "path": tabs.path(visit, kind.name)}
    if (id := visit.param("id")) is None:
        page = tabs.search(
            visit, records.list(), lambda record: [record.id, *_searchable_words(kind, record)]
        )
        return tabs.render(
            visit, "records", page=page, may_create=kind.noun not in bound.keys() - {"user"}, **values
        )
    record = records.get(id)
    lists = {
        spec.name: tabs.paginate(visit, getattr(record, spec.name)) if len(kind.lists) == 1 else None
        for spec in kind.lists
    }
    tags = [tag.id for tag in visit.store.tags if tag.restricted] if kind.name == "users" else []
    return tabs.render(
        visit,
        "record",
        record=record,
        fields=_fields(visit, kind),
        pages=lists,
        tags=tags,
        may_change=kind.name != "agents" or bound.get("agent", record.id) == record.id,
        **values,
    )


def _fields(visit: Visit, kind: RecordType) -> list[Field]:
    if kind.name != "chats":
        return list(kind.fields)
    project, *rest = kind.fields
    if "project" in visit.credential.bound:
        return rest
    return [replace(project, options=tuple(record.id for record in visit.store.projects)), *rest]


def _searchable_words(kind: RecordType, record: object) -> list[str]:
    values = (getattr(record, name) for name in kind.columns)
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [word for words in lists for word in words if isinstance(word, str)]


def _change_list(visit: Visit, item: str, *, is_adding: bool) -> Response:
    kind, records = _posted_type(visit)
    if (name := visit.required_field("list")) not in [spec.name for spec in kind.lists]:
        raise InvalidInput(f"A {kind.noun} has no such list. Load its page again.")
    record = records.get(visit.required_field("id"))
    if name == "clearances":
        (records.add_clearance if is_adding else records.remove_clearance)(record.id, item)
    elif name == "aliases":
        (records.add_alias if is_adding else records.remove_alias)(record.id, item)
    elif not is_adding:
        records.remove(record.id, item)
    elif warnings := records.add(record.id, item).warnings:
        # They name users, so they cannot travel in a redirect's cookie.
        back = visit.url(tabs.path(visit, kind.name), id=record.id)
        undo = {"kind": kind.name, "id": record.id, "list": name, "item": item}
        return tabs.render(visit, "new_user", warnings=warnings, undo=undo, back=back)
    return _redirect_after_save(visit, kind, record.id)


def _posted_type(visit: Visit) -> tuple[RecordType, Any]:
    if (kind := RECORD_TYPES.get(visit.required_field("kind"))) is None:
        raise InvalidInput(f"kind must be one of: {', '.join(RECORD_TYPES)}.")
    return kind, getattr(visit.store, kind.name)


def _redirect_after_save(visit: Visit, kind: RecordType, id: str) -> Response:
    return visit.redirect("Saved.", tabs.path(visit, kind.name), id=id)
