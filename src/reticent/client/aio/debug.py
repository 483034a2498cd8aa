"""`store.debug` for asyncio."""

from reticent.client.aio.twins import Twin, awaited
from reticent.client.debug import Debug


class AsyncDebug(Twin[Debug]):
    list = awaited(Debug.list)
    inspect = awaited(Debug.inspect)
    stats = awaited(Debug.stats)
    decay = awaited(Debug.decay)
    access_log = awaited(Debug.access_log)
    why = awaited(Debug.why)
    drift = awaited(Debug.drift)
    repair = awaited(Debug.repair)
    doctor = awaited(Debug.doctor)
