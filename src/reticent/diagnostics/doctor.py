"""Checks all that a store depends on. It needs none of it to work, and migrates nothing."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, NamedTuple

from reticent.core.credentials import Credential
from reticent.db.pool import Pool
from reticent.db.schema import runner
from reticent.diagnostics.health_models import Check
from reticent.errors import Conflict, ReticentError, public_name
from reticent.jobs import schedule
from reticent.providers.embedding import Embedding
from reticent.settings import Settings

_LATE = timedelta(hours=1)
_MB = 2**20
_LITTLE_ROOM, _NO_ROOM = 1024 * _MB, 100 * _MB
_MIGRATE = "Run: reticent db migrate"
_RUN_JOBS = "Keep `reticent serve` or `reticent worker` running, or run daily: reticent jobs run"

Verdict = tuple[Any, str, str | None]


class _Server(NamedTuple):
    number: int
    version: str
    encoding: str
    is_read_only: bool
    size: int
    pgvector: str | None
    available_pgvector: str | None


@dataclass
class Doctor:
    database: Pool
    settings: Settings
    embedding: Embedding
    credential: Credential
    is_up: bool = False
    is_migrated: bool = False

    def checks(self) -> list[Check]:
        where = (
            "Read postgres/server.log in RETICENT_HOME."
            if self.database.is_private
            else "Start the server, or correct RETICENT_DATABASE_URL."
        )
        owner = "Connect as the role that set Reticent up."
        return [
            self._check("database", self._database, where),
            self._check("extension", self._extension, where, self.is_up),
            self._check("migrations", self._migrations, owner, self.is_up),
            self._check("row_security", self._row_security, owner, self.is_migrated),
            self._check("model", self._model, "Check RETICENT_EMBEDDER, and its URL, key or files."),
            self._check("jobs", self._jobs, owner, self.is_migrated),
            self._check("disk", self._disk, "Check RETICENT_HOME."),
        ]

    def _check(self, name: Any, look: Callable[[], Verdict], fix: str, is_possible: bool = True) -> Check:
        if not is_possible:
            return Check(
                name, "skipped", f"It needs {'the current schema' if self.is_up else 'the database'}."
            )
        try:
            return Check(name, *look())
        except (ReticentError, OSError) as error:
            # The cause may name hosts, roles and paths.
            hint = f"It failed with {public_name(error)}. `reticent debug doctor` on the server says why."
            return Check(name, "failed", str(error) if self.credential.is_the_databases else hint, fix)

    @cached_property
    def _server(self) -> _Server:
        return _Server(*self.database.rows("server_state")[0])

    def _database(self) -> Verdict:
        # The pool would hide the cause behind its own wait.
        with self.database.direct():
            server = self._server
        self.is_up = True
        if server.number < 150_000:
            return "failed", f"PostgreSQL {server.version} is too old.", "Upgrade it to 15 or newer."
        if server.encoding != "UTF8":
            return "failed", f"It is encoded in {server.encoding}.", "Use a database made with ENCODING UTF8."
        if server.is_read_only:
            fix = "Connect to the primary, with default_transaction_read_only off."
            return "failed", "It is read-only, and even a recall writes to the log.", fix
        return "ok", f"PostgreSQL {server.version} answers.", None

    def _extension(self) -> Verdict:
        installed, available = self._server.pgvector, self._server.available_pgvector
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
            state = self.database.attempt(runner.read_state)
        except Conflict as error:
            finding, _, fix = str(error).rpartition(". ")
            return "failed", f"{finding}.", fix
        self.is_migrated = state.is_current
        return ("ok", str(state), None) if state.is_current else ("failed", str(state), _MIGRATE)

    def _row_security(self) -> Verdict:
        if faults := self.database.rows("security_faults"):
            findings, statements = zip(*faults, strict=True)
            return "failed", " ".join(findings), f"Run as a superuser: {'; '.join(statements)}"
        if leaking := [name for (name,) in self.database.rows("leaking_tables")]:
            fix = (
                "Drop each policy in pg_policies, and each role membership, that the migrations did not make."
            )
            return "failed", f"Outside any scope, the restricted role can read {', '.join(leaking)}.", fix
        return "ok", "Every table forces it, and outside a scope the restricted role reads nothing.", None

    def _model(self) -> Verdict:
        self.embedding.prepare()
        name, size = self.embedding.name, self.embedding.probe()
        rows = self.database.rows("model_state", tenant=self.credential.tenant) if self.is_migrated else []
        for recorded, dimensions, is_active, waiting in rows:
            if not is_active:
                finding = f"The move to {recorded!r} is unfinished, with {waiting:,} texts to go."
                return "warning", finding, "Unless it is under way, run again: reticent reembed"
            if recorded not in (None, name) or dimensions not in (None, size):
                finding = (
                    f"The vectors are those of {recorded!r} ({dimensions}), and {name!r} ({size}) is set."
                )
                return "failed", finding, "Set RETICENT_EMBEDDER back, or run: reticent reembed"
            if waiting:
                return "warning", f"Texts that wait for vectors: {waiting:,}.", "Run: reticent jobs run embed"
        return "ok", f"{name!r} answers, with {size} dimensions.", None

    def _jobs(self) -> Verdict:
        tenant = self.credential.tenant
        if failing := [job for job in schedule.listed(self.database, tenant) if job.failures]:
            finding = " ".join(
                f"The job {job.name} failed, {job.failures} in a row: {job.error}" for job in failing
            )
            return "failed", finding, f"Mend the cause, then run: reticent jobs run {failing[0].name}"
        before = self.database.value("now") - _LATE
        late = [
            name
            for name, job in schedule.JOBS.items()
            if job.schedule != schedule.ALWAYS
            and (tenant,) in self.database.rows("tenants_due", job=name, due_at=job.last_due(before))
        ]
        if late:
            return "warning", f"These jobs are overdue: {', '.join(late)}.", _RUN_JOBS
        return "ok", "No job is failing or overdue.", None

    def _disk(self) -> Verdict:
        is_told = self.is_up and self.credential.is_the_databases
        size = f" The database takes {self._server.size // _MB:,} MB." if is_told else ""
        if not self.database.is_private:
            return (
                "skipped",
                f"PostgreSQL does not tell its free space.{size}",
                "Watch it at the database's host.",
            )
        home = self.settings.home.expanduser().absolute()
        free = shutil.disk_usage(
            next(path for path in (home / "postgres", home, *home.parents) if path.exists())
        ).free
        finding = f"{free // _MB:,} MB are free.{size}"
        if free >= _LITTLE_ROOM:
            return "ok", finding, None
        fix = "Free some space, or stop the server and move RETICENT_HOME to a larger disk."
        return "failed" if free < _NO_ROOM else "warning", finding, fix
