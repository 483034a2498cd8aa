"""Answers a write that is repeated with its idempotency key, by reading its memories again as the caller."""

from reticent.core.call import Call
from reticent.core.idempotency import DEFAULT_REPLAYS
from reticent.core.operations import Replay
from reticent.memories.models import Memory


def _load_versions(call: Call, request: object, entries: list[int]) -> list[Memory]:
    return call.record.add_writes([Memory(*row) for row in call.rows("versions_for_replay", entries=entries)])


def _load_by_id(call: Call, request: object, id: str) -> Memory:
    scope = call.principal.to_sql("*") | {"chats": "*"}
    return Memory(*call.database.rows("get", scope=scope, filters={}, id=id)[0])


# For operations that store through `MemoryWriter`, which saves the versions that it wrote.
WRITTEN_VERSIONS = Replay(_load_versions)
WRITTEN_VERSION = Replay(lambda call, request, entries: _load_versions(call, request, entries)[0])

DEFAULT_REPLAYS[Memory] = Replay(_load_by_id, lambda memory: memory.id)
DEFAULT_REPLAYS[list[Memory]] = Replay(
    lambda call, request, ids: [_load_by_id(call, request, id) for id in ids],
    lambda memories: [memory.id for memory in memories],
)
