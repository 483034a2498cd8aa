"""Answers and changes, as they come."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Self

from reticent.answers.models import Answer, AskRequest
from reticent.changes.models import Event, FollowRequest
from reticent.remote.wire import Unreachable, Wire, decoded, present

_FOLLOW = "GET /changes/stream"
_FRESH_SECONDS = 0.5


class RemoteAnswerStream(Iterator[str]):
    """An answer's text, piece by piece. Once it has ended, it is stored and `answer` has the whole."""

    def __init__(self, wire: Wire, fields: dict[str, Any]) -> None:
        self._response = wire.open("POST /ask", fields)
        self._pieces = self._read(wire)
        self._answer: Answer | None = None

    def __next__(self) -> str:
        return next(self._pieces)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def answer(self) -> Answer | None:
        return self._answer

    def close(self) -> None:
        self._pieces.close()
        self._response.close()

    def _read(self, wire: Wire) -> Generator[str]:
        for event in wire.events(self._response):
            if event.get("event") == "answer":
                self._answer = decoded(Answer, event.get("data"))
            elif "data" in event:
                yield event["data"]["text"]
        if self._answer is None:
            raise Unreachable("The answer broke off before its end. Ask again.")


def ask(wire: Wire, scope: dict[str, Any], request: AskRequest) -> Answer | RemoteAnswerStream:
    fields = present(request.given()) | scope
    if request.stream:
        return RemoteAnswerStream(wire, fields)
    return decoded(Answer, wire.send("POST /ask", fields, is_write=True))


def follow(wire: Wire, scope: dict[str, Any], request: FollowRequest) -> Iterator[Event]:
    fields = present(request.given()) | scope
    # Asked here, so that "from now" is the moment of this call and not of the first `next`.
    with closing(wire.events(wire.open(_FOLLOW, fields))) as events:
        first = next(events, {})
    if "id" not in first:
        raise Unreachable("The stream of changes ended before it began. Follow again.")
    if "data" not in first:
        fields = fields | {"cursor": first["id"]}
    elif not fields.keys() & {"since", "cursor"}:
        fields = fields | {"since": decoded(Event, first["data"]).at}
    return _flowing(wire, fields)


def _flowing(wire: Wire, fields: dict[str, Any]) -> Iterator[Event]:
    while True:
        away = 0.0
        with closing(wire.events(wire.open(_FOLLOW, fields))) as events:
            for event in events:
                if "id" in event:
                    fields = fields | {"cursor": event["id"]}
                if "data" in event:
                    left_at = time.monotonic()
                    yield decoded(Event, event["data"])
                    # The room may have changed while the caller was busy. Then the rest is asked for again.
                    if (away := away + time.monotonic() - left_at) > _FRESH_SECONDS:
                        break
            else:
                time.sleep(_FRESH_SECONDS)  # The server is stopping, and another may take over.
