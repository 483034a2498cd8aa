"""A LangGraph store. Each item is a note, and the scope decides who may read it."""

import asyncio
import base64
import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from reticent.core import limits
from reticent.core.extras import needs_extra
from reticent.core.fields import TimeToLive
from reticent.core.validation import validate
from reticent.errors import InvalidInput, LimitExceeded
from reticent.integrations._matching import compile_filter, matches_path
from reticent.integrations._packing import LONG_STRING, SEPARATOR, fits_metadata, pack, unpack
from reticent.integrations._scopes import checked_scope, forget_all
from reticent.memories.models import Memory
from reticent.search.hits import Hit

with needs_extra("langgraph", "The LangGraph store"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
    )

if TYPE_CHECKING:
    from reticent.scope import Scope

__all__ = ["ReticentStore"]

_TYPE = "langgraph"
_INDEXED = "langgraph:indexed"
_PLACEHOLDER_TEXT = "(a LangGraph item)"
# In minutes. A much larger value would overflow datetime.
_MAX_TTL = 10**9
_ONE_MICROSECOND = timedelta(microseconds=1)


class ReticentStore(BaseStore):
    """Takes a scope, or a function that returns the current run's scope. The function is called for each batch."""

    supports_ttl = True

    def __init__(self, scope: "Scope | Callable[[], Scope]") -> None:
        self._scope = scope if callable(scope) else checked_scope(scope)
        self.ttl_config = {"refresh_on_read": False}

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see the state before the batch, and an item's last write wins."""
        return _run_batch(self._current_scope(), list(ops))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _current_scope(self) -> "Scope":
        return checked_scope(self._scope()) if callable(self._scope) else self._scope


def _run_batch(scope: "Scope", ops: list[Op]) -> list[Result]:
    results = [None if isinstance(op, PutOp) else _read(scope, op) for op in ops]
    writes = {_tag(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
    notes = [_to_note(scope, name, op) for name, op in writes.items() if op.value is not None]
    for note in scope.remember_many(notes) if notes else ():
        forget_all(scope, _notes_superseded_by(scope, note))
    for name in (name for name, op in writes.items() if op.value is None):
        all_versions = [
            old for note in _list_notes(scope, name) for old in (*_notes_superseded_by(scope, note), note)
        ]
        forget_all(scope, all_versions)
    return results


def _read(scope: "Scope", op: Op) -> Result:
    if isinstance(op, GetOp):
        for note in _newest(_list_notes(scope, _tag(op.namespace, op.key))):
            fields = _item_fields(note, op.refresh_ttl)
            # The stored namespace and key may have been redacted.
            fields.update(namespace=op.namespace, key=op.key)
            return Item(**fields)
        return None
    if not isinstance(op, SearchOp | ListNamespacesOp):
        raise InvalidInput(f"A batch holds LangGraph's store operations, not a {type(op).__name__}.")
    if not all(isinstance(number, int) and number >= 0 for number in (op.limit, op.offset)):
        raise InvalidInput("limit and offset must be whole numbers, 0 or more.")
    if isinstance(op, SearchOp):
        found = _search(scope, op)[op.offset : op.offset + op.limit]
        return [SearchItem(**_item_fields(note, op.refresh_ttl), score=score) for note, score in found]
    namespaces = {tuple(_unpack_field(note, "namespace")) for note in _list_notes(scope, _tag(()))}
    matching = {
        namespace[: op.max_depth]
        for namespace in namespaces
        if all(matches_path(namespace, *condition) for condition in op.match_conditions or ())
    }
    return sorted(matching)[op.offset : op.offset + op.limit]


def _search(scope: "Scope", op: SearchOp) -> Sequence[tuple[Memory, float | None]]:
    matches, prefix, needed = compile_filter(op.filter), _tag(op.namespace_prefix), op.offset + op.limit

    def matching_notes(where: Mapping[str, Any] | None = None) -> dict[str, Memory]:
        notes = _newest(_list_notes(scope, prefix, where=where))
        return {note.id: note for note in notes if not op.filter or matches(_unpack_field(note, "value"))}

    def recall(limit: int, where: Mapping[str, Any] | None = None) -> list[Hit]:
        return scope.recall(op.query or "", types=[_TYPE], tags=[prefix, _INDEXED], where=where, limit=limit)

    if not op.query or not needed:
        return [(note, None) for note in matching_notes().values()]
    # The top hits satisfy most searches, which avoids listing every item.
    hits = recall(limits.RESULTS if op.filter else min(needed, limits.RESULTS))
    notes = matching_notes(_where_item_in(hit.memory for hit in hits)) if len(hits) >= needed else {}
    if sum(hit.memory.id in notes for hit in hits) < needed:
        notes, seen = matching_notes(), {hit.memory.id for hit in hits}
        rest = [note for note in notes.values() if _INDEXED in note.tags and note.id not in seen]
        for start in range(0, len(rest), limits.RESULTS):
            hits += recall(limits.RESULTS, _where_item_in(rest[start : start + limits.RESULTS]))
    scores = {hit.memory.id: hit.score for hit in hits if hit.memory.id in notes}
    order = sorted(scores, key=lambda id: -scores[id]) + [id for id in notes if id not in scores]
    return [(notes[id], scores.get(id)) for id in order]


def _where_item_in(notes: Iterable[Memory]) -> dict[str, Any]:
    return {"item": {"$in": [note.key for note in notes]}}


def _tag(namespace: tuple[str, ...], key: str | None = None) -> str:
    """Return a fixed-length tag for a namespace, or for an item in it."""
    if isinstance(namespace, str) or not all(isinstance(label, str) for label in namespace):
        raise InvalidInput("A namespace must be a tuple of strings, such as ('notes',).")
    digest = hashlib.sha256(json.dumps([namespace, key]).encode()).digest()
    return f"langgraph:{base64.b32encode(digest[:15]).decode().lower()}"


def _list_notes(scope: "Scope", name: str, **filters: Any) -> Iterator[Memory]:
    return scope.memories(kinds=["note"], types=[_TYPE], tags=[name], **filters)


def _newest(notes: Iterable[Memory]) -> list[Memory]:
    """Keep each item's newest note, newest first. A scope may see several notes for an item, from different scopes."""
    by_item: dict[str | None, Memory] = {}
    for note in sorted(notes, key=lambda note: note.valid_from)[::-1]:
        by_item.setdefault(note.key, note)
    return list(by_item.values())


def _notes_superseded_by(scope: "Scope", note: Memory) -> list[Memory]:
    """Return the notes that this one superseded. They must be forgotten, or `as_of` would find deleted values."""
    before = _list_notes(scope, str(note.key), as_of=note.valid_from - _ONE_MICROSECOND)
    return [old for old in before if old.valid_until == note.valid_from and old.id != note.id]


def _to_note(scope: "Scope", name: str, op: PutOp) -> dict[str, Any]:
    if not isinstance(op.value, Mapping):
        raise InvalidInput(f"An item's value must be a dict, not {type(op.value).__name__}.")
    metadata = {
        "item": name,
        "namespace": pack(op.namespace),
        "key": pack(op.key),
        "value": pack(op.value),
        # A nonce. Without it, an identical note would be deduplicated, and keep its old time and expiry.
        "put": secrets.token_hex(6),
        "ttl": validate(TimeToLive | None, op.ttl, "ttl"),
    }
    texts = _searchable_texts(op)
    for earlier in _newest(_list_notes(scope, name)):
        metadata["created_at"] = earlier.metadata.get("created_at", earlier.valid_from.isoformat())
    text = "\n".join(texts) or _PLACEHOLDER_TEXT
    if not fits_metadata(metadata):
        # Move long strings out of the metadata, into the note's text.
        moved: list[str] = []
        metadata["value"] = pack(op.value, moved)
        text = SEPARATOR.join(moved + [each for each in texts if not any(part in each for part in moved)])
        if len(text) > limits.TEXT_CHARACTERS or not fits_metadata(metadata):
            raise LimitExceeded(
                f"The item {op.key[:40]!r} is past the limit: {limits.TEXT_CHARACTERS:,} characters of text, "
                f"and {limits.METADATA_BYTES // 1024} KB for the rest. Store it as several items."
            )
    tags = [name, *(_tag(op.namespace[:depth]) for depth in range(len(op.namespace) + 1))]
    note: dict[str, Any] = {"text": text, "type": _TYPE, "key": name, "metadata": metadata, "tags": tags}
    if texts:
        tags.append(_INDEXED)
    if op.ttl is not None:
        note["expires_at"] = datetime.now(UTC) + timedelta(minutes=min(op.ttl, _MAX_TTL))
    return note


def _searchable_texts(op: PutOp) -> list[str]:
    if op.index is False:
        return []
    if op.index is None:
        found = list(_leaves(op.value))
    elif isinstance(op.index, list | tuple) and all(isinstance(path, str) for path in op.index):
        found = [text for path in op.index for text in get_text_at_path(op.value, path)]
    else:
        raise InvalidInput("index must be a list of fields, False for none, or None for all.")
    return [text for text in dict.fromkeys(found) if text.strip()]


def _leaves(value: Any, name: str = "") -> Iterator[str]:
    """Yield the scalar values as text. A short one gets its field's name, since it means little alone."""
    if isinstance(value, Mapping):
        for field, part in value.items():
            yield from _leaves(part, field)
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _leaves(part, name)
    elif value is not None:
        yield value if isinstance(value, str) and len(value) >= LONG_STRING else f"{name}: {value}"


def _unpack_field(note: Memory, field: str) -> Any:
    return unpack(note.metadata[field], note.text)


def _item_fields(note: Memory, refresh_ttl: bool) -> dict[str, Any]:
    if refresh_ttl and note.metadata.get("ttl"):
        raise InvalidInput(
            "A read cannot extend an item's ttl. Pass refresh_ttl=False, or put the item again."
        )
    return {
        "namespace": tuple(_unpack_field(note, "namespace")),
        "key": _unpack_field(note, "key"),
        "value": _unpack_field(note, "value"),
        "created_at": note.metadata.get("created_at", note.valid_from),
        "updated_at": note.valid_from,
    }
