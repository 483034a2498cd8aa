"""Brings a folder into a scope, and leaves no copy of its files open to more people than its rules say."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from reticent.core.call_record import CallRecord
from reticent.core.principal import Principal
from reticent.core.tags import tag_keys
from reticent.documents import storage
from reticent.documents.ingestion import Ingestion
from reticent.documents.means import Means, moved
from reticent.documents.models import IngestOptions, IngestReport, Ruling, joined, report_of
from reticent.documents.storage import Copy
from reticent.errors import DatabaseDown, Forbidden, NotFound, ReticentError
from reticent.files import paths

_WATCH_SECONDS = 1.0
# The metadata by which a later run finds what a rule put in another project, when no rule names that any more.
_MARK = "placed_by"
_VANISHED = "its file has vanished"


class Sync:
    """One run over a folder. Its `unchanged` files are not read again."""

    def __init__(
        self,
        means: Means,
        principal: Principal,
        options: IngestOptions,
        folder: Path,
        walk: paths.Walk,
        unchanged: frozenset[str] = frozenset(),
    ) -> None:
        self._means, self._principal, self._options = means, principal, options
        self._walk, self._unchanged = walk, unchanged
        self._prefix = paths.prefix_of(folder, options.name)
        self._home = principal.named("project")
        self._mark = hashlib.sha256(json.dumps([self._home, self._prefix]).encode()).hexdigest()[:16]
        self._report = IngestReport()
        self._closed: dict[str, str] = {}

    def run(
        self,
        access: CallRecord,
        logged: Callable[[Principal], AbstractContextManager[CallRecord]],
        progress: paths.Progress = lambda done, total: None,
    ) -> IngestReport:
        """`access` is the call in the scope's own project, and `logged` begins one in another."""
        database, rules = self._means.database, self._options.rules
        named = dict.fromkeys([self._home, *(rule.project for rule in rules if rule.project)])
        # Asking in each place also refuses an unknown project, before anything is stored.
        held = {
            one: storage.own(database, moved(self._principal, project=one), self._prefix) for one in named
        }
        self._tell_of_walk()
        rulings = {path: self._ruling(path) for path in sorted(self._walk.files)}
        wanted = {path: ruling for path, ruling in rulings.items() if not ruling.skip}
        done = 0
        for project in named:
            principal = moved(self._principal, project=project)
            with nullcontext(access) if project == self._home else logged(principal) as call:
                ingestion = Ingestion(self._means, principal, self._options, call, None)
                for path in (path for path, ruling in wanted.items() if ruling.project == project):
                    progress(done, len(wanted))
                    done += 1
                    if path not in self._unchanged:
                        self._store(ingestion, path, wanted[path], held[project])
                self._report = joined(self._report, ingestion._ended())
                self._close(principal, call, storage.copies(database, principal, self._prefix))
        for project in storage.marked_projects(database, self._principal, self._mark):
            if project not in named:
                self._leave(project, logged)
        progress(done, len(wanted))
        return self._ended()

    def _ruling(self, path: str) -> Ruling:
        return self._options.ruling(path, self._home)

    def _tell_of_walk(self) -> None:
        walk, prefix = self._walk, self._prefix
        failed = {path: cause for path, cause in walk.failed.items() if not self._ruling(path).skip}
        links = [path for path in walk.links if not self._ruling(path).skip]
        self._report = report_of(replace(walk, failed=failed, links=links), prefix)
        self._report.warnings.extend(
            f"The rule for {rule.path!r} matches no file."
            for rule in self._options.rules
            if not any(map(rule.covers, [*walk.files, *walk.failed, *walk.links]))
        )

    def _store(self, ingestion: Ingestion, path: str, ruling: Ruling, held: set[str]) -> None:
        name, changes = self._prefix + path, {"visibility": ruling.visibility, "tags": ruling.tags}
        marked = {_MARK: self._mark} if ruling.project != self._home else {}
        metadata = (self._options.metadata or {}) | marked
        options = self._options.model_copy(update=changes | {"metadata": metadata})
        try:
            ingestion.store(self._walk.files[path], name, path, options, name in held)
        except DatabaseDown:
            raise
        except ReticentError as error:
            self._report.failed[name] = str(error)

    def _leave(self, project: str, logged: Callable[[Principal], AbstractContextManager[CallRecord]]) -> None:
        principal = moved(self._principal, project=project)
        try:
            with logged(principal) as call:
                copies = storage.copies(self._means.database, principal, self._prefix)
                self._close(principal, call, [copy for copy in copies if copy.mark == self._mark])
        except (Forbidden, NotFound) as error:
            self._report.warnings.append(f"What earlier rules put in {project!r} is still there. {error}")

    def _close(self, principal: Principal, access: CallRecord, copies: list[Copy]) -> None:
        for copy in copies:
            if cause := self._cause_to_forget(copy, principal):
                # Forgetting one takes its shared namesakes along.
                with suppress(NotFound):
                    database = self._means.database
                    access.memory_ids.append(storage.withdraw(database, principal, copy.name))
                self._closed[copy.name] = cause

    def _cause_to_forget(self, copy: Copy, principal: Principal) -> str | None:
        path, project = copy.name.removeprefix(self._prefix), principal.named("project")
        is_there = path in self._walk.files or path.startswith(tuple(self._walk.failed))
        ruling = self._ruling(path)
        usual = "chat" if principal.named("chat") else "private" if principal.named("user") else "team"
        visibility = ruling.visibility or usual
        # A colleague's is this folder's business only where storing the file would replace it.
        if not copy.is_own and not (self._options.replace and is_there and visibility in ("team", "public")):
            return None
        if not is_there and self._options.prune:
            return _VANISHED
        if not is_there and not any(rule.covers(path) for rule in self._options.rules):
            return None
        if ruling.skip:
            return "a rule skips it"
        if ruling.project != project:
            return f"it no longer belongs {f'in the project {project!r}' if project else 'outside a project'}"
        is_kept_in = copy.visibility == visibility or (copy.visibility, visibility) == ("team", "public")
        if copy.visibility != "private" and not (
            is_kept_in and tag_keys(copy.lacking).isdisjoint(tag_keys(ruling.tags))
        ):
            return "it is now for fewer readers"
        return None

    def _ended(self) -> IngestReport:
        report = self._report
        stored = {*report.new, *report.changed, *report.unchanged}
        for name, cause in sorted(self._closed.items()):
            if name in stored:
                report.warnings.append(f"{name}: Its earlier copy was forgotten, since {cause}.")
                continue
            report.forgotten.append(name)
            if cause != _VANISHED:
                report.warnings.append(
                    f"{name} was forgotten, since {cause}, and no new version was stored. "
                    "For 30 days, restore_document (documents restore) brings it back where it was."
                )
        return report


def settled(folder: Path, rules_file: Path | None = None) -> Iterator[paths.Walk]:
    """Yield the folder now, and after each change to it or its rules, once both have stood still for a moment."""

    def look() -> tuple[paths.Walk, bytes | None]:
        with suppress(OSError):
            return paths.walk(
                folder
            ), rules_file.read_bytes() if rules_file and rules_file.is_file() else None
        return paths.walk(folder), None

    told = before = look()
    yield told[0]
    while True:
        time.sleep(_WATCH_SECONDS)
        now = look()
        if now == before != told:
            yield (told := now)[0]
        before = now
