"""The days on which texts were said, and those that they refer to, in the reader's time zone."""

from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.search.candidates import DAY_MOVES

_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DAY = timedelta(1) // _MICROSECOND
# Clocks change on a quarter of an hour, so one lookup serves all times within it.
_QUARTER = timedelta(minutes=15) // _MICROSECOND
# Within these, a time can be converted to any zone.
_EARLIEST, _LATEST = [(datetime(year, 6, 1, tzinfo=UTC) - _EPOCH) // _MICROSECOND for year in (1, 9999)]


class LocalDays(NamedTuple):
    """Days since 2000. If a text refers to none, first > last."""

    said: NDArray[np.int64]
    first_meant: NDArray[np.float64]
    last_meant: NDArray[np.float64]


def local_days(features: NDArray[Any], zone: tzinfo) -> LocalDays:
    said = features["said"].astype(np.int64)
    first, last = features["first_day"].astype(np.float64), features["last_day"].astype(np.float64)
    if zone is UTC:
        return LocalDays(said // _DAY, first, last)
    quarters, positions = np.unique(said.clip(_EARLIEST, _LATEST) // _QUARTER, return_inverse=True)
    moments = (_EPOCH + timedelta(minutes=15 * quarter) for quarter in quarters.tolist())
    offsets = [(moment.astimezone(zone).utcoffset() or timedelta()) // _MICROSECOND for moment in moments]
    day = (said + np.array(offsets, np.int64)[positions]) // _DAY
    # The stored days are counted from the UTC day, which may be one before or after the local day.
    step = day - said // _DAY
    size = features["flags"].astype(np.int64) >> (DAY_MOVES + 2 * (step > 0)) & 3
    # Months count as 31 days here, as they do in the stored days.
    move = step * np.choose(size, [0, 1, 7, last - first + 1])
    return LocalDays(day, first + move, last + move)
