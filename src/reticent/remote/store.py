"""A store that is reached over HTTP."""

from typing import Any, Self

from reticent.core.fields import Positive
from reticent.core.principal import ScopeFields
from reticent.core.validation import validate
from reticent.remote.http_client import HttpClient
from reticent.remote.transport import RemoteTransport
from reticent.scope import Scope
from reticent.store_methods import StoreMethods


class RemoteReticent(StoreMethods[Scope]):
    """Get one from `reticent.connect`. Threads may share it; close it, or use it in a `with` block."""

    def __init__(self, http: HttpClient) -> None:
        super().__init__(RemoteTransport(http, {}))
        self._wire = http

    def __repr__(self) -> str:
        return f"RemoteReticent({self._wire.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._wire.close()

    def _make_scope(self, fields: dict[str, Any], is_service: bool) -> Scope:
        scope = ScopeFields.of(fields).set_fields() | ({"service": True} if is_service else {})
        return Scope(RemoteTransport(self._wire, scope))


def connect(url: str, key: str, *, timeout: float | None = 600) -> RemoteReticent:
    """Use the store behind `reticent serve`, with an API key or a token. Nothing is sent until the first call.

    `timeout` is the seconds for which the server may be silent, and None waits without end.
    """
    return RemoteReticent(HttpClient(url, key, validate(Positive | None, timeout, "timeout")))
