"""Keeps an export's versions on disk, so that they can be read a memory at a time, sources first."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any, NamedTuple

from pydantic_core import to_json

from reticent.errors import InvalidInput
from reticent.imports.own_export.models import Item

_SCOPE_FIELDS = ("user", "agent", "project", "chat")
_FIXED_FIELDS = ("kind", "user", "chat", "session", "ref", "document")
_BATCH_ITEMS = 200
_BATCH_BYTES = 2_000_000


class _EventOrLink(NamedTuple):
    """An event or a link of the version at `position`."""

    at: datetime
    position: int
    kind: str
    number: int
    other: tuple[str, int] | None


@dataclass
class _Memory:
    fixed_fields: int
    positions: dict[int, int] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    last_withheld: int = 0
    document: int | None = None


class Spool:
    """Only ids and offsets stay in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = [0]
        self._memories: dict[str, _Memory] = {}
        self._first_chunks: dict[int, tuple[datetime, str]] = {}
        self._events_and_links: list[_EventOrLink] = []

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def add(self, version: Item) -> None:
        id, number, position = version["id"], version["version"], len(self)
        fixed_fields = hash(tuple(version.get(name) for name in _FIXED_FIELDS))
        memory = self._memories.setdefault(id, _Memory(fixed_fields))
        if number in memory.positions or memory.fixed_fields != fixed_fields:
            raise InvalidInput(f"The export's versions of the memory {id} do not agree. Export it again.")
        if version["withheld"]:
            memory.last_withheld = max(memory.last_withheld, number)
            return
        if version["kind"] == "chunk" and not memory.positions:
            memory.document = hash(
                tuple(version.get(name) for name in (*_SCOPE_FIELDS, "document", "recorded_at"))
            )
            own = (version["arrived_at"], id)
            self._first_chunks[memory.document] = min(self._first_chunks.get(memory.document, own), own)
        memory.positions[number] = position
        memory.sources += (*version["derived_from"], *version.get("tied_to", ()))
        for index, event in enumerate(version["events"]):
            other = (event["other"], event.get("other_version", 0)) if "other" in event else None
            self._events_and_links.append(_EventOrLink(event["at"], position, "event", index, other))
        for index, link in enumerate(version["links"]):
            self._events_and_links.append(_EventOrLink(link["created_at"], position, "link", index, None))
        self._offsets.append(self._offsets[-1] + self._file.write(to_json(version)))

    def drop_withheld_memories(self) -> int:
        """Drop each memory whose latest version is withheld, since that decides who may read the earlier ones.

        Return the number of versions dropped.
        """
        withheld = [
            id for id, one in self._memories.items() if one.last_withheld > max(one.positions, default=0)
        ]
        return sum(len(self._memories.pop(id).positions) for id in withheld)

    def batches(self, entries: list[int] | None = None) -> Iterator[list[Item]]:
        batch: list[Item] = []
        size = 0
        for id in self._sources_first():
            memory = self._memories[id]
            positions = [memory.positions[number] for number in sorted(memory.positions)]
            versions = [self._read(at) | {"entry": entries[at] if entries else 0} for at in positions]
            first_chunk = None if memory.document is None else self._first_chunks[memory.document][1]
            batch.append({"id": id, "versions": versions, "first_chunk": first_chunk})
            size += sum(self._offsets[at + 1] - self._offsets[at] for at in positions)
            if len(batch) == _BATCH_ITEMS or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def events_and_links(self, imported: set[str]) -> Iterator[list[Item]]:
        """Yield the events and links of these memories, in the order in which they happened."""
        self._events_and_links.sort(key=self._order)
        for start in range(0, len(self._events_and_links), _BATCH_ITEMS):
            batch = []
            for item in self._events_and_links[start : start + _BATCH_ITEMS]:
                if (version := self._read(item.position))["id"] in imported:
                    subject = {name: version.get(name) for name in ("id", "version", *_SCOPE_FIELDS)}
                    batch.append(subject | {item.kind: version[f"{item.kind}s"][item.number]})
            yield batch

    def _order(self, item: _EventOrLink) -> tuple[datetime, int, bool]:
        """Among events with one timestamp, a version is superseded just after its successor is written."""
        cause = item.position
        if item.other is not None and item.other[0] in self._memories:
            cause = max(cause, self._memories[item.other[0]].positions.get(item.other[1], 0))
        return item.at, cause, cause != item.position

    def _sources_first(self) -> Iterator[str]:
        """Yield ids in the file's order, but each after its sources. The members of a cycle will lack a source."""
        visited: set[str] = set()
        path = [("", iter(self._memories))]
        while path:
            id, sources = path[-1]
            if (
                source := next((one for one in sources if one in self._memories and one not in visited), None)
            ) is None:
                path.pop()
                if path:
                    yield id
            else:
                visited.add(source)
                path.append((source, iter(self._memories[source].sources)))

    def _read(self, position: int) -> dict[str, Any]:
        self._file.seek(start := self._offsets[position])
        version: dict[str, Any] = json.loads(self._file.read(self._offsets[position + 1] - start))
        return version
