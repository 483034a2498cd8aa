"""Moves a tenant to another embedding model. The old vectors serve until the new ones are all there."""

from reticent.embeddings.pipeline import embed_queued
from reticent.embeddings.queue import Queue
from reticent.errors import Unavailable
from reticent.files.paths import Progress
from reticent.providers.embedding import EmbeddingModel

_IDLE_ROUNDS = 3


def reembed(embedding: EmbeddingModel, queue: Queue, progress: Progress | None) -> int:
    """Return how many texts were embedded. The queue is stored, so an interrupted run can be resumed."""
    embedding.prepare()
    queue.begin_reembed(embedding.probe())
    return complete_move(embedding, queue, progress)


def complete_move(embedding: EmbeddingModel, queue: Queue, progress: Progress | None) -> int:
    done = total = idle_rounds = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress is not None:
            progress(done, max(done, total))

    while not queue.finish_reembed():
        # Writers lease new texts while they embed them with the old model, and a killed run leaves leases behind.
        queue.release()
        total = done + queue.count()
        advance(0)
        idle_rounds = 0 if embed_queued(embedding, queue, advance) else idle_rounds + 1
        if idle_rounds == _IDLE_ROUNDS:
            raise Unavailable(
                f"The embedder {embedding.name!r} refuses {queue.count()} of the texts, so the store keeps "
                "its old model for now. Try again to continue."
            )
    return done
