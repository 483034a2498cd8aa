"""How values cross to and from PostgreSQL."""

import json
import struct
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray
from psycopg import adapt, postgres, pq
from psycopg.abc import Buffer
from psycopg.types.json import set_json_dumps
from pydantic_core import to_json

from reticent.db.database import Json
from reticent.db.timestamps import EPOCH

_ELEMENTS = {"f": ("float4", ">f4"), "i": ("int8", ">i8")}


class _UtcLoader(adapt.Loader):
    """Times come back in UTC, whatever the server's zone."""

    format = pq.Format.BINARY

    def load(self, data: Buffer) -> datetime:
        return EPOCH + timedelta(microseconds=int.from_bytes(data, signed=True))


class _UuidLoader(adapt.Loader):
    format = pq.Format.BINARY

    def load(self, data: Buffer) -> str:
        digits = data.hex()
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


class _JsonbLoader(adapt.Loader):
    """Most memories have no metadata, which needs no parser."""

    format = pq.Format.BINARY

    def load(self, data: Buffer) -> object:
        # The first byte is the format's version.
        return {} if data == b"\x01{}" else json.loads(bytes(data[1:]))


class _ArrayDumper(adapt.Dumper):
    """Sends a numpy array flat, as real[] or bigint[]. The query's cast says which."""

    format = pq.Format.BINARY

    def dump(self, array: NDArray[np.generic]) -> bytes:
        name, layout = _ELEMENTS[array.dtype.kind]
        cells = np.empty(array.size, [("size", ">i4"), ("value", layout)])
        cells["size"] = cells.itemsize - 4
        cells["value"] = array.ravel()
        return struct.pack("!5i", 1, 0, postgres.types[name].oid, array.size, 1) + cells.tobytes()


class _DictDumper(adapt.Dumper):
    """Sends a dict as jsonb, with times, sets and UUIDs in it."""

    oid = postgres.types["jsonb"].oid

    def dump(self, value: dict[str, object]) -> bytes:
        return to_json(value)


class _JsonDumper(adapt.Dumper):
    oid = postgres.types["jsonb"].oid

    def dump(self, wrapper: Json) -> bytes:
        return to_json(wrapper.value)


def install(context: adapt.AdaptersMap) -> None:
    context.register_loader("timestamptz", _UtcLoader)
    context.register_loader("uuid", _UuidLoader)
    context.register_loader("jsonb", _JsonbLoader)
    context.register_dumper(np.ndarray, _ArrayDumper)
    context.register_dumper(dict, _DictDumper)
    context.register_dumper(Json, _JsonDumper)
    set_json_dumps(to_json, context)
