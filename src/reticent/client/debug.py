"""Looking into a store without reading it: `store.debug`."""

from reticent.client.caller import Caller


class Debug:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
