"""An external merge sort, for more records than fit in memory."""

import heapq
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from operator import itemgetter
from typing import IO, Any, TypeVar

_T = TypeVar("_T")
_RUN = 5_000
_KEY = itemgetter(0)


def external_sort(keyed: Iterable[tuple[Any, _T]]) -> Iterator[_T]:
    """Yield the values by their keys. Those with equal keys stay as they came."""
    pending = iter(keyed)
    with ExitStack() as files:
        runs = []
        while len(run := sorted(islice(pending, _RUN), key=_KEY)) == _RUN:
            file = files.enter_context(tempfile.TemporaryFile())
            file.writelines(map(pickle.dumps, run))
            runs.append(_read_back(file))
        for _, value in heapq.merge(*runs, run, key=_KEY):
            yield value


def _read_back(file: IO[bytes]) -> Iterator[Any]:
    file.seek(0)
    with suppress(EOFError):
        while True:
            yield pickle.load(file)
