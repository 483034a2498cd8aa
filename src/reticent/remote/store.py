"""A store that is reached over HTTP."""

from types import EllipsisType
from typing import Self

from reticent.core.fields import Positive
from reticent.core.principal import ScopeFields, scope_arguments
from reticent.core.validation import checked, own_arguments
from reticent.remote.transport import RemoteTransport
from reticent.remote.wire import Wire, present
from reticent.scope import Scope


class RemoteReticent:
    """Get one from `reticent.connect`. Threads may share it; close it, or use it in a `with` block."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def __repr__(self) -> str:
        return f"RemoteReticent({self._wire.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def scope(
        self,
        *,
        user: str | EllipsisType | None = ...,
        agent: str | None = None,
        project: str | None = None,
        chat: str | EllipsisType | None = ...,
        area: str | None = None,
        branch: str | None = None,
        service: bool | None = None,
        workflow: str | None = None,
        feature: str | None = None,
        request_id: str | None = None,
        trace_id: str | None = None,
    ) -> Scope:
        """Say who is asking, and where, as with `Reticent.scope`."""
        given, is_service = scope_arguments(own_arguments(locals()))
        fields = present(ScopeFields.of(given).given()) | ({"service": True} if is_service else {})
        return Scope(RemoteTransport(self._wire, fields))

    def close(self) -> None:
        self._wire.close()


def connect(url: str, key: str, *, timeout: float | None = 600) -> RemoteReticent:
    """Use the store behind `reticent serve`, with an API key or a token. Nothing is sent until the first call.

    `timeout` is the seconds for which the server may be silent, and None waits without end.
    """
    return RemoteReticent(Wire(url, key, checked(Positive | None, timeout, "timeout")))
