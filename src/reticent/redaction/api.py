"""What is redacted before text is stored: `store.redaction`."""

from collections.abc import Sequence
from typing import Literal

from reticent.core.caller import Caller
from reticent.errors import Conflict
from reticent.redaction import Hideable
from reticent.redaction.storing import RedactionFields


class Redaction:
    """A setting of the tenant, which binds every writer. It needs the right `admin`."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def get(self) -> list[Hideable]:
        """Return the kinds that are redacted."""
        runtime, credential = self._caller.runtime, self._caller.credential
        with self._caller.doing("redaction.get", "admin"):
            return runtime.redacted_kinds.current(runtime.database, credential.tenant)

    def set(self, kinds: Sequence[Hideable] | Literal["all"]) -> list[Hideable]:
        """Redact exactly these kinds from now on. An empty list switches it off. What is stored does not change."""
        runtime, credential = self._caller.runtime, self._caller.credential
        with self._caller.doing("redaction.set", "admin"):
            credential.require_unbound("agent", "project")
            wanted = RedactionFields.of({"kinds": kinds}).kinds
            if required := [kind for kind in runtime.settings.redact_stored if kind not in wanted]:
                raise Conflict(
                    f"This process's setting redact_stored (RETICENT_REDACT_STORED) has {', '.join(required)}, and "
                    "would switch that on again. First remove it from the settings of every process."
                )
            return runtime.redacted_kinds.set(runtime.database, credential, wanted)
