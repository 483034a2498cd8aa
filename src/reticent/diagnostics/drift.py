"""Finds what disagrees with the memories, the log or the model, and repairs it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from reticent.db.database import Row
from reticent.diagnostics.health_models import Drift, DriftKind, DriftQuery, Finding
from reticent.diagnostics.inspection import Inspector
from reticent.embeddings import queue as vectors
from reticent.embeddings.pipeline import embed_waiting
from reticent.errors import DatabaseDown, Unavailable
from reticent.providers.embedding import Embedding, Vectors

T = TypeVar("T")

_EXAMPLES = 20
_TEXTS_AT_ONCE = 100
_REPAIRS_AT_ONCE = 2_000
# An endpoint, or another processor, may give one text slightly different vectors. This is a cosine of 0.95.
_FARTHEST = 0.1**0.5

_SENTENCES: dict[DriftKind, str] = {
    "uses": "Use counts disagree with the access log.",
    "confidence": "Confidence disagrees with the uses and ratings in the access log.",
    "postings": "The keyword index does not match the text.",
    "tallies": "The recorded sizes of spaces do not match the index.",
    "vectors": "Vectors are missing, or do not match the text or the model.",
    "model": "The vectors were made by another model than the one that is set.",
    "orphans": "Rows remain of memories that are gone or forgotten.",
    "expired": "Expired or forgotten memories are more than a day overdue for clean-up.",
}
_FIXES: dict[DriftKind, str] = {
    "model": "Set RETICENT_EMBEDDER back, or run: reticent reembed",
    "expired": "Run: reticent repair. To keep up, run `reticent worker`, or `reticent jobs run` daily.",
}


class _Fault(NamedTuple):
    kind: DriftKind
    table: str
    # For `tallies`, a space.
    entry: int | None
    id: str | None


@dataclass
class Survey:
    """One look at a tenant."""

    inspector: Inspector
    embedding: Embedding
    _faults: set[_Fault] = field(default_factory=set)
    _unchecked: str | None = None

    def find(self, query: DriftQuery) -> Drift:
        inspector = self.inspector
        self._faults = {_Fault(*row) for row in inspector.rows("drift")}
        sample, versions = inspector.rows("drift_sample", most=None if query.full else query.sample)[0]
        recorded = vectors.active_model(inspector.database, inspector.principal.tenant)
        if is_foreign := recorded not in (None, self.embedding.name):
            self._unchecked = f"Vectors were not compared with their text, since {recorded!r} made them."
        for entries in _batches(sample, _TEXTS_AT_ONCE):
            self._compare(inspector.rows("drift_texts", entries=entries))

        grouped = defaultdict(list)
        for fault in self._faults:
            grouped[fault.kind, fault.table].append(fault)
        findings = [
            _finding(kind, table, len(faults), sorted({fault.id for fault in faults if fault.id}))
            for (kind, table), faults in grouped.items()
        ]
        findings += [_finding("model", "vectors", versions, [])] if is_foreign else []
        findings.sort(key=lambda one: (get_args(DriftKind).index(one.kind), one.table))
        return Drift(findings, versions, len(sample), inspector.redacted(self._unchecked))

    def repair(self, found: Drift) -> Drift:
        """Repair what `find` has just returned. Each batch is a transaction, so it can be stopped and run again."""
        database, tenant = self.inspector.database, self.inspector.principal.tenant
        faults = self._faults
        indexed = {f.entry for f in faults if f.entry and f.table not in ("usage", "tallies", "memories")}
        stale = {fault.entry for fault in faults if fault.kind == "vectors"}
        # Any batch counts the spaces again, an empty one too.
        recount: list[list[int]] = [[]] if any(fault.kind == "tallies" for fault in faults) else []
        for entries in list(_batches(sorted(indexed), _REPAIRS_AT_ONCE)) or recount:
            database.rows("repair_index", tenant=tenant, entries=entries, stale=list(stale & set(entries)))
        for query, kinds in (("repair_usage", ("uses", "confidence")), ("repair_orphans", ("orphans",))):
            for ids in _batches(list({f.id for f in faults if f.kind in kinds and f.id}), _REPAIRS_AT_ONCE):
                database.rows(query, tenant=tenant, ids=ids)
        if any(fault.kind == "expired" for fault in faults):
            while any(database.rows("expire", tenant=tenant)[0]):
                pass
        is_embedded = not indexed or self._embed_again()
        return replace(found, findings=[_after_repair(one, is_embedded) for one in found.findings])

    def _embed_again(self) -> bool:
        queue = vectors.Queue(self.inspector.database, self.inspector.principal.tenant, self.embedding.name)
        try:
            embed_waiting(self.embedding, queue)
        except DatabaseDown:
            raise
        except Unavailable:
            return False
        return vectors.active_model(queue.database, queue.tenant) == self.embedding.name

    def _compare(self, rows: list[Row]) -> None:
        self._faults |= {_Fault("postings", "postings", *row[:2]) for row in rows if not row[5]}
        if self._unchecked is not None:
            return
        try:
            self.embedding.prepare()
            rows = self._differing([row for row in rows if row[4]], whole=False)
            # Through SQL, a writer brings one vector for all of a text, without its speaker.
            wrong = [row for row in rows if len(row[4]) > 1]
            wrong += self._differing([row for row in rows if len(row[4]) == 1], whole=True)
        except Unavailable as error:
            self._unchecked = f"Vectors were not compared with their text. {error}"
        else:
            self._faults |= {_Fault("vectors", "vectors", *row[:2]) for row in wrong}

    def _differing(self, rows: list[Row], *, whole: bool) -> list[Row]:
        if not rows:
            return []
        parts = [[row[2].strip() or "."] if whole else self.embedding.parts(row[2], row[3]) for row in rows]
        made = self.embedding.texts([part for some in parts for part in some])
        each = np.split(made, np.cumsum([len(some) for some in parts[:-1]], dtype=int))
        return [row for row, fresh in zip(rows, each, strict=True) if not _agree(row[4], fresh)]


def _agree(stored: list[bytes], fresh: Vectors) -> bool:
    if [len(part) for part in stored] != [2 * fresh.shape[1]] * len(fresh):
        return False
    numbers = np.frombuffer(b"".join(stored), ">f2").reshape(fresh.shape)
    return bool(np.linalg.norm(numbers - fresh, axis=1).max() <= _FARTHEST)


def _finding(kind: DriftKind, table: str, count: int, ids: list[str]) -> Finding:
    return Finding(
        kind, table, count, ids[:_EXAMPLES], _SENTENCES[kind], _FIXES.get(kind, "Run: reticent repair")
    )


def _after_repair(finding: Finding, is_embedded: bool) -> Finding:
    if finding.kind == "vectors" and not is_embedded:
        return replace(finding, fix="They are queued, and wait for the embedder. Run: reticent debug doctor")
    return replace(finding, repaired=finding.kind != "model")


def _batches(items: Sequence[T], size: int) -> Iterator[list[T]]:
    return (list(items[start : start + size]) for start in range(0, len(items), size))
