"""Finds and repairs drift: derived data that disagrees with the memories, the access log or the embedding model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from reticent.core.call import Call
from reticent.diagnostics.health_models import Drift, DriftKind, DriftQuery, Finding
from reticent.diagnostics.inspection import Inspector
from reticent.embeddings import queue as vectors
from reticent.embeddings.pipeline import embed_queued
from reticent.embeddings.service import Embeddings
from reticent.errors import DatabaseDown, Unavailable
from reticent.providers.embedding import EmbeddingModel, Vectors

T = TypeVar("T")

_EXAMPLES = 20
_TEXTS_AT_ONCE = 100
_REPAIRS_AT_ONCE = 2_000
# An endpoint, or another processor, may give one text slightly different vectors. This is a cosine of 0.95.
_MAX_DISTANCE = 0.1**0.5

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


class Fault(NamedTuple):
    kind: DriftKind
    table: str
    # For the kind `tallies`, this is a space's id.
    entry: int | None
    id: str | None


@dataclass(frozen=True)
class DriftChecker:
    embeddings: Embeddings
    drop_caches: Callable[[], None]

    def scan(self, inspector: Inspector, query: DriftQuery) -> tuple[Drift, set[Fault]]:
        """Return the report, and the single faults that `repair` takes."""
        model, unchecked = self.embeddings.current_model(inspector.database, inspector.call.tenant), None
        faults = {Fault(*row) for row in inspector.rows("drift")}
        sample, versions = inspector.rows("drift_sample", most=None if query.full else query.sample)[0]
        recorded = vectors.active_model(inspector.database, inspector.call.tenant)
        if is_other_model := recorded not in (None, model.name):
            unchecked = f"Vectors were not compared with their text, since {recorded!r} made them."
        for entries in _batches(sample, _TEXTS_AT_ONCE):
            texts = [_Text(*row) for row in inspector.rows("drift_texts", entries=entries)]
            faults |= {Fault("postings", "postings", *text[:2]) for text in texts if not text.has_right_terms}
            if unchecked is None:
                try:
                    faults |= {
                        Fault("vectors", "vectors", *text[:2]) for text in _wrong_vectors(model, texts)
                    }
                except Unavailable as error:
                    unchecked = f"Vectors were not compared with their text. {error}"

        grouped = defaultdict(list)
        for fault in faults:
            grouped[fault.kind, fault.table].append(fault.id)
        findings = [
            _finding(kind, table, len(ids), sorted(set(filter(None, ids))))
            for (kind, table), ids in grouped.items()
        ]
        findings += [_finding("model", "vectors", versions, [])] if is_other_model else []
        findings.sort(key=lambda finding: (get_args(DriftKind).index(finding.kind), finding.table))
        return Drift(findings, versions, len(sample), inspector.redact(unchecked)), faults

    def repair(self, call: Call, drift: Drift, faults: set[Fault]) -> Drift:
        """Each batch is one transaction, so a repair can be stopped and run again."""
        database, tenant = call.database, call.tenant
        indexed = {f.entry for f in faults if f.entry and f.table not in ("usage", "tallies", "memories")}
        stale = {fault.entry for fault in faults if fault.kind == "vectors"}
        # Every batch recounts the spaces, even an empty one.
        recount: list[list[int]] = [[]] if any(fault.kind == "tallies" for fault in faults) else []
        for entries in list(_batches(sorted(indexed), _REPAIRS_AT_ONCE)) or recount:
            database.rows("repair_index", tenant=tenant, entries=entries, stale=list(stale & set(entries)))
        for query, kinds in (("repair_usage", ("uses", "confidence")), ("repair_orphans", ("orphans",))):
            for ids in _batches(list({f.id for f in faults if f.kind in kinds and f.id}), _REPAIRS_AT_ONCE):
                database.rows(query, tenant=tenant, ids=ids)
        if any(fault.kind == "expired" for fault in faults):
            while any(database.rows("expire", tenant=tenant)[0]):
                pass
        is_embedded = not indexed or self._embed_again(call)
        self.drop_caches()
        return replace(drift, findings=[_after_repair(finding, is_embedded) for finding in drift.findings])

    def _embed_again(self, call: Call) -> bool:
        model, queue = self.embeddings.model_and_queue(call.database, call.tenant)
        try:
            embed_queued(model, queue)
        except DatabaseDown:
            raise
        except Unavailable:
            return False
        return vectors.active_model(call.database, call.tenant) == model.name


class _Text(NamedTuple):
    """A row of the query drift_texts."""

    entry: int
    id: str
    text: str
    speaker: str | None
    vectors: list[bytes]
    has_right_terms: bool


def _wrong_vectors(model: EmbeddingModel, texts: list[_Text]) -> list[_Text]:
    model.prepare()
    embedded = [text for text in texts if text.vectors]
    differing = _find_stale_vectors(
        model, embedded, [model.parts(text.text, text.speaker) for text in embedded]
    )
    # A writer that uses the SQL functions supplies one vector for the whole text, without its speaker.
    single = [text for text in differing if len(text.vectors) == 1]
    wrong = _find_stale_vectors(model, single, [[text.text.strip() or "."] for text in single])
    return wrong + [text for text in differing if len(text.vectors) > 1]


def _find_stale_vectors(model: EmbeddingModel, texts: list[_Text], parts: list[list[str]]) -> list[_Text]:
    """Embed each text's parts, and return the texts whose stored vectors differ."""
    if not texts:
        return []
    fresh = model.texts([part for group in parts for part in group])
    by_text = np.split(fresh, np.cumsum([len(group) for group in parts[:-1]], dtype=int))
    return [text for text, own in zip(texts, by_text, strict=True) if not _vectors_match(text.vectors, own)]


def _vectors_match(stored: list[bytes], fresh: Vectors) -> bool:
    if [len(part) for part in stored] != [2 * fresh.shape[1]] * len(fresh):
        return False
    numbers = np.frombuffer(b"".join(stored), ">f2").reshape(fresh.shape)
    return bool(np.linalg.norm(numbers - fresh, axis=1).max() <= _MAX_DISTANCE)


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
