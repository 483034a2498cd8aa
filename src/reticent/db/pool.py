"""The connection pool."""

import itertools
import os
import random
import select
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout
from pydantic import SecretStr

from reticent.db import adapters, failures, private
from reticent.db.database import Database, Row, run
from reticent.errors import DatabaseDown, InvalidInput, Unavailable

T = TypeVar("T")
Connection = psycopg.Connection[Row]
_WAIT_SECONDS = 5
_FIRST_WAIT_SECONDS = 0.5
_ATTEMPTS = 6
_DEADLOCK, _SERIALIZATION_FAILURE, _READ_ONLY = "40P01", "40001", "25006"
# Without these, it takes minutes to notice that a server has vanished. The URL may set its own.
_TIMEOUTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 2,
    "application_name": "reticent",
}


class PoolSettings(Protocol):
    @property
    def database_url(self) -> SecretStr | None: ...

    @property
    def home(self) -> Path: ...

    @property
    def pool_size(self) -> int: ...


class Pool(Database):
    """It keeps no session state between transactions, so it works behind a pooler such as PgBouncer."""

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

    @classmethod
    def of(cls, settings: PoolSettings) -> Self:
        """Without a URL, it connects to the private server in `home`."""
        url = settings.database_url
        return cls(None if url is None else url.get_secret_value(), settings.home, settings.pool_size)

    def url(self) -> str:
        """Return the URL. The private server is started if it is down."""
        return private.ensure_running(self._home) if self._url is None else self._url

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
        try:
            with psycopg.connect(self.url(), **self.options) as connection:
                adapters.install(connection.adapters)
                yield connection
        except psycopg.Error as error:
            raise failures.translate_error(error) from None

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
            while _is_disconnected(connection := self._get_connection(pool)):
                connection.close()
                pool.putconn(connection)
        except PoolClosed:
            raise _closed_error() from None
        except PoolTimeout:
            if self._last_failure is not None:
                raise failures.unreachable(self._last_failure) from None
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
                raise _closed_error()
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
        """Record why the private server does not start, which the pool would only log."""
        try:
            return self.url()
        except Unavailable as error:
            self._last_failure = str(error)
            raise

    def _connection_class(self) -> type[Connection]:
        database = self

        class Reporting(psycopg.Connection[Row]):
            """Records why connecting fails. The pool connects in its own thread, and would only log that."""

            @classmethod
            def connect(cls, *arguments: Any, **options: Any) -> Self:
                try:
                    connection = super().connect(*arguments, **options)
                except psycopg.Error as error:
                    database._last_failure = " ".join(str(error).split())
                    raise
                database._last_failure = None
                adapters.install(connection.adapters)
                # A pooler reports a made-up process id, and may not keep prepared statements.
                if run(connection, "backend")[0][0] == connection.info.backend_pid:
                    connection.prepare_threshold = 1
                return connection

        return Reporting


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


def _options(url: str | None, is_replica: bool) -> dict[str, Any]:
    try:
        parameters: Mapping[str, object] = {} if url is None else conninfo_to_dict(url)
    except (psycopg.ProgrammingError, UnicodeError):
        parameters = {}
    if url is not None and not parameters and url not in ("postgresql://", "postgres://"):
        # The parser's own message may quote the password.
        setting = "RETICENT_REPLICA_URL" if is_replica else "RETICENT_DATABASE_URL"
        raise InvalidInput(
            f"The database URL ({setting}) is not valid. Write "
            "postgresql://USER:PASSWORD@HOST/NAME, with special characters percent-encoded."
        )
    defaults = {name: value for name, value in _TIMEOUTS.items() if name not in parameters}
    if "target_session_attrs" in parameters:
        defaults["target_session_attrs"] = parameters["target_session_attrs"]
    elif any("," in str(parameters.get(name)) for name in ("host", "hostaddr")):
        defaults["target_session_attrs"] = "standby" if is_replica else "read-write"
    return {**defaults, "autocommit": True, "prepare_threshold": None, "client_encoding": "UTF8"}


def _is_disconnected(connection: Connection) -> bool:
    """An idle connection has something to read only if the server has closed it."""
    if not hasattr(select, "poll"):
        return bool(select.select([connection], [], [], 0)[0])
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _closed_error() -> Unavailable:
    return Unavailable("This store is closed. Open a new one, or keep the call inside its `with` block.")
