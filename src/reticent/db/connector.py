"""Opens connections to one database, behind a circuit breaker."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from reticent.db import failures, private
from reticent.db.connection import LimitedConnection
from reticent.errors import InvalidInput, Unavailable

# An attempt that fails more slowly than this opens the breaker. A refusal is instant, so no call gains by skipping it.
_SLOW_SECONDS = 1.5
# Without these, it takes minutes to notice that a server has vanished. The URL may set its own.
_TIMEOUTS = {
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 2,
    "application_name": "reticent",
}


class Connector:
    """While the breaker is open, calls fail at once, and a thread keeps trying until the server answers."""

    def __init__(self, url: str | None, home: Path, timeout: float, is_replica: bool) -> None:
        self.options = _options(url, is_replica)
        # Why the latest attempt failed, if it did.
        self.failure: str | None = None
        self._url = url
        self._home = home
        self._timeout = timeout
        self._probe: threading.Thread | None = None
        self._probe_lock = threading.Lock()
        self._is_closed = False

    def url(self) -> str:
        """Return the URL. The private server is started if it is down."""
        return private.ensure_running(self._home) if self._url is None else self._url

    def check(self) -> None:
        """Raise if the breaker is open."""
        if (failure := self.failure) is not None and self._probe is not None and self._probe.is_alive():
            raise failures.unreachable(failure)

    def connect(self, *, is_maintenance: bool) -> LimitedConnection:
        try:
            url = self.url()
        except Unavailable as error:
            self.failure = str(error)
            raise
        began = time.monotonic()
        try:
            connection = LimitedConnection.connect(url, **self.options)
        except psycopg.Error as error:
            self.failure = " ".join(str(error).split())
            if time.monotonic() - began > _SLOW_SECONDS:
                self.open_breaker(self.failure)
            raise
        self.failure = None
        try:
            return connection.configure(self._timeout, is_maintenance=is_maintenance)
        except BaseException:
            connection.close()
            raise

    def open_breaker(self, cause: str) -> None:
        self.failure = cause
        # Python starts no thread while it shuts down.
        with self._probe_lock, suppress(RuntimeError):
            if self._probe is None or not self._probe.is_alive():
                self._probe = threading.Thread(target=self._wait_for_an_answer, daemon=True)
                self._probe.start()

    def close(self) -> None:
        self._is_closed = True

    def _wait_for_an_answer(self) -> None:
        while not self._is_closed:
            began = time.monotonic()
            with suppress(psycopg.Error, Unavailable):
                self.connect(is_maintenance=True).close()
                return
            if time.monotonic() - began <= _SLOW_SECONDS:
                return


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
