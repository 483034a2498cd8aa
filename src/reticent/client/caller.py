"""What every operation passes: its credential's rights, the rate limits, and then the access log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from reticent.client.runtime import Runtime
from reticent.db import rates
from reticent.db.compliance import attest
from reticent.model.access import Access
from reticent.model.credentials import Credential
from reticent.model.errors import DatabaseDown, ReticentError, public_name
from reticent.model.fields import Right
from reticent.model.scope import Asker, ScopeFields
from reticent.monitoring import logs, stages

log = logging.getLogger("reticent")

_ATTESTED = ("debug.", "repair")
# It must also run when the database is down or behind, and attests itself when it can.
_DOCTOR = "debug.doctor"
_ONLY_ADDING = (
    "remember",
    "add_messages",
    "rate",
    "link",
    "audit.log",
    "costs",
    "jobs.list",
    "debug.insights",
)


@dataclass(frozen=True)
class Caller:
    """A credential in a store. `face` is the way by which it came, and `labels` go into each of its scopes."""

    runtime: Runtime
    credential: Credential
    face: str = "library"
    labels: dict[str, str] = field(default_factory=dict)

    @classmethod
    def owning(cls, runtime: Runtime, face: str = "library") -> "Caller":
        """Return the holder of the database's own credentials, in the tenant of the settings."""
        return cls(runtime, Credential(runtime.settings.tenant), face)

    def asker(self, **given: object) -> Asker:
        fields = ScopeFields.of(
            self.labels | {name: value for name, value in given.items() if value is not None}
        )
        return Asker(self.credential, fields, self.runtime.settings.require_user)

    @contextmanager
    def doing(
        self, operation: str, *rights: Right, asker: Asker | None = None, quietly: bool = False
    ) -> Iterator[Access]:
        """The credential needs one of the rights. Whatever happens in the block is logged.

        A stream asks `quietly` whether anything is new. That is no call of its own, unless it tells something.
        """
        asker = asker or self.asker()
        self.runtime.keep_names_fresh(asker.tenant)
        # The dashboard is used by people, so a key that is no user's own does not speak for the user whom it names.
        is_viewing_as = self.face == "dashboard" and "user" not in self.credential.bound
        access = Access(operation, self.face, is_viewing_as=is_viewing_as)
        began = time.perf_counter()
        failure = None
        with stages.span(operation) as span:
            token = stages.current.set(access)
            try:
                if not (self.credential.is_the_databases or quietly):
                    # Without the database, the call fails or steps down by itself.
                    with suppress(DatabaseDown):
                        rates.count_call(self.runtime.database, self.runtime.settings, asker)
                self.credential.require(*rights)
                if operation.startswith(_ATTESTED) and operation != _DOCTOR:
                    self.attest(operation, asker)
                yield access
            except BaseException as error:
                failure = error
                raise
            finally:
                stages.current.reset(token)
                if (
                    self.runtime.results
                    and not failure
                    and "read" not in rights
                    and operation not in _ONLY_ADDING
                ):
                    self.runtime.results.clear(asker.tenant)
                access.duration_ms = 1000 * (time.perf_counter() - began)
                if not quietly or failure or access.is_telling:
                    self.record(asker, access, failure)
                if span is not None:
                    span.set_attributes({"outcome": access.outcome, "memories": len(access.memory_ids)})

    def attest(self, operation: str, asker: Asker) -> None:
        """Before the work, so that nothing is shown that the compliance log does not know of."""
        subject = ("user", asker.named("user"))
        self.runtime.database.attempt(
            lambda connection: attest(connection, self.credential, operation, subject=subject)
        )

    def record(self, asker: Asker, access: Access, failure: BaseException | None) -> None:
        pseudonym, refusal = access.pseudonym, None
        is_waiting = access.is_offline or isinstance(failure, DatabaseDown)
        if access.spending:
            access.settle(self.runtime.prices(asker.tenant))
        _mark(access, failure)
        if not (is_waiting or access.is_written):
            try:
                pseudonym = self.runtime.access_log.write(asker, access)
                called_at = self.runtime.access_log.written_at[asker.tenant]
                self.runtime.purger.after_call(asker.tenant, access.operation, called_at)
            except ReticentError as error:
                is_waiting = True
                # What cannot be logged is not told. But a change is made by now, and its caller must hear so.
                if failure is None and access.is_telling:
                    _mark(access, refusal := error)
                else:
                    log.warning("A row of the access log waits to be written. %s", error)
        if is_waiting:
            self.runtime.access_log.postpone(asker, access)
        logs.call_ended(access, asker.tenant, asker.fields, pseudonym)
        for watch in self.runtime.watchers:
            watch(access)
        if refusal is not None:
            raise refusal


def is_logged(error: BaseException) -> bool:
    return "is_logged" in vars(error)


def _mark(access: Access, failure: BaseException | None) -> None:
    if failure is not None:
        access.outcome = public_name(failure)
        vars(failure)["is_logged"] = True
