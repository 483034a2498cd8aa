"""Health checks of all that a store depends on. They run even if the database is down, and migrate nothing."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from reticent.core.credentials import Credential
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.diagnostics.health_models import Check
from reticent.embeddings.language_move import LanguageMove
from reticent.embeddings.service import Embeddings
from reticent.errors import Conflict, ReticentError, public_name
from reticent.jobs.scheduler import Scheduler
from reticent.settings import Settings

_LATE = timedelta(hours=1)
_MB = 2**20
_LOW_SPACE, _CRITICAL_SPACE = 1024 * _MB, 100 * _MB
_MIGRATE = "Run: reticent db migrate"
_RUN_JOBS = "Keep `reticent serve` or `reticent worker` running, or run daily: reticent jobs run"

# A check's status, finding and fix.
Verdict = tuple[Any, str, str | None]


class _Server(NamedTuple):
    number: int
    version: str
    encoding: str
    is_read_only: bool
    size: int
    pgvector: str | None
    available_pgvector: str | None


@dataclass(frozen=True)
class Doctor:
    """It uses the pool directly, since opening the store would migrate the database, or fail."""

    pool: Pool
    settings: Settings
    embeddings: Embeddings
    language_move: LanguageMove
    jobs: Scheduler

    def run_checks(self, credential: Credential) -> list[Check]:
        server_fix = (
            "Read postgres/server.log in RETICENT_HOME."
            if self.pool.is_private
            else "Start the server, or correct RETICENT_DATABASE_URL."
        )
        role_fix = "Connect as the role that set Reticent up."
        try:
            # Connect directly first: the pool would report its own timeout instead of the cause.
            with self.pool.direct():
                server: _Server | None = _Server(*self.pool.rows("server_state")[0])
        except (ReticentError, OSError) as error:
            server, database = None, _failure("database", error, server_fix, credential)

        def check(
            name: Any, fix: str, test: Callable[..., Verdict], *arguments: object, can_run: object = True
        ) -> Check:
            if not can_run:
                return Check(
                    name, "skipped", f"It needs {'the current schema' if server else 'the database'}."
                )
            try:
                return Check(name, *test(*arguments))
            except (ReticentError, OSError) as error:
                return _failure(name, error, fix, credential)

        if server is not None:
            database = Check("database", *self._database(server))
        migrations = check("migrations", role_fix, self._migrations, can_run=server)
        is_migrated, tenant = migrations.status == "ok", credential.tenant
        return [
            database,
            check("extension", server_fix, self._extension, server, can_run=server),
            migrations,
            check("row_security", role_fix, self._row_security, can_run=is_migrated),
            check(
                "model",
                "Check RETICENT_EMBEDDER, and its URL, key or files.",
                self._model,
                tenant,
                is_migrated,
            ),
            check("jobs", role_fix, self._jobs, tenant, can_run=is_migrated),
            check(
                "disk", "Check RETICENT_HOME.", self._disk, server if credential.is_database_owner else None
            ),
        ]

    def _database(self, server: _Server) -> Verdict:
        if server.number < 150_000:
            return "failed", f"PostgreSQL {server.version} is too old.", "Upgrade it to 15 or newer."
        if server.encoding != "UTF8":
            return "failed", f"It is encoded in {server.encoding}.", "Use a database made with ENCODING UTF8."
        if server.is_read_only:
            fix = "Connect to the primary, with default_transaction_read_only off."
            return "failed", "It is read-only, and even a recall writes to the log.", fix
        return "ok", f"PostgreSQL {server.version} answers.", None

    def _extension(self, server: _Server) -> Verdict:
        installed, available = server.pgvector, server.available_pgvector
        if installed is None and available is None:
            return "failed", "The server has no pgvector.", "Install pgvector 0.8 or newer on the server."
        if installed is None:
            fix = f"{_MIGRATE}. If that is refused, run as a superuser: CREATE EXTENSION vector"
            return "failed", "pgvector is not enabled in this database.", fix
        if [int(part) for part in re.findall(r"\d+", installed)[:2]] < [0, 8]:
            fix = "Upgrade its package, then run as a superuser: ALTER EXTENSION vector UPDATE"
            return "failed", f"pgvector {installed} is older than 0.8.", fix
        return "ok", f"pgvector {installed} is enabled.", None

    def _migrations(self) -> Verdict:
        try:
            state = self.pool.attempt(runner.read_state)
        except Conflict as error:
            finding, _, fix = str(error).rpartition(". ")
            return "failed", f"{finding}.", fix
        return ("ok", str(state), None) if state.is_current else ("failed", str(state), _MIGRATE)

    def _row_security(self) -> Verdict:
        if faults := self.pool.rows("security_faults"):
            findings, statements = zip(*faults, strict=True)
            return "failed", " ".join(findings), f"Run as a superuser: {'; '.join(statements)}"
        if leaking := [name for (name,) in self.pool.rows("leaking_tables")]:
            fix = (
                "Drop each policy in pg_policies, and each role membership, that the migrations did not make."
            )
            return "failed", f"Outside any scope, the restricted role can read {', '.join(leaking)}.", fix
        return "ok", "Every table forces it, and outside a scope the restricted role reads nothing.", None

    def _model(self, tenant: str, is_migrated: bool) -> Verdict:
        model = self.embeddings.current_model(self.pool, tenant) if is_migrated else self.embeddings.model
        model.prepare()
        name, size = model.name, model.probe()
        rows = self.pool.rows("model_state", tenant=tenant) if is_migrated else []
        notice = self.language_move.notice(self.pool, tenant) if is_migrated else None
        for recorded, dimensions, revision, is_active, waiting in rows:
            if not is_active and not notice:
                finding = f"The move to {recorded!r} is unfinished, with {waiting:,} texts to go."
                return "warning", finding, "Unless it is under way, run again: reticent reembed"
            if not is_active:
                continue
            if recorded not in (None, name) or dimensions not in (None, size):
                finding = (
                    f"The vectors are those of {recorded!r} ({dimensions}), and {name!r} ({size}) is set."
                )
                return "failed", finding, "Set RETICENT_EMBEDDER back, or run: reticent reembed"
            if revision and model.revision not in (None, revision):
                finding = f"The vectors are those of {name!r} at revision {revision}, and {model.revision} is loaded."
                return (
                    "warning",
                    finding,
                    "Restart this process. If tenants differ, give each its own process.",
                )
            if waiting:
                return "warning", f"Texts that wait for vectors: {waiting:,}.", "Run: reticent jobs run embed"
        finding = f"{name!r} answers, with {size} dimensions."
        if notice is None:
            return "ok", finding, None
        return "warning" if notice.fix else "ok", f"{finding} {notice.finding}", notice.fix

    def _jobs(self, tenant: str) -> Verdict:
        if failing := [job for job in self.jobs.statuses(self.pool, tenant) if job.failures]:
            finding = " ".join(
                f"The job {job.name} failed, {job.failures} in a row: {job.error}" for job in failing
            )
            return "failed", finding, f"Fix the cause, then run: reticent jobs run {failing[0].name}"
        if late := [name for name, owner in self.jobs.due(self.pool, late_by=_LATE) if owner == tenant]:
            return "warning", f"These jobs are overdue: {', '.join(late)}.", _RUN_JOBS
        return "ok", "No job is failing or overdue.", None

    def _disk(self, server: _Server | None) -> Verdict:
        size = f" The database takes {server.size // _MB:,} MB." if server else ""
        if not self.pool.is_private:
            return (
                "skipped",
                f"PostgreSQL does not report its free space.{size}",
                "Watch it at the database's host.",
            )
        home = self.settings.home.expanduser().absolute()
        free = shutil.disk_usage(
            next(path for path in (home / "postgres", home, *home.parents) if path.exists())
        ).free
        finding = f"{free // _MB:,} MB are free.{size}"
        if free >= _LOW_SPACE:
            return "ok", finding, None
        fix = "Free some space, or stop the server and move RETICENT_HOME to a larger disk."
        return "failed" if free < _CRITICAL_SPACE else "warning", finding, fix


def _failure(name: Any, error: Exception, fix: str, credential: Credential) -> Check:
    # The message may name hosts, roles and paths, so a key sees only the error's type.
    hint = f"It failed with {public_name(error)}. `reticent debug doctor` on the server says why."
    return Check(name, "failed", str(error) if credential.is_database_owner else hint, fix)
