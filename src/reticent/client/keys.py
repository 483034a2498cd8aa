"""API keys for the HTTP server: `store.keys`."""

from collections.abc import Iterator

from reticent.client.runtime import Runtime
from reticent.db import keys
from reticent.model.checking import checked, checked_id
from reticent.model.directory import Key, NewKey
from reticent.model.fields import Label


class Keys:
    def __init__(self, runtime: Runtime, tenant: str) -> None:
        self._runtime = runtime
        self._tenant = tenant

    def __iter__(self) -> Iterator[Key]:
        return iter(self.list())

    def create(self, name: str) -> NewKey:
        """Make a key. Its `secret` is shown this once."""
        return keys.create(self._runtime.database, self._tenant, checked(Label, name, "name"))

    def list(self) -> list[Key]:
        """Return all, revoked ones too, oldest first."""
        return keys.listed(self._runtime.database, self._tenant)

    def revoke(self, id: str) -> Key:
        """End a key, from the next request on."""
        return keys.revoke(self._runtime.database, self._tenant, checked_id(id, "id"))
