"""The connection pool."""

import os
import random
import select
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from reticent.db import adapters, failures, private
from reticent.db.database import Database, Row, run
from reticent.errors import DatabaseDown, InvalidInput, Unavailable

T = TypeVar("T")
Connection = psycopg.Connection[Row]
_WAIT_SECONDS = 5
_FIRST_WAIT_SECONDS = 0.5
_ATTEMPTS = 6
_READ_ONLY = "25006"
# Without these, a peer that vanishes is waited for for minutes. The URL may set its own.
_PATIENCE = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 2,
    "application_name": "reticent",
}


class Pool(Database):
    """Needs nothing to stay on a connection between transactions, so a pooler may stand in between."""

    def __init__(self, url: str | None, home: Path, size: int, *, is_replica: bool = False) -> None:
        self.is_private = url is None
        self._url = url
        self._home = home
        self._size = size
        self.options = _options(url, is_replica)
        self._must_be_writable = self.options.get("target_session_attrs") == "read-write"
        self._lock = threading.Lock()
        self._pools: dict[int, ConnectionPool[Connection]] = {}
        self._closed = False
        self._last_failure: str | None = None

    def url(self) -> str:
        """Return the URL. The private server is started if it is down."""
        return private.ensure_running(self._home) if self._url is None else self._url

    def attempt(self, work: Callable[[Connection], T]) -> T:
        """Lend `work` a connection, and call it again if it loses a deadlock or writes to a demoted server."""
        pool = self._pool()
        attempts = 0
        while True:
            connection = self._borrow(pool)
            try:
                result = work(connection)
                if self._is_demoted(connection):
                    # What it read may be out of date, and to repeat it might write twice.
                    raise failures.unreachable("the server has just become read-only. Try again")
                return result
            except psycopg.Error as error:
                attempts += 1
                if error.sqlstate == _READ_ONLY:
                    pool.drain()
                if error.sqlstate not in ("40P01", "40001", _READ_ONLY) or attempts == _ATTEMPTS:
                    raise failures.translated(error) from None
            finally:
                if self._is_demoted(connection):
                    pool.drain()
                pool.putconn(connection)
            time.sleep(random.uniform(0, 0.02 * 2**attempts))

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        pool = self._pool()
        connection = self._borrow(pool)
        try:
            with connection.transaction():
                yield _Transaction(connection)
        except psycopg.Error as error:
            raise failures.translated(error) from None
        finally:
            if self._is_demoted(connection):
                pool.drain()
            pool.putconn(connection)

    def transact_once(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in a transaction, without retries. On a replica, a query that replay cancels would be retried."""

        def atomically(connection: Connection) -> T:
            try:
                with connection.transaction():
                    return work(connection)
            except psycopg.Error as error:
                raise failures.translated(error) from None

        return self.attempt(atomically)

    @contextmanager
    def direct(self) -> Iterator[Connection]:
        """Connect apart from the pool: for long work, and to hear at once why a connection fails."""
        try:
            with psycopg.connect(self.url(), **self.options) as connection:
                adapters.install(connection.adapters)
                yield connection
        except psycopg.Error as error:
            raise failures.translated(error) from None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            pool = self._pools.pop(os.getpid(), None)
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
            while _was_cut(connection := self._next(pool)):
                connection.close()
                pool.putconn(connection)
        except PoolClosed:
            raise _closed() from None
        except PoolTimeout:
            if self._last_failure is not None:
                raise failures.unreachable(self._last_failure) from None
            raise DatabaseDown(
                f"No database connection came free in {_WAIT_SECONDS} seconds. Try again, or raise "
                "RETICENT_POOL_SIZE."
            ) from None
        return connection

    def _next(self, pool: ConnectionPool[Connection]) -> Connection:
        """The pool would wait out its whole time for a server that refuses at once."""
        if self._last_failure is None:
            with suppress(PoolTimeout):
                return pool.getconn(_FIRST_WAIT_SECONDS)
        if self._last_failure is not None:
            with self.direct():
                pass
        return pool.getconn()

    def _pool(self) -> ConnectionPool[Connection]:
        # A forked child must neither use nor close its parent's connections.
        if (pool := self._pools.get(os.getpid())) is not None:
            return pool
        with self._lock:
            if self._closed:
                raise _closed()
            if os.getpid() not in self._pools:
                self._pools[os.getpid()] = ConnectionPool(
                    self._url_for_pool,
                    connection_class=self._connection_class(),
                    kwargs=self.options,
                    min_size=0,
                    max_size=self._size,
                    timeout=_WAIT_SECONDS,
                    # The pool's own retries back off for minutes, and hold up recovery.
                    reconnect_timeout=_WAIT_SECONDS - 1,
                    num_workers=1,
                    open=True,
                )
            return self._pools[os.getpid()]

    def _url_for_pool(self) -> str:
        """The pool would only log why the private server does not start."""
        try:
            return self.url()
        except Unavailable as error:
            self._last_failure = str(error)
            raise

    def _connection_class(self) -> type[Connection]:
        database = self

        class Reporting(psycopg.Connection[Row]):
            """The pool connects in a thread of its own, and would only log why it cannot."""

            @classmethod
            def connect(cls, *arguments: Any, **options: Any) -> Self:
                try:
                    connection = super().connect(*arguments, **options)
                except psycopg.Error as error:
                    database._last_failure = " ".join(str(error).split())
                    raise
                database._last_failure = None
                adapters.install(connection.adapters)
                # A pooler announces a process id of its own making, and may not keep prepared statements.
                if run(connection, "backend")[0][0] == connection.info.backend_pid:
                    connection.prepare_threshold = 1
                return connection

        return Reporting


class _Transaction(Database):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def attempt(self, work: Callable[[Connection], T]) -> T:
        for attempts in range(1, _ATTEMPTS + 1):
            try:
                # The savepoint lets go of what a deadlock's loser has locked.
                with self._connection.transaction():
                    return work(self._connection)
            except psycopg.Error as error:
                if error.sqlstate != "40P01" or attempts == _ATTEMPTS:
                    raise failures.translated(error) from None
            time.sleep(random.uniform(0, 0.02 * 2**attempts))
        raise AssertionError

    @contextmanager
    def transaction(self) -> Iterator[Database]:
        with self._connection.transaction():
            yield self


def _options(url: str | None, is_replica: bool) -> dict[str, Any]:
    try:
        given: Mapping[str, object] = {} if url is None else conninfo_to_dict(url)
    except (psycopg.ProgrammingError, UnicodeError):
        given = {}
    if url is not None and not given and url not in ("postgresql://", "postgres://"):
        # The parser's own message may quote the password.
        setting = "RETICENT_REPLICA_URL" if is_replica else "RETICENT_DATABASE_URL"
        raise InvalidInput(
            f"The database URL ({setting}) is not valid. Write "
            "postgresql://USER:PASSWORD@HOST/NAME, with special characters percent-encoded."
        )
    defaults = {name: value for name, value in _PATIENCE.items() if name not in given}
    if "target_session_attrs" in given:
        defaults["target_session_attrs"] = given["target_session_attrs"]
    elif any("," in str(given.get(name)) for name in ("host", "hostaddr")):
        defaults["target_session_attrs"] = "standby" if is_replica else "read-write"
    return {**defaults, "autocommit": True, "prepare_threshold": None, "client_encoding": "UTF8"}


def _was_cut(connection: Connection) -> bool:
    """An idle connection has something to read only when the server has said goodbye."""
    if not hasattr(select, "poll"):
        return bool(select.select([connection], [], [], 0)[0])
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _closed() -> Unavailable:
    return Unavailable("This store is closed. Open a new one, or keep the call inside its `with` block.")
