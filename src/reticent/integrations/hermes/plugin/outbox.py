"""Delivers each conversation's calls in order, and holds them while Reticent is down.

They are held in memory only, since erasure could not reach a file.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from .client import MemoryFailure

MOST_WAITING = 1000
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 30
_changed = threading.Condition()
_queues: dict[Hashable, "_Queue"] = {}


@dataclass
class Delivery:
    """`send` must be safe to repeat. Its argument says whether the delivery has waited through a failure."""

    send: Callable[[bool], str]
    warn: Callable[[str], None]
    result: str | None = None
    failure: MemoryFailure | None = None
    is_late: bool = False
    is_over: bool = False


def deliver(conversation: Hashable, delivery: Delivery, seconds: float) -> str:
    """Return the result, or raise after the first failure. Unless `is_over` is set by then, it will still be sent."""
    with _changed:
        queue = _queues.get(conversation) or _Queue(conversation)
        if len(queue.waiting) >= MOST_WAITING:
            delivery.is_over = True
            raise MemoryFailure(
                f"{MOST_WAITING} messages of this conversation are waiting for Reticent already."
            )
        queue.waiting.append(delivery)
        queue.try_now.set()
        _changed.wait_for(lambda: delivery.is_over or delivery.failure, seconds)
        if delivery.result is None:
            delivery.is_late = True
            raise delivery.failure or MemoryFailure(f"No answer from Reticent in {seconds:g} seconds.")
        return delivery.result


def flush(seconds: float) -> MemoryFailure | None:
    """Try every conversation once more, including those whose session has ended. Return why any is still waiting."""
    with _changed:
        last = [queue.waiting[-1] for queue in _queues.values() if queue.waiting]
        for delivery in last:
            # Only a new failure ends the wait.
            delivery.failure = None
        for queue in _queues.values():
            queue.try_now.set()
        _changed.wait_for(lambda: all(one.is_over or one.failure for one in last), seconds)
        no_answer = MemoryFailure(f"No answer from Reticent in {seconds:g} seconds.")
        return next((one.failure or no_answer for one in last if not one.is_over), None)


class _Queue:
    """Its thread ends when nothing is waiting."""

    def __init__(self, conversation: Hashable) -> None:
        self.waiting: deque[Delivery] = deque()
        self.try_now = threading.Event()
        threading.Thread(target=self._run, args=[conversation], name="reticent-outbox", daemon=True).start()
        _queues[conversation] = self

    def _run(self, conversation: Hashable) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            with _changed:
                if not self.waiting:
                    del _queues[conversation]
                    return
                self.try_now.clear()
            if self._attempt(self.waiting[0]):
                pause = _FIRST_PAUSE_SECONDS
            else:
                self.try_now.wait(pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def _attempt(self, delivery: Delivery) -> bool:
        result, failure = None, None
        try:
            result = delivery.send(delivery.is_late)
        except MemoryFailure as error:
            failure = error
        except Exception as error:  # noqa: BLE001
            failure = MemoryFailure(f"The answer was not understood: {error!r}")
        with _changed:
            _changed.notify_all()
            if failure and failure.is_temporary:
                for one in self.waiting:
                    one.failure, one.is_late = failure, True
                return False
            self.waiting.popleft()
            delivery.result, delivery.failure, delivery.is_over = result, failure, True
            is_unwatched = delivery.is_late
        if failure and is_unwatched:
            delivery.warn(f"A message that had waited was not stored. {failure}")
        return True
