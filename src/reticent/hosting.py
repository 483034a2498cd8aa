"""What the faces need to run a store, beyond the public library."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from reticent.core.access_log import is_logged
from reticent.core.call_record import CallRecord
from reticent.core.caller import LocalTransport
from reticent.core.client import Client, transport_of
from reticent.core.credentials import Credential
from reticent.db import private
from reticent.db.schema import runner, script
from reticent.db.tenant_shares import Shares, TenantDatabase
from reticent.documents.models import IngestReport
from reticent.documents.watching import watch_folder
from reticent.errors import InvalidInput, Unavailable
from reticent.privacy import exports
from reticent.privacy.models import ExportRequest
from reticent.scope import Scope
from reticent.services import Runtime, database_of
from reticent.settings import Settings
from reticent.store import Reticent

log = logging.getLogger("reticent")

_UPKEEP_SECONDS = 5


def database_url() -> str:
    settings = Settings.of({})
    with closing(database_of(settings)) as database:
        if settings.auto_migrate:
            runner.ensure_current(database, auto_migrate=True)
        return database.url()


def migrate_to(target: int | None) -> tuple[int, int]:
    with closing(database_of(Settings.of({}))) as database:
        return runner.migrate(database, target)


def stop_private_server() -> bool:
    settings = Settings.of({})
    stopped = private.stop(settings.home)
    if not stopped and settings.database_url is not None:
        raise InvalidInput("RETICENT_DATABASE_URL is set, and Reticent stops only its own private server.")
    return stopped


def schema_as_sql(after: int) -> str:
    return script.for_psql(after)


def open_for(face: str, arguments: dict[str, Any], *, any_model: bool = False) -> Reticent:
    """Return a store, which connects on first use. The log names this face as the source of its calls."""
    return Reticent._on(Runtime(Settings.of(arguments), any_model=any_model).owner(face))


def labelled(store: Reticent, face: str, labels: dict[str, str]) -> Reticent:
    return Reticent._on(replace(store._caller, interface=face, labels=labels), is_view=True)


def with_labels_of(model: Reticent, store: Reticent) -> Reticent:
    return labelled(store, model._caller.face, model._caller.labels)


def through(store: Reticent, face: str) -> Reticent:
    return labelled(store, face, store._caller.labels)


def bound_user(store: Reticent) -> str | None:
    return store._caller.credential.bound.get("user")


def watched(
    scope: Scope,
    folder: Path,
    options: dict[str, Any],
    rules_file: Path | None,
    read_rules: Callable[[Path], object],
) -> Iterator[IngestReport]:
    return watch_folder(scope, folder, options, rules_file, read_rules)


def local_transport(client: Client) -> LocalTransport:
    """Return the caller and the principal behind a store or a scope of this process."""
    return cast(LocalTransport, transport_of(client))


def credential_of(client: Client) -> Credential:
    return local_transport(client).caller.credential


def log_refusal(client: Client, operation: str, error: Exception) -> None:
    """Log a call that an interface refused before it reached an operation."""
    transport = local_transport(client)
    caller = transport.caller
    if not is_logged(error):
        principal = transport.principal or caller.principal()
        caller.record(principal, CallRecord(operation, caller.interface), error)


def watch(store: Reticent, watcher: Callable[[CallRecord], object]) -> None:
    store._caller.environment.on_end.append(lambda call: watcher(call.record))


def settings_of(store: Reticent) -> Settings:
    return store._runtime.settings


def cache_bytes(store: Reticent) -> int:
    return store._runtime.kept.size


def warm_up(store: Reticent) -> None:
    store._runtime.open()
    store._runtime.embedding.prepare()
    if store._runtime.reranking is not None:
        store._runtime.reranking.prepare()


def warm_up_meanwhile(store: Reticent) -> None:
    store._runtime.background.start("warm up", lambda: warm_up(store))


def check_ready(store: Reticent) -> None:
    try:
        store._runtime.database.rows("ping")
    except Unavailable as error:
        # Anyone may ask, and the cause names the database's host and role.
        log.warning("Not ready. %s", error)
        raise Unavailable("The database does not answer. The server's log says why.") from None


def keep_up(store: Reticent, *, with_jobs: bool) -> None:
    """Run every tenant's upkeep in the background, until the store is closed."""
    store._runtime.worker.start(with_scheduled_jobs=with_jobs)


def with_caller(store: Reticent, **changes: Any) -> Reticent:
    return Reticent._on(replace(store._caller, **changes), is_view=True)


def within_share(store: Reticent, shares: Shares) -> Reticent:
    return with_caller(store, database=TenantDatabase(store._caller.database, shares, store.tenant))


def behind_link(store: Reticent, id: str, expires: str, signature: str) -> tuple[Reticent, ExportRequest]:
    """Return the store as a signed link may use it, and the export that the link is for."""
    credential, wanted = exports.verify_link(store._runtime.database, id, expires, signature)
    return with_caller(store, credential=credential), wanted
