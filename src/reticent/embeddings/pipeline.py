"""Embeds texts as they are written, or later from the queue if the embedder was down."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Self

import numpy as np

from reticent.core.background import Background
from reticent.embeddings.queue import Embedded, Queue, Unembedded
from reticent.errors import ReticentError, Unavailable
from reticent.providers.embedding import EmbeddingModel

log = logging.getLogger("reticent")

_BATCH_TEXTS = 256
_BATCH_CHARACTERS = 100_000
# More than this would waste too much work if the write is refused, or is a repeat.
_ANTICIPATED_CHARACTERS = 2_000

# A text and its speaker.
Spoken = tuple[str, str | None]


class Pipeline:
    """Embeds the texts of one write while the database is still storing the rest of them."""

    def __init__(
        self,
        model: EmbeddingModel,
        queue: Queue,
        background: Background,
        look_up: Callable[[], tuple[EmbeddingModel, Queue]],
    ) -> None:
        """`look_up` returns the tenant's present model and queue, in case it has moved."""
        self._look_up = look_up
        self._model = model
        self._queue = queue
        self._background = background
        self._anticipated: dict[tuple[Spoken, ...], Future[Embedded]] = {}
        self._worker: ThreadPoolExecutor | None = None
        self._started: deque[Future[Embedded]] = deque()
        self._seen: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker is not None:
            self._worker.shutdown(cancel_futures=True)

    def anticipate(self, texts: tuple[Spoken, ...]) -> None:
        """Embed a small write's texts while it is stored. It may be refused, so no external service sees them yet."""
        if self._model.is_local and 0 < sum(len(text) for text, _ in texts) <= _ANTICIPATED_CHARACTERS:
            numbered = [Unembedded(index, *spoken) for index, spoken in enumerate(texts)]
            self._anticipated[texts] = self._background.submit(partial(_embed, self._model, numbered))

    def start(self, texts: list[Unembedded]) -> None:
        self._worker = self._worker or ThreadPoolExecutor(1)
        self._seen.update(text.entry for text in texts)
        self._started.extend(
            self._worker.submit(copy_context().run, _embed, self._model, batch) for batch in _batches(texts)
        )

    def finish(self, committed: list[Unembedded]) -> bool:
        """Store the vectors, and return whether that worked. After a failure, the texts stay in the queue."""
        try:
            stored = 0
            while self._started:
                stored += self._queue.store(self._started.popleft().result())
            for batch in _batches([text for text in committed if text.entry not in self._seen]):
                stored += self._queue.store(self._vectors_of(batch))
            if stored < len(committed):
                self._follow_move(committed)
        except ReticentError as error:
            log.warning("Stored, and found by keyword until its vector can be made. %s", error)
            with suppress(Unavailable):
                self._queue.release(committed)
            return False
        return True

    def _vectors_of(self, texts: list[Unembedded]) -> Embedded:
        started = self._anticipated.get(tuple((text.text, text.speaker) for text in texts))
        if started is None:
            return _embed(self._model, texts)
        embedded = started.result()
        return embedded._replace(
            entries=np.array([text.entry for text in texts])[embedded.entries], texts=texts
        )

    def _follow_move(self, committed: list[Unembedded]) -> None:
        model, self._queue = self._look_up()
        if model is not self._model:
            for batch in _batches(committed):
                self._queue.store(_embed(model, batch))


def embed_all(model: EmbeddingModel, queue: Queue) -> None:
    """Embed all queued texts, whether or not they are due. After a failure, they stay in the queue."""
    try:
        queue.release()
        embed_queued(model, queue)
    except Unavailable as error:
        log.warning("Stored, and found by keyword until the vectors can be made. %s", error)


def embed_queued(
    model: EmbeddingModel,
    queue: Queue,
    on_progress: Callable[[int], object] = lambda count: None,
    stopping: threading.Event | None = None,
) -> int:
    """Embed the queued texts that are due, and return how many. Raises Unavailable if the embedder is down."""
    done = 0
    while not (stopping and stopping.is_set()) and (texts := queue.take(_BATCH_TEXTS)):
        try:
            for batch in _batches(texts):
                if stopping and stopping.is_set():
                    queue.release(texts)
                    break
                count = _embed_and_store(model, queue, batch)
                on_progress(count)
                done += count
        except BaseException:
            queue.release(texts)
            raise
    return done


def _embed_and_store(model: EmbeddingModel, queue: Queue, batch: list[Unembedded]) -> int:
    """Bisect a failing batch, so that one text that the embedder refuses does not block the others."""
    try:
        embedded = _embed(model, batch)
    except Unavailable as error:
        model.probe()
        if len(batch) == 1:
            log.warning("One text could not be embedded, and will be tried again. %s", error)
            return 0
        half = len(batch) // 2
        return sum(_embed_and_store(model, queue, part) for part in (batch[:half], batch[half:]))
    return queue.store(embedded)


def _embed(model: EmbeddingModel, texts: list[Unembedded]) -> Embedded:
    parts = [model.parts(text.text, text.speaker) for text in texts]
    entries = np.repeat([text.entry for text in texts], [len(text_parts) for text_parts in parts])
    vectors = model.texts([part for text_parts in parts for part in text_parts])
    return Embedded(entries, vectors.astype(np.float16), texts, model.revision)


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
