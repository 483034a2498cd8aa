"""Which changes of the directory are changes of rights, as the compliance log words them."""

from collections.abc import Iterator
from typing import Any

from reticent.access.models import Record

# For each list: what the log calls an item of it, and the kind of that item.
_LISTS = {
    "clearances": ("clearance", "tag"),
    "members": ("member", "user"),
    "participants": ("participant", "user"),
}
# Their values are fixed words, so the log may hold them. These are what a new record has.
_PLAIN = {"role": "client", "restricted": False, "strangers": False}
# Their values are anyone's text, so the log holds only how many there are.
_COUNTED = ("aliases", "contexts", "areas")


def changes(before: Record | None, after: Record) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each action, with its facts."""
    noun = type(after).__name__.lower()
    subject = {"subject": (noun, after.id)}
    for name, new in vars(after).items():
        old: Any = getattr(before, name, _PLAIN.get(name, [] if name in (*_LISTS, "aliases") else None))
        if old == new:
            continue
        if name in _LISTS:
            item, kind = _LISTS[name]
            for one in sorted(set(old or ()) ^ set(new)):
                yield f"{item}.{'add' if one in new else 'remove'}", {**subject, "object": (kind, one)}
        elif name in _PLAIN and noun != "agent":
            yield f"{noun}.{name}", {**subject, "details": {name: new}}
        elif name in _COUNTED:
            yield f"{noun}.{name}", {**subject, "details": {name: None if new is None else len(new)}}
        elif name == "project":
            yield "chat.project", {**subject, "object": ("project", new)}
