"""The nightly tidying: summaries, merges, and what people should look at. Likeness alone never retires a note."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.consolidation import asking, likeness
from reticent.consolidation.summaries import Digests
from reticent.embeddings.scale import STANDARD, Scale
from reticent.jobs.runs import Counts, JobRun

# Cosines, on the default model's scale.
_MAY_DISAGREE, _RECURS, _ALIKE = 0.7, 0.8, 0.88
_FEWEST_PROJECTS = 3
_NEAREST = 3
_BLOCK = 2_000_000
# A note of the last run's time may have been waiting for its vector.
_OVERLAP = timedelta(days=2)


class _Note(NamedTuple):
    entry: int
    text: str
    key: str | None
    project: str | None
    is_new: bool
    sameness: str
    vector: bytes | None


def consolidate(means: asking.Means, run: JobRun) -> Counts:
    counts = Counter(dict.fromkeys(("summaries", "merges", "lookalikes", "contradictions", "patterns"), 0))
    digests = Digests(means, run, counts)
    digests.summarise(run.rows("sessions_to_summarise"))
    since = run.last_success and run.last_success - _OVERLAP
    scale = next((Scale(*row) for row in run.rows("model_scale")), STANDARD)

    def flag(kind: str, notes: list[_Note]) -> bool:
        is_new = run.count("flag", kind=kind, entries=[note.entry for note in notes])
        counts[f"{kind}s"] += is_new
        return bool(is_new)

    def notes_in(spaces: list[int]) -> list[_Note]:
        return [_Note(*row) for row in run.rows("current_notes", spaces=spaces, since=since)]

    for (space,) in run.rows("spaces_with_new_notes", since=since):
        kept: dict[object, _Note] = {}
        left = []
        for note in notes_in([space]):
            first = kept.setdefault((note.sameness, likeness.essence(note.text)), note)
            if first is note or not flag("merge", [first, note]):
                left.append(note)
        for note, near in _nearest(run, left, scale, _MAY_DISAGREE):
            if verdict := _verdict(note, near[:_NEAREST]):
                flag(verdict[0], sorted([note, verdict[1]]))
    for note, near in _nearest(
        run, notes_in([id for (id,) in run.rows("shared_project_spaces")]), scale, _RECURS
    ):
        if len(sources := _pattern(note, near)) >= _FEWEST_PROJECTS:
            flag("pattern", sources)
    digests.judge()
    return {**counts, "cooled": run.count("cool")}


def _verdict(note: _Note, near: list[tuple[_Note, float]]) -> tuple[str, _Note] | None:
    for other, cosine in near:
        # Two keys say that these are two facts.
        if note.key is None or other.key is None:
            if likeness.seem_to_disagree(note.text, other.text):
                return "contradiction", other
            if cosine >= _ALIKE:
                return "lookalike", other
    return None


def _pattern(note: _Note, near: list[tuple[_Note, float]]) -> list[_Note]:
    """Return the note, and the nearest that agrees with it from each other project."""
    by_project = {note.project: note}
    for other, _ in near:
        if other.project not in by_project and not likeness.seem_to_disagree(note.text, other.text):
            by_project[other.project] = other
    return list(by_project.values())


def _nearest(
    run: JobRun, notes: list[_Note], scale: Scale, least: float
) -> Iterator[tuple[_Note, list[tuple[_Note, float]]]]:
    """Yield each new note that has close ones, with up to 50 of those, the closest first."""
    notes = [note for note in notes if note.vector is not None]
    new = [index for index, note in enumerate(notes) if note.is_new]
    if len(notes) < 2 or not new:
        return
    vectors = (
        np.frombuffer(b"".join(note.vector or b"" for note in notes), ">f2")
        .reshape(len(notes), -1)
        .astype(np.float32)
    )
    threshold = STANDARD.mapped(np.array([least], np.float32), scale)[0]
    step = max(_BLOCK // len(notes), 1)
    for start in range(0, len(new), step):
        run.go_on()
        some = new[start : start + step]
        cosines: NDArray[np.float32] = vectors[some] @ vectors.T
        cosines[np.arange(len(some)), some] = -1
        for index, row in zip(some, cosines, strict=True):
            close = np.flatnonzero(row >= threshold)
            close = close[np.argsort(-row[close], kind="stable")[:50]]
            if len(close):
                mapped = scale.mapped(row[close], STANDARD).tolist()
                yield notes[index], list(zip((notes[other] for other in close), mapped, strict=True))
