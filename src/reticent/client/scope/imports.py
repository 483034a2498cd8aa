"""Listing, narrowing and forgetting whole imports."""

from collections.abc import Sequence

from reticent.client.scope.base import Part
from reticent.db import imports
from reticent.model.checking import own_arguments
from reticent.model.fields import Visibility
from reticent.model.imports import Import, Narrowing, checked_import_id


class Imports(Part):
    def imports(self) -> list[Import]:
        """Return the imports with memories that this scope may forget, newest first."""
        with self._doing("imports", "read"):
            return imports.listed(self._runtime.database, self._asker)

    def narrow_import(
        self, id: str, *, visibility: Visibility | None = None, tags: Sequence[str] | None = None
    ) -> int:
        """Give an import's memories at most this visibility, and add these tags. Return how many changed."""
        given = {name: value for name, value in own_arguments(locals()).items() if name != "id"}
        with self._doing("narrow_import", "write") as access:
            narrowing, database = Narrowing.of(given), self._runtime.database
            number, access.memory_ids = imports.narrow(
                database, self._asker, checked_import_id(id), narrowing
            )
            return number

    def forget_import(self, id: str) -> int:
        """Forget all of an import's memories, and return how many. They can be restored for 30 days."""
        return self._set_import_forgotten("forget", id)

    def restore_import(self, id: str) -> int:
        """Undo `forget_import`, and return how many memories came back."""
        number = self._set_import_forgotten("restore", id)
        self._runtime.catch_up(self._asker.tenant)
        return number

    def _set_import_forgotten(self, verb: str, id: str) -> int:
        with self._doing(f"{verb}_import", "write") as access:
            id, database = checked_import_id(id), self._runtime.database
            number, access.memory_ids = imports.set_forgotten(database, self._asker, id, verb == "forget")
            return number
