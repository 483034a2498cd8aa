"""Ingests a folder, and forgets each earlier copy of its files that has more readers than the rules now allow."""

import hashlib
import json
from collections.abc import Set
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from reticent.core.call import Call
from reticent.core.fields import Audience
from reticent.core.tags import tag_keys
from reticent.documents.models import IngestReport, IngestRequest, Placement
from reticent.documents.storage import TEAM_WIDE, StoredDocument, default_visibility, stored_documents
from reticent.errors import DatabaseDown, Forbidden, NotFound, ReticentError
from reticent.files import paths

if TYPE_CHECKING:
    from reticent.documents.ingestion import Ingester

_VANISHED = "its file has vanished"


class FolderSync:
    """One run over a folder."""

    def __init__(
        self, call: Call, request: IngestRequest, ingester: "Ingester", folder: Path, walk: paths.Walk
    ) -> None:
        self._call, self._ingester, self._walk = call, ingester, walk
        self._request = _with_checked_audiences(call, request)
        self._prefix = paths.prefix_of(folder, request.name)
        self._own_project = call.principal.scope_value("project")
        # Stored with each file that a rule places in another project, so that it is found after the rule is gone.
        self._folder_id = hashlib.sha256(json.dumps([self._own_project, self._prefix]).encode()).hexdigest()[
            :16
        ]
        self._forgotten_because: dict[str, str] = {}

    def run(self, unchanged: Set[str] = frozenset()) -> IngestReport:
        """The `unchanged` files are not read again."""
        request, principal = self._request, self._call.principal
        projects = dict.fromkeys(
            [self._own_project, *(rule.project for rule in request.rules if rule.project)]
        )
        for project in projects:
            # This refuses an unknown project before anything is stored.
            stored_documents(self._call.database, principal.with_fields(project=project), self._prefix)
        placements = {path: self._placement(path) for path in sorted(self._walk.files)}
        placements = {path: placement for path, placement in placements.items() if not placement.skip}
        reports, done = [self._report_walk()], 0
        for project in projects:
            with self._call_in(project) as call:
                for path in (path for path in placements if placements[path].project == project):
                    request.progress(done, len(placements))
                    done += 1
                    if path not in unchanged:
                        reports.append(self._store(call, path, placements[path]))
                self._forget_outdated(call, stored_documents(call.database, call.principal, self._prefix))
        earlier_projects = self._call.rows("projects_placed_by", folder_id=self._folder_id)
        reports += [
            self._leave_project(project) for (project,) in earlier_projects if project not in projects
        ]
        request.progress(done, len(placements))
        return self._add_forgotten(IngestReport.merge(reports))

    def _placement(self, path: str) -> Placement:
        return self._request.placement(path, self._own_project)

    def _call_in(self, project: str | None) -> AbstractContextManager[Call]:
        """The work in each other project is a call of its own in the access log."""
        call = self._call
        if project == self._own_project:
            return nullcontext(call)
        return call.caller.begin(call.operation, call.principal.with_fields(project=project))

    def _report_walk(self) -> IngestReport:
        walk = self._walk
        failed = {path: cause for path, cause in walk.failed.items() if not self._placement(path).skip}
        links = [path for path in walk.links if not self._placement(path).skip]
        report = IngestReport.of_walk(replace(walk, failed=failed, links=links), self._prefix)
        report.warnings.extend(
            f"The rule for {rule.path!r} matches no file."
            for rule in self._request.rules
            if not any(map(rule.covers, [*walk.files, *walk.failed, *walk.links]))
        )
        return report

    def _store(self, call: Call, path: str, placement: Placement) -> IngestReport:
        placed_by = {"placed_by": self._folder_id} if placement.project != self._own_project else {}
        request = self._request.model_copy(
            update={
                "path": self._walk.files[path],
                "progress": paths.ignore_progress,
                "visibility": placement.visibility,
                "audience": placement.audience,
                "replace": placement.replace,
                "tags": placement.tags,
                "metadata": (self._request.metadata or {}) | placed_by,
            }
        )
        try:
            return self._ingester.store(call, request, self._prefix + path, path)
        except DatabaseDown:
            raise
        except ReticentError as error:
            return IngestReport(failed={self._prefix + path: str(error)})

    def _leave_project(self, project: str) -> IngestReport:
        """Forget what earlier rules placed in a project that no rule names now."""
        try:
            with self._call_in(project) as call:
                documents = stored_documents(call.database, call.principal, self._prefix)
                self._forget_outdated(
                    call, [found for found in documents if found.placed_by == self._folder_id]
                )
        except (Forbidden, NotFound) as error:
            return IngestReport(warnings=[f"What earlier rules put in {project!r} is still there. {error}"])
        return IngestReport()

    def _forget_outdated(self, call: Call, documents: list[StoredDocument]) -> None:
        for document in documents:
            if reason := self._reason_to_forget(call, document):
                # It may be gone already, because forgetting a document includes shared ones of the same name.
                with suppress(NotFound):
                    call.record.memory_ids.append(call.rows("withdraw_document", name=document.name)[0][0])
                self._forgotten_because[document.name] = reason

    def _reason_to_forget(self, call: Call, document: StoredDocument) -> str | None:
        path, project = document.name.removeprefix(self._prefix), call.principal.scope_value("project")
        exists = path in self._walk.files or path.startswith(tuple(self._walk.failed))
        placement = self._placement(path)
        visibility = placement.visibility or default_visibility(call.principal)
        # A colleague's document is touched only if storing the file would replace it.
        if not document.is_own and not (self._request.replace and exists and visibility in TEAM_WIDE):
            return None
        if not exists and self._request.prune:
            return _VANISHED
        if not exists and not any(rule.covers(path) for rule in self._request.rules):
            return None
        if placement.skip:
            return "a rule skips it"
        if placement.project != project:
            return f"it no longer belongs {f'in the project {project!r}' if project else 'outside a project'}"
        keeps_visibility = document.visibility in (visibility, "team" if visibility == "public" else None)
        if document.audience is not None:
            keeps_visibility = _keeps_audience(document.audience, placement, visibility)
        gains_restricted_tag = not tag_keys(document.missing_tags).isdisjoint(tag_keys(placement.tags))
        if document.visibility != "private" and (gains_restricted_tag or not keeps_visibility):
            return "it is now for fewer readers"
        return None

    def _add_forgotten(self, report: IngestReport) -> IngestReport:
        stored = {*report.new, *report.changed, *report.unchanged}
        for name, reason in sorted(self._forgotten_because.items()):
            if name in stored:
                report.warnings.append(f"{name}: Its earlier copy was forgotten, since {reason}.")
                continue
            report.forgotten.append(name)
            if reason != _VANISHED:
                report.warnings.append(
                    f"{name} was forgotten, since {reason}, and no new version was stored. "
                    "You can restore the document for 30 days."
                )
        return report


def _with_checked_audiences(call: Call, request: IngestRequest) -> IngestRequest:
    """Refuse an unknown name before anything is stored or forgotten, and resolve aliases as storing does."""

    def checked(audience: Audience | None) -> dict[str, object]:
        return {} if audience is None else {"audience": call.rows("audience_for", audience=audience)[0][0]}

    rules = [rule.model_copy(update=checked(rule.audience)) for rule in request.rules]
    return request.model_copy(update={"rules": rules, **checked(request.audience)})


def _keeps_audience(stored: Audience, placement: Placement, visibility: str) -> bool:
    """Whether a copy for a named audience may stay.

    It also stays if the new version was refused for changing the audience. Otherwise the next run would store that.
    """
    if placement.audience is None:
        return visibility == "public" or (placement.visibility is None and visibility != "private")
    old, new = _names_in(stored), _names_in(placement.audience)
    return old <= new or not (new <= old or placement.replace)


def _names_in(audience: Audience) -> set[str]:
    names = {f"user:{id}" for id in audience["users"]} | {f"group:{id}" for id in audience["groups"]}
    return names | {"staff"} if audience["staff"] else names
