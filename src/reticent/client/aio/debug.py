"""`store.debug` for asyncio."""

from reticent.client.aio.twins import Twin
from reticent.client.debug import Debug


class AsyncDebug(Twin[Debug]):
    pass
