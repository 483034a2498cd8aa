"""Listing and changing users, tags, projects, groups, chats and agents."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fastapi import Response
from pydantic_core import to_json

from reticent.access.models import RETENTION, members_of
from reticent.access.removal import remove_record, restore_record
from reticent.core.client import invoke
from reticent.core.tags import tag_key, tag_keys
from reticent.dashboard.guard import Visit
from reticent.dashboard.pages.memories.form_options import tag_choices
from reticent.dashboard.pages.people import tabs
from reticent.dashboard.pages.people.effects import confirm_effect
from reticent.dashboard.pages.people.record_types import RECORD_TYPES, Field, RecordType
from reticent.dashboard.pages.people.tabs import router
from reticent.dashboard.undoing import offer_undo
from reticent.dashboard.wording import counted
from reticent.diagnostics.access_previews import count_tag_uses, preview_restore_record, preview_retention
from reticent.errors import Conflict, InvalidInput

# The fields that decide who may read a memory.
_ACCESS_FIELDS = {"users": ("role",), "chats": ("project", "history")}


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
    if kind.name == "tags":
        count = invoke(visit.store, count_tag_uses, tags=[id])[id]
        covered = (
            f"The restriction of {id} covers {counted(count, 'memory')} now, and any that get the tag later."
        )
        confirm_effect(visit, "tags", id, covered, changes={"restricted": True})
        return _redirect_after_save(visit, kind, records.restrict(id).id)
    existing = {record.id.casefold(): record.id for record in records}
    if (similar := existing.get(id.casefold(), id)) != id:
        visit.confirm_that(f"There is a {kind.noun} {similar} already. This makes another one, called {id}.")
    notice = (
        f"That {kind.noun} exists already." if similar == id and id.casefold() in existing else "Created."
    )
    return visit.redirect(notice, tabs.path(visit, kind.name), id=records.put(id).id)


@router.post("/save")
def save(visit: Visit) -> Response:
    """Only the edited fields are saved, so that other people's changes to the rest are kept."""
    kind, records = _posted_type(visit)
    record = records.get(visit.required_field("id"))
    changes = {field.name: field.parse(visit.form) for field in kind.fields if field.was_edited(visit.form)}
    for field in _fields(visit, kind, record):
        if field.control == "several" and (new := set(changes.get(field.name) or ()) - set(field.options)):
            visit.confirm_that(
                f"No area is called {' or '.join(sorted(new))} yet. It counts only where your application names it, "
                f"in the same spelling. The choices so far: {', '.join(field.options) or 'none'}."
            )
    if access := {name: changes[name] for name in _ACCESS_FIELDS.get(kind.name, ()) if name in changes}:
        confirm_effect(visit, kind.name, record.id, changes=access)
    expires = not changes.keys().isdisjoint(RETENTION) and _confirm_retention(visit, kind, record.id, changes)
    records.put(record.id, **changes, **({"confirm": True} if expires else {}))
    edited = [field for field in kind.fields if field.name in changes]
    # A choice is easily changed back, but a long text is not.
    if not (expires or any(field.control == "prose" and field.to_text(record) for field in edited)):
        return _redirect_after_save(visit, kind, record.id)
    saved, url = records.get(record.id), visit.url(tabs.path(visit, kind.name), id=record.id)
    earlier = {field.name: field.to_text(record) for field in edited}
    earlier |= {f"was_{field.name}": field.to_text(saved) for field in edited}
    return offer_undo(visit, url, "Saved.", f"{tabs.ROOT}/save", kind=kind.name, id=record.id, **earlier)


@router.post("/add")
def add(visit: Visit) -> Response:
    kind, records, record, name = _posted_list(visit)
    # A list holds exact ids, which may have spaces at their ends.
    item = visit.required_field("item")
    item = item if item in (_choices(visit, name, record) or ()) else item.strip()
    if name == "aliases":
        records.add_alias(record.id, item)
    elif name == "clearances":
        if tag_key(item) not in tag_keys(tag.id for tag in visit.store.tags if tag.restricted):
            raise InvalidInput(
                f"No restricted tag is called {item!r}. Choose one from the list, or restrict it first."
            )
        confirm_effect(visit, "users", record.id, changes={"clearances": [*record.clearances, item]})
        records.add_clearance(record.id, item)
    else:
        confirm_effect(visit, kind.name, record.id, joining=item)
        records.add(record.id, item)
    return _redirect_after_save(visit, kind, record.id)


@router.post("/remove")
def remove(visit: Visit) -> Response:
    kind, records, record, name = _posted_list(visit)
    item, spec = visit.required_field("item"), next(spec for spec in kind.lists if spec.name == name)
    warning = f"This removes the {spec.item} {item}. {spec.remove_warning}"
    if name == "aliases":
        visit.confirm_that(warning)
        records.remove_alias(record.id, item)
    elif name == "clearances":
        remaining = [tag for tag in record.clearances if tag != item]
        confirm_effect(visit, "users", record.id, warning, changes={"clearances": remaining})
        records.remove_clearance(record.id, item)
    else:
        confirm_effect(visit, kind.name, record.id, warning, leaving=item)
        records.remove(record.id, item)
    return _redirect_after_save(visit, kind, record.id)


@router.post("/share-history")
def share_history(visit: Visit) -> Response:
    chat, user = visit.store.chats.get(visit.required_field("id")), visit.required_field("item")
    # On a stale page, this would otherwise bring back someone who was removed.
    if user not in chat.participants:
        raise Conflict(f"{user!r} has left this chat, so nothing was shared.")
    confirm_effect(visit, "chats", chat.id, "Sharing history cannot be undone.", joining=user, history=True)
    visit.store.chats.add(chat.id, user, history=True)
    return visit.redirect(
        "They can now read the chat's whole history.", tabs.path(visit, "chats"), id=chat.id
    )


@router.post("/unrestrict")
def unrestrict(visit: Visit) -> Response:
    id = visit.store.tags.get(visit.required_field("id")).id
    warning = f"Memories with the tag {id} will need no clearance."
    confirm_effect(visit, "tags", id, warning, changes={"restricted": False})
    return _redirect_after_save(visit, RECORD_TYPES["tags"], visit.store.tags.unrestrict(id).id)


@router.post("/delete")
def delete(visit: Visit) -> Response:
    kind, _ = _posted_type(visit)
    removed = invoke(visit.store, remove_record, kind=kind.noun, id=visit.required_field("id"))
    url, notice = visit.url(tabs.path(visit, kind.name)), f"The {kind.noun} is removed."
    return offer_undo(
        visit, url, notice, f"{tabs.ROOT}/restore", kind=kind.name, removed=to_json(removed).decode()
    )


@router.post("/restore")
def restore(visit: Visit) -> Response:
    (kind, _), removed = _posted_type(visit), visit.json_field("removed")
    if removed.get("kind") == "user" and (count := invoke(visit.store, preview_restore_record, **removed)):
        visit.confirm_that(f"{removed['id']} will be able to read {counted(count, 'memory')} again.")
    invoke(visit.store, restore_record, **removed)
    return visit.redirect(f"The {kind.noun} is back.", tabs.path(visit, kind.name), id=removed["id"])


def _confirm_retention(visit: Visit, kind: RecordType, id: str, changes: dict[str, Any]) -> bool:
    """Return whether the change expires any memory at once."""
    expiring = invoke(visit.store, preview_retention, kind=kind.name, id=id, changes=changes)
    if expiring:
        listed = ", ".join(
            counted(count, noun.replace("chunk", "document part")) for noun, count in sorted(expiring.items())
        )
        visit.confirm_that(
            f"This would expire {listed} at once.",
            "An expired memory is no longer recalled, and nor is what was made from it. It is then purged for good: "
            "within two weeks, and in the session tier by the next day.",
            "Until then, changing the setting back undoes this.",
        )
    return bool(expiring)


def _render_tab(visit: Visit, kind: RecordType) -> Response:
    records, bound = getattr(visit.store, kind.name), visit.credential.bound
    values: dict[str, Any] = {"kind": kind, "path": tabs.path(visit, kind.name)}
    if (id := visit.param("id")) is None:
        page = tabs.search(
            visit, records.list(), lambda record: [record.id, *_searchable_words(kind, record)]
        )
        if kind.name == "tags":
            values["uses"] = invoke(visit.store, count_tag_uses, tags=[tag.id for tag in page.items])
            values["offered"] = tag_choices(visit) if visit.has_right("read") else {}
        return tabs.render(
            visit, "records", page=page, may_create=kind.noun not in bound.keys() - {"user"}, **values
        )
    record = records.get(id)
    if kind.name == "tags":
        values["uses"] = invoke(visit.store, count_tag_uses, tags=[record.id])
        values["cleared"] = [
            user.id for user in visit.store.users if tag_key(id) in tag_keys(user.clearances)
        ]
    lists = {
        spec.name: tabs.paginate(visit, getattr(record, spec.name)) if len(kind.lists) == 1 else None
        for spec in kind.lists
    }
    return tabs.render(
        visit,
        "record",
        record=record,
        fields=_fields(visit, kind, record),
        pages=lists,
        choices={spec.name: _choices(visit, spec.name, record) for spec in kind.lists},
        may_change=kind.name != "agents" or bound.get("agent", record.id) == record.id,
        **values,
    )


def _choices(visit: Visit, name: str, record: Any) -> dict[str, str] | None:
    """Return what can be added to one of a record's lists, or None if it has to be typed."""
    if name == "clearances":
        held = tag_keys(record.clearances)
        return {tag.id: tag.id for tag in visit.store.tags if tag.restricted and tag_key(tag.id) not in held}
    if name == "aliases" or "project" in visit.credential.bound:
        return None
    members = set(members_of(record))
    return {user.id: f"{user.id} ({user.role})" for user in visit.store.users if user.id not in members}


def _fields(visit: Visit, kind: RecordType, record: Any) -> list[Field]:
    """Return the form's fields, with the choices that exist now."""
    fields = []
    for field in kind.fields:
        if field.name == "project":
            if "project" not in visit.credential.bound:
                fields.append(
                    replace(field, options={one.id: one.name or one.id for one in visit.store.projects})
                )
        elif field.control == "several":
            areas = {area for tag in visit.store.tags for area in tag.areas or ()}
            areas |= {context for user in visit.store.users for context in user.contexts or ()} - {
                "private",
                "group",
            }
            names = [*field.options, *sorted(areas), *(getattr(record, field.name) or ())]
            fields.append(replace(field, options={name: kind.label_of(field.name, name) for name in names}))
        else:
            fields.append(field)
    return fields


def _searchable_words(kind: RecordType, record: object) -> list[str]:
    values = (getattr(record, name) for name in kind.columns)
    lists = (value if isinstance(value, list) else [value] for value in values)
    return [word for words in lists for word in words if isinstance(word, str)]


def _posted_list(visit: Visit) -> tuple[RecordType, Any, Any, str]:
    kind, records = _posted_type(visit)
    if (name := visit.required_field("list")) not in [spec.name for spec in kind.lists]:
        raise InvalidInput(f"A {kind.noun} has no such list. Load its page again.")
    return kind, records, records.get(visit.required_field("id")), name


def _posted_type(visit: Visit) -> tuple[RecordType, Any]:
    if (kind := RECORD_TYPES.get(visit.required_field("kind"))) is None:
        raise InvalidInput(f"kind must be one of: {', '.join(RECORD_TYPES)}.")
    return kind, getattr(visit.store, kind.name)


def _redirect_after_save(visit: Visit, kind: RecordType, id: str) -> Response:
    return visit.redirect("Saved.", tabs.path(visit, kind.name), id=id)
