"""Runs an operation: rate limits, rights, validation, idempotency, the handler, and the access log."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from reticent.core import stages
from reticent.core.access_log import AccessLog, is_logged
from reticent.core.call import Call
from reticent.core.call_record import CallRecord
from reticent.core.client import Client, transport_of
from reticent.core.compliance_log import log_compliance_event
from reticent.core.credentials import Credential
from reticent.core.idempotency import AlreadyApplied, IdempotencyKey, Repeat, replay_of
from reticent.core.operations import Operation, Replay
from reticent.core.principal import Principal, Reach, ScopeFields
from reticent.core.rate_limits import RateLimits
from reticent.core.validation import Input, without_nulls
from reticent.db import time_limits
from reticent.db.database import Database
from reticent.errors import Conflict, DatabaseDown, Forbidden, InvalidInput, NotFound

R = TypeVar("R")

_REFUSED: Operation[None] = Operation(lambda call: None, None, "read")


@dataclass(frozen=True)
class Environment:
    """What all the callers of one store share."""

    access_log: AccessLog
    rate_limits: RateLimits
    require_user: bool
    # By the names that handlers give their parameters. Only `Caller.run` looks here.
    services: Mapping[str, object]
    on_start: list[Callable[[Call], object]] = field(default_factory=list)
    on_end: list[Callable[[Call], object]] = field(default_factory=list)


@dataclass(frozen=True)
class Caller:
    """A credential in a store. The log names `interface` as the source, and `labels` go into each scope."""

    environment: Environment
    database: Database
    credential: Credential
    interface: str = "library"
    labels: dict[str, str] = field(default_factory=dict)
    idempotency_key: IdempotencyKey | None = None

    def principal(self, **fields: object) -> Principal:
        given = without_nulls(fields)
        return Principal(self.credential, ScopeFields.of(self.labels | given), self.environment.require_user)

    def run(
        self, operation: Operation[R], arguments: Mapping[str, Any], principal: Principal | None = None
    ) -> R:
        with self.begin(operation, principal, dry_run=arguments.get("dry_run") is True) as call:
            request = operation.parse(arguments)
            if isinstance(request, Reach) and request.chats:
                call.principal = replace(call.principal, chats=request.chats)
            if operation.is_write and not getattr(request, "dry_run", False):
                call.idempotency_key = self.idempotency_key
            if call.idempotency_key is None:
                return _handle(call, operation, request)
            try:
                return _handle_once(call, operation, request, call.idempotency_key)
            except Repeat as repeat:
                return _replay(call, operation, request, repeat.saved)

    @contextmanager
    def begin(
        self,
        operation: Operation[Any],
        principal: Principal | None = None,
        *,
        polling: bool = False,
        dry_run: bool = False,
    ) -> Iterator[Call]:
        """Admit a call, and log it however the block ends. A poll counts as a call only if it returns something."""
        # In the dashboard, someone whose key is not bound to a user is viewing as that user, and is logged so.
        is_viewing_as = self.interface == "dashboard" and "user" not in self.credential.bound
        name = (operation.logged_as or operation.name) + (".preview" if dry_run else "")
        record = CallRecord(name, self.interface, is_viewing_as=is_viewing_as)
        call = Call(self, operation, principal or self.principal(), record, self.database)
        polling = polling or operation.logged != "always"
        for notify in self.environment.on_start:
            notify(call)
        began, failure = time.perf_counter(), None
        with stages.span(record.operation) as span:
            token = stages.current.set(record)
            try:
                with time_limits.maintenance() if operation.is_maintenance else nullcontext():
                    self._admit(call, polling)
                    yield call
            except BaseException as error:
                failure = error
                raise
            finally:
                stages.current.reset(token)
                record.duration_ms = 1000 * (time.perf_counter() - began)
                if operation.logged != "never" and (not polling or failure or record.returns_memories):
                    self.finish(call, failure)
                if span is not None:
                    span.set_attributes({"outcome": record.outcome, "memories": len(record.memory_ids)})

    def finish(self, call: Call, failure: BaseException | None) -> None:
        """Write a call's row. If a read cannot be logged, it fails and returns nothing.

        A handler may call this itself, to have what it read logged before it passes that on.
        """
        if call.is_finished:
            return
        call.is_finished = True
        try:
            self.environment.access_log.write(call.principal, call.record, failure)
        finally:
            for notify in self.environment.on_end:
                notify(call)

    def log_refusal(self, name: str, error: Exception, principal: Principal | None = None) -> None:
        """Log a call that an interface refused before it reached an operation."""
        if not is_logged(error):
            record = CallRecord(name, self.interface)
            self.finish(Call(self, _REFUSED, principal or self.principal(), record, self.database), error)

    def _admit(self, call: Call, polling: bool) -> None:
        if not polling:
            # Without the database, the call fails or degrades by itself.
            with suppress(DatabaseDown):
                self.environment.rate_limits.count_call(call.database, call.principal)
        self.credential.require(*call.operation.rights)
        for right in call.operation.also_needs:
            self.credential.require(right)
        if call.operation.compliance_logged:
            subject, action = ("user", call.principal.scope_value("user")), call.record.operation
            call.database.attempt(
                lambda connection: log_compliance_event(connection, self.credential, action, subject=subject)
            )


@dataclass(frozen=True)
class LocalTransport:
    """Runs a client's operations in this process."""

    caller: Caller
    principal: Principal | None = None
    # Whatever must live as long as the client does.
    keep_alive: object = None

    def send(self, operation: Operation[R], arguments: Mapping[str, Any]) -> R:
        return self.caller.run(operation, arguments, self.principal)

    def __str__(self) -> str:
        return str(self.principal.fields) if self.principal else ""


def local_transport(client: Client) -> LocalTransport:
    """Return the caller and the principal behind a store or a scope of this process."""
    return cast(LocalTransport, transport_of(client))


def caller_of(client: Client) -> Caller:
    return local_transport(client).caller


def _run_again(call: Call, request: Input, saved: object) -> object:
    # After an erasure, the answer could repeat what was erased.
    if call.idempotency_key is not None and call.idempotency_key.predates_an_erasure(call.database):
        raise AlreadyApplied
    outer = call.database
    try:
        with outer.transaction() as call.database:
            raise _RolledBack(_handle(call, call.operation, request))
    except _RolledBack as done:
        return done.args[0]
    finally:
        call.database = outer


class _RolledBack(Exception):
    """Carries a dry run's result out of its transaction."""


# For idempotent writes: rebuild the response by running the handler again, then roll back.
REPLAY_AS_DRY_RUN = Replay(_run_again)


def _services(call: Call, operation: Operation[Any]) -> list[object]:
    return [call.caller.environment.services[name] for name in operation.service_names]


def _handle(call: Call, operation: Operation[R], request: Input) -> R:
    services = _services(call, operation)
    return (
        operation.handler(call, request, *services)
        if operation.request_type
        else operation.handler(call, *services)
    )


def _handle_once(call: Call, operation: Operation[R], request: Input, key: IdempotencyKey) -> R:
    if operation.commit == "manual":
        key.check(call.database)
        return _handle(call, operation, request)
    replay = replay_of(operation)
    if operation.commit == "atomic":
        with call.write_once():
            result = _handle(call, operation, request)
            call.save_for_replay(replay and replay.save(result))
        return result
    key.claim(call.database, in_steps=True)
    try:
        result = _handle(call, operation, request)
    except InvalidInput:
        key.release(call.database)
        raise
    key.save(call.database, replay and replay.save(result))
    return result


def _replay(call: Call, operation: Operation[R], request: Input, saved: dict[str, Any]) -> R:
    replay = replay_of(operation)
    if replay is None or not (saved or operation.result_type is None):
        raise AlreadyApplied from None
    services = _services(call, operation) if replay.takes_services else []
    try:
        result: R = replay.load(call, request, saved.get("result"), *services)
    except (Conflict, Forbidden, InvalidInput, NotFound):
        # The response cannot be rebuilt, but the original request succeeded.
        raise AlreadyApplied from None
    return result
