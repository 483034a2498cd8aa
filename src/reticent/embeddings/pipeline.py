"""Gives texts their vectors: as they are written, or later if the embedder was down."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Self

import numpy as np

from reticent.embeddings.queue import Embedded, Queue, Unembedded
from reticent.errors import ReticentError, Unavailable
from reticent.providers.embedding import Embedding

log = logging.getLogger("reticent")

_BATCH_TEXTS = 256
_BATCH_CHARACTERS = 100_000


class Pipeline:
    """Embeds the texts of one write while the database is still storing the rest of them."""

    def __init__(self, embedding: Embedding, queue: Queue) -> None:
        self._embedding = embedding
        self._queue = queue
        self._worker: ThreadPoolExecutor | None = None
        self._started: deque[Future[Embedded]] = deque()
        self._seen: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker is not None:
            self._worker.shutdown(cancel_futures=True)

    def start(self, texts: list[Unembedded]) -> None:
        self._worker = self._worker or ThreadPoolExecutor(1)
        self._seen.update(text.entry for text in texts)
        self._started.extend(
            self._worker.submit(copy_context().run, _embedded, self._embedding, batch)
            for batch in _batches(texts)
        )

    def finish(self, committed: list[Unembedded]) -> bool:
        """Store the vectors, and say if it worked. The texts are safe, so a failure only leaves them waiting."""
        try:
            while self._started:
                self._queue.store(self._started.popleft().result())
            for batch in _batches([text for text in committed if text.entry not in self._seen]):
                self._queue.store(_embedded(self._embedding, batch))
        except ReticentError as error:
            log.warning("Stored, and found by keyword until its vector can be made. %s", error)
            with suppress(Unavailable):
                self._queue.release(committed)
            return False
        return True


def embed_all(embedding: Embedding, queue: Queue) -> None:
    """Embed all that waits, whether or not it is due. A failure only leaves it waiting."""
    try:
        queue.release()
        embed_waiting(embedding, queue)
    except Unavailable as error:
        log.warning("Stored, and found by keyword until the vectors can be made. %s", error)


def embed_waiting(
    embedding: Embedding,
    queue: Queue,
    on_progress: Callable[[int], object] = lambda count: None,
    stopping: threading.Event | None = None,
) -> int:
    """Embed all that is due, and return how many. Raises Unavailable if the embedder is down."""
    done = 0
    while not (stopping and stopping.is_set()) and (texts := queue.take(_BATCH_TEXTS)):
        try:
            for batch in _batches(texts):
                if stopping and stopping.is_set():
                    queue.release(texts)
                    break
                count = _store_what_can_be(embedding, queue, batch)
                on_progress(count)
                done += count
        except BaseException:
            queue.release(texts)
            raise
    return done


def _store_what_can_be(embedding: Embedding, queue: Queue, batch: list[Unembedded]) -> int:
    """A text that a working embedder refuses must not hold up the others. It stays in the queue."""
    try:
        embedded = _embedded(embedding, batch)
    except Unavailable as error:
        embedding.probe()
        if len(batch) == 1:
            log.warning("One text could not be embedded, and will be tried again. %s", error)
            return 0
        half = len(batch) // 2
        return sum(_store_what_can_be(embedding, queue, part) for part in (batch[:half], batch[half:]))
    return queue.store(embedded)


def _embedded(embedding: Embedding, texts: list[Unembedded]) -> Embedded:
    parts = [embedding.parts(text.text, text.speaker) for text in texts]
    entries = np.repeat([text.entry for text in texts], [len(some) for some in parts])
    return Embedded(entries, embedding.texts([part for some in parts for part in some]).astype(np.float16))


def _batches(texts: list[Unembedded]) -> Iterator[list[Unembedded]]:
    batch: list[Unembedded] = []
    characters = 0
    for text in texts:
        batch.append(text)
        characters += len(text.text)
        if len(batch) == _BATCH_TEXTS or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
