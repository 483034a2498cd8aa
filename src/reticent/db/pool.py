"""The connection pool."""

import itertools
import os
import random
import select
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar, cast
from weakref import WeakSet

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout
from pydantic import SecretStr

from reticent.db import failures, time_limits
from reticent.db.connection import Unanswered
from reticent.db.connector import Connector
from reticent.db.database import Database, Row
from reticent.errors import DatabaseDown, Unavailable

T = TypeVar("T")
Connection = psycopg.Connection[Row]
_WAIT_SECONDS = 5
_FIRST_WAIT_SECONDS = 0.5
_ATTEMPTS = 6
# A store has connections of its own, so that its slow calls delay no other. Further stores of the process share these
# sets, so that a program that never closes its stores cannot use up the database's connections.
_MAX_SETS = 4
_DEADLOCK, _SERIALIZATION_FAILURE, _READ_ONLY = "40P01", "40001", "25006"


class PoolSettings(Protocol):
    @property
    def database_url(self) -> SecretStr | None: ...

    @property
    def home(self) -> Path: ...

    @property
    def pool_size(self) -> int: ...

    @property
    def statement_timeout(self) -> float: ...


class _ConnectionSet:
    """The connections behind one or more pools. One whose pools were all dropped is used by the next."""

    def __init__(self, connector: Connector, size: int) -> None:
        self.connector = connector
        self.users: WeakSet[Pool] = WeakSet()
        # By process id: a forked child must neither use nor close its parent's connections.
        self.by_process: dict[int, ConnectionPool[Connection]] = {}
        self._size = size

    def start(self) -> ConnectionPool[Connection]:
        connector = self.connector

        class Connecting:
            @staticmethod
            def connect(*_: object, **__: object) -> Connection:
                return connector.connect(is_maintenance=False)

        return ConnectionPool(
            connection_class=cast(Any, Connecting),
            min_size=0,
            max_size=self._size,
            timeout=_WAIT_SECONDS,
            # The pool's own retries back off for minutes, and hold up recovery.
            reconnect_timeout=_WAIT_SECONDS - 1,
            num_workers=1,
            open=True,
        )


_sets: dict[object, list[_ConnectionSet]] = {}
_sets_lock = threading.Lock()


class Pool(Database):
    """It keeps no session state between transactions, so it works behind a pooler such as PgBouncer."""

    def __init__(
        self,
        url: str | None,
        home: Path,
        size: int,
        timeout: float = time_limits.DEFAULT_SECONDS,
        *,
        is_replica: bool = False,
    ) -> None:
        self.is_private = url is None
        fresh = _ConnectionSet(Connector(url, home, timeout, is_replica), size)
        self._key = (url or home, size, timeout, is_replica)
        with _sets_lock:
            sets = _sets.setdefault(self._key, [])
            if len(sets) < _MAX_SETS and all(one.users for one in sets):
                sets.append(fresh)
            self._set = min(sets, key=lambda one: len(one.users))
            self._set.users.add(self)
        self._connector = self._set.connector
        self.options = self._connector.options
        self._must_be_writable = self.options.get("target_session_attrs") == "read-write"
        self._closed = False

    @classmethod
    def of(cls, settings: PoolSettings) -> Self:
        """Without a URL, it connects to the private server in `home`."""
        url = None if settings.database_url is None else settings.database_url.get_secret_value()
        return cls(url, settings.home, settings.pool_size, settings.statement_timeout)

    def url(self) -> str:
        """Return the URL. The private server is started if it is down."""
        return self._connector.url()

    def attempt(self, work: Callable[[Connection], T]) -> T:
        """Lend `work` a connection, and call it again if it loses a deadlock or writes to a demoted server."""
        pool = self._pool()

        def run_once() -> T:
            connection = self._borrow(pool)
            try:
                result = work(connection)
                if self._is_demoted(connection):
                    # What it read may be out of date, and a retry might write twice.
                    raise failures.unreachable("the server has just become read-only. Try again")
                return result
            except psycopg.errors.ReadOnlySqlTransaction:
                pool.drain()
                raise
            except Unanswered:
                self._connector.open_breaker("it has stopped answering")
                raise
            finally:
                self._give_back(pool, connection)

        return _retry(run_once, (_DEADLOCK, _SERIALIZATION_FAILURE, _READ_ONLY))

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        pool = self._pool()
        connection = self._borrow(pool)
        try:
            with connection.transaction():
                yield _Transaction(connection)
        except psycopg.Error as error:
            raise failures.translate_error(error) from None
        finally:
            self._give_back(pool, connection)

    def transact_once(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in a transaction, without retries: a replica reports a cancelled query as a retryable error."""

        def atomically(connection: Connection) -> T:
            try:
                with connection.transaction():
                    return work(connection)
            except psycopg.Error as error:
                raise failures.translate_error(error) from None

        return self.attempt(atomically)

    @contextmanager
    def direct(self) -> Iterator[Connection]:
        """Connect outside the pool: for long work, or to learn at once why connecting fails."""
        self._connector.check()
        try:
            with self._connector.connect(is_maintenance=True) as connection:
                yield connection
        except psycopg.Error as error:
            raise failures.translate_error(error) from None

    def close(self) -> None:
        with _sets_lock:
            if self._closed:
                return
            self._closed = True
            self._set.users.remove(self)
            if self._set.users:
                return
            _sets[self._key].remove(self._set)
            if not _sets[self._key]:
                del _sets[self._key]
            pool = self._set.by_process.pop(os.getpid(), None)
        self._connector.close()
        if pool is not None:
            pool.close()

    def _is_demoted(self, connection: Connection) -> bool:
        """The server announces this with its answer, so it costs no round trip."""
        return (
            self._must_be_writable
            and not connection.closed
            and connection.pgconn.parameter_status(b"default_transaction_read_only") == b"on"
        )

    def _borrow(self, pool: ConnectionPool[Connection]) -> Connection:
        try:
            while _is_disconnected(connection := self._get_connection(pool)):
                connection.close()
                pool.putconn(connection)
        except PoolClosed:
            raise _closed_error() from None
        except PoolTimeout:
            if (failure := self._connector.failure) is not None:
                raise failures.unreachable(failure) from None
            raise DatabaseDown(
                f"No database connection came free in {_WAIT_SECONDS} seconds. Try again, or raise "
                "RETICENT_POOL_SIZE."
            ) from None
        return connection

    def _give_back(self, pool: ConnectionPool[Connection], connection: Connection) -> None:
        if self._is_demoted(connection):
            pool.drain()
        pool.putconn(connection)

    def _get_connection(self, pool: ConnectionPool[Connection]) -> Connection:
        """Fail fast if the server refuses connections. The pool alone would wait for its whole timeout."""
        self._connector.check()
        if self._connector.failure is None or pool.get_stats()["pool_available"]:
            with suppress(PoolTimeout):
                return pool.getconn(_FIRST_WAIT_SECONDS)
        if self._connector.failure is not None:
            with self.direct():
                pass
        return pool.getconn()

    def _pool(self) -> ConnectionPool[Connection]:
        if not self._closed and (pool := self._set.by_process.get(os.getpid())) is not None:
            return pool
        with _sets_lock:
            if self._closed:
                raise _closed_error()
            if os.getpid() not in self._set.by_process:
                self._set.by_process[os.getpid()] = self._set.start()
            return self._set.by_process[os.getpid()]


class _Transaction(Database):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def attempt(self, work: Callable[[Connection], T]) -> T:
        def run_once() -> T:
            # Rolling back to the savepoint releases the locks of a deadlock's loser.
            with self._connection.transaction():
                return work(self._connection)

        return _retry(run_once, (_DEADLOCK,))

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        with self._connection.transaction():
            yield self


def _retry(run_once: Callable[[], T], sqlstates: tuple[str, ...]) -> T:
    """Retry with jittered backoff. Every query passes through here, and tenacity added 14 microseconds to each."""
    for attempt in itertools.count(1):
        try:
            return run_once()
        except psycopg.Error as error:
            if error.sqlstate not in sqlstates or attempt == _ATTEMPTS:
                raise failures.translate_error(error) from None
        time.sleep(random.uniform(0, 0.02 * 2**attempt))
    raise AssertionError


def _is_disconnected(connection: Connection) -> bool:
    """An idle connection has something to read only if the server has closed it."""
    if not hasattr(select, "poll"):
        return bool(select.select([connection], [], [], 0)[0])
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _closed_error() -> Unavailable:
    return Unavailable("This store is closed. Open a new one, or keep the call inside its `with` block.")
