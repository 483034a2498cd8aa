"""The nightly job: it summarises sessions, merges duplicate notes, and opens reviews of notes that are only similar."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.consolidation import similarity
from reticent.consolidation.summaries import Summariser
from reticent.embeddings.scale import STANDARD, Scale
from reticent.jobs.models import Counts
from reticent.jobs.runs import JobDefinition, JobRun

# The least cosine for each kind of review, on the default model's scale.
_CONTRADICTION_COSINE, _PATTERN_COSINE, _LOOKALIKE_COSINE = 0.7, 0.8, 0.88
_MIN_PROJECTS = 3
_NEAREST = 3
_COSINES_PER_BLOCK = 2_000_000
# Notes from shortly before the last run count as new, because they may have had no vector then.
_OVERLAP = timedelta(days=2)


class _Note(NamedTuple):
    entry: int
    text: str
    key: str | None
    project: str | None
    is_new: bool
    attributes_hash: str
    vector: bytes | None


def consolidate_job(summariser: Summariser) -> JobDefinition:
    return JobDefinition("consolidate", "0 3 * * *", partial(_consolidate, summariser))


def _consolidate(summariser: Summariser, run: JobRun) -> Counts:
    counts = Counter(summaries=0, merges=0, lookalikes=0, contradictions=0, patterns=0)
    counts.update(summariser.summarise(run, run.rows("sessions_to_summarise")))
    since = run.last_success and run.last_success - _OVERLAP
    scale = next((Scale(*row) for row in run.rows("model_scale")), STANDARD)
    for (space,) in run.rows("spaces_with_new_notes", since=since):
        notes = _current_notes(run, [space], since)
        distinct = _merge_duplicates(run, notes)
        counts["merges"] += len(notes) - len(distinct)
        for note, neighbours in _nearest(run, distinct, scale, _CONTRADICTION_COSINE):
            if review := _review_for(note, neighbours[:_NEAREST]):
                kind, other = review
                counts[f"{kind}s"] += _open_review(run, kind, sorted([note, other]))
    shared = _current_notes(run, [id for (id,) in run.rows("shared_project_spaces")], since)
    # A note is in one review of a pattern at most, so the database need not be asked about it again.
    reviewed = {entry for (entry,) in run.rows("notes_in_patterns")}
    read = lru_cache(10_000)(similarity.words_of)
    for note, neighbours in _nearest(run, shared, scale, _PATTERN_COSINE):
        sources = [] if note.entry in reviewed else _pattern(note, neighbours, read)
        entries = {source.entry for source in sources}
        if (
            len(sources) >= _MIN_PROJECTS
            and reviewed.isdisjoint(entries)
            and _open_review(run, "pattern", sources)
        ):
            counts["patterns"] += 1
            reviewed |= entries
    counts.update(summariser.judge_contradictions(run))
    return {**counts, "cooled": run.count("cool")}


def _current_notes(run: JobRun, spaces: list[int], since: datetime | None) -> list[_Note]:
    return [_Note(*row) for row in run.rows("current_notes", spaces=spaces, since=since)]


def _open_review(run: JobRun, kind: str, notes: list[_Note]) -> int:
    """Return 1, or 0 if these notes have had such a review. For a merge, this also retires the duplicate."""
    return run.count("open_review", kind=kind, entries=[note.entry for note in notes])


def _merge_duplicates(run: JobRun, notes: list[_Note]) -> list[_Note]:
    """Merge each note into the first that says the same, and return those that remain."""
    originals: dict[object, _Note] = {}
    remaining = []
    for note in notes:
        original = originals.setdefault((note.attributes_hash, similarity.normalise(note.text)), note)
        if original is note or not _open_review(run, "merge", [original, note]):
            remaining.append(note)
    return remaining


def _review_for(note: _Note, neighbours: list[tuple[_Note, float]]) -> tuple[str, _Note] | None:
    for other, cosine in neighbours:
        # Two notes that both have a key are about different things.
        if note.key is None or other.key is None:
            if similarity.seem_to_disagree(note.text, other.text):
                return "contradiction", other
            if cosine >= _LOOKALIKE_COSINE:
                return "lookalike", other
    return None


def _pattern(
    note: _Note, neighbours: list[tuple[_Note, float]], read: Callable[[str], dict[str, str]]
) -> list[_Note]:
    """Return the note, and the nearest that agrees with it from each other project."""
    by_project = {note.project: note}
    for other, _ in neighbours:
        if other.project not in by_project and not similarity.seem_to_disagree(note.text, other.text, read):
            by_project[other.project] = other
    return list(by_project.values())


def _nearest(
    run: JobRun, notes: list[_Note], scale: Scale, min_cosine: float
) -> Iterator[tuple[_Note, list[tuple[_Note, float]]]]:
    """Yield each new note that has neighbours, with up to 50 of them and their cosines, closest first."""
    notes = [note for note in notes if note.vector is not None]
    new = [index for index, note in enumerate(notes) if note.is_new]
    if len(notes) < 2 or not new:
        return
    vectors = (
        np.frombuffer(b"".join(note.vector or b"" for note in notes), ">f2")
        .reshape(len(notes), -1)
        .astype(np.float32)
    )
    threshold = STANDARD.convert(np.array([min_cosine], np.float32), scale)[0]
    step = max(_COSINES_PER_BLOCK // len(notes), 1)
    for start in range(0, len(new), step):
        run.heartbeat()
        block = new[start : start + step]
        cosines: NDArray[np.float32] = vectors[block] @ vectors.T
        cosines[np.arange(len(block)), block] = -1
        for index, row in zip(block, cosines, strict=True):
            close = np.flatnonzero(row >= threshold)
            close = close[np.argsort(-row[close], kind="stable")[:50]]
            if len(close):
                mapped = scale.convert(row[close], STANDARD).tolist()
                yield notes[index], list(zip((notes[other] for other in close), mapped, strict=True))
