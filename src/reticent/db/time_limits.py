"""What decides how long a statement may run. It belongs to the calling context, and loads no database driver."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

DEFAULT_SECONDS = 60.0
MAINTENANCE_SECONDS = 6 * 3600.0

# Given the seconds for which a statement has run, it returns why that should end early, if it should.
StopCondition = Callable[[float], str | None]


@dataclass(frozen=True)
class Limits:
    is_maintenance: bool = False
    stop_conditions: tuple[StopCondition, ...] = ()

    def reason_to_stop(self, seconds: float, timeout: float) -> str | None:
        limit = max(timeout, MAINTENANCE_SECONDS) if self.is_maintenance else timeout
        if seconds > limit:
            return f"it took more than {limit:g} seconds. Try again, or raise RETICENT_STATEMENT_TIMEOUT"
        return next(filter(None, (condition(seconds) for condition in self.stop_conditions)), None)


current: ContextVar[Limits] = ContextVar("reticent_time_limits", default=Limits())  # noqa: B039 - it is frozen


@contextmanager
def maintenance() -> Iterator[None]:
    """Give each of the block's statements hours, in place of the setting `statement_timeout`."""
    token = current.set(replace(current.get(), is_maintenance=True))
    try:
        yield
    finally:
        current.reset(token)


@contextmanager
def stopping_when(condition: StopCondition) -> Iterator[None]:
    limits = current.get()
    token = current.set(replace(limits, stop_conditions=(*limits.stop_conditions, condition)))
    try:
        yield
    finally:
        current.reset(token)
