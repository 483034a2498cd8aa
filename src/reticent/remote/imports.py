"""Listing, narrowing and forgetting whole imports."""

from collections.abc import Sequence

from reticent.model.fields import Visibility
from reticent.model.imports import Import, Narrowing
from reticent.remote.calls import Calls, part
from reticent.remote.wire import decoded


class Imports(Calls):
    def imports(self) -> list[Import]:
        return self._call(list[Import], "GET /imports", {}, locals())

    def narrow_import(
        self, id: str, *, visibility: Visibility | None = None, tags: Sequence[str] | None = None
    ) -> int:
        return decoded(int, part(self._send("POST /imports/{id}/narrow", Narrowing, locals()), "memories"))

    def forget_import(self, id: str) -> int:
        return decoded(int, part(self._send("DELETE /imports/{id}", {}, locals()), "memories"))

    def restore_import(self, id: str) -> int:
        return decoded(int, part(self._send("POST /imports/{id}/restore", {}, locals()), "memories"))
