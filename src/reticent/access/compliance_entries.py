"""The compliance log's entries for a change to a directory record. Only changes of access rights are logged."""

from collections.abc import Iterator
from typing import Any

from reticent.access.models import Record

# For each list field: the noun in the action's name, and the kind of its items.
_LISTS = {
    "clearances": ("clearance", "tag"),
    "members": ("member", "user"),
    "participants": ("participant", "user"),
}
# Fields with fixed values, which the log may hold, each with its default.
_ENUMS = {"role": "client", "restricted": False, "strangers": False, "history": "from_join"}
# Lists of free text. The log cannot be erased, so it holds only their lengths.
_COUNTED = ("aliases", "contexts", "areas")


def entries_for_change(before: Record | None, after: Record) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each entry's action and facts."""
    noun = type(after).__name__.lower()
    subject = {"subject": (noun, after.id)}
    for name, new in vars(after).items():
        old: Any = getattr(before, name, _ENUMS.get(name, [] if name in (*_LISTS, "aliases") else None))
        if old == new:
            continue
        if name in _LISTS:
            item_noun, kind = _LISTS[name]
            present = set(new)
            for item in sorted(set(old or ()) ^ present):
                yield (
                    f"{item_noun}.{'add' if item in present else 'remove'}",
                    {**subject, "object": (kind, item)},
                )
        elif name in _ENUMS and noun != "agent":
            yield f"{noun}.{name}", {**subject, "details": {name: new}}
        elif name in _COUNTED:
            yield f"{noun}.{name}", {**subject, "details": {name: None if new is None else len(new)}}
        elif name == "project":
            yield "chat.project", {**subject, "object": ("project", new)}
