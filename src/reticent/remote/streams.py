"""The remote client's streams of answers and of changes."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Self

from reticent.answers.models import Answer, AskRequest
from reticent.changes.models import Event, FollowRequest
from reticent.core.validation import without_nulls
from reticent.remote.http_client import HttpClient, Unreachable, decode

_FOLLOW = "GET /changes/stream"
_FRESH_SECONDS = 0.5


class RemoteAnswerStream(Iterator[str]):
    """An answer's text, piece by piece. Once it has ended, it is stored and `answer` has the whole."""

    def __init__(self, http: HttpClient, fields: dict[str, Any]) -> None:
        self._response = http.open("POST /ask", fields)
        self._pieces = self._read(http)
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

    def _read(self, http: HttpClient) -> Generator[str]:
        for event in http.events(self._response):
            if event.get("event") == "answer":
                self._answer = decode(Answer, event.get("data"))
            elif "data" in event:
                yield event["data"]["text"]
        if self._answer is None:
            raise Unreachable("The answer broke off before its end. Ask again.")


def ask(http: HttpClient, scope: dict[str, Any], request: AskRequest) -> Answer | RemoteAnswerStream:
    fields = without_nulls(request.set_fields()) | scope
    if request.stream:
        return RemoteAnswerStream(http, fields)
    return decode(Answer, http.send("POST /ask", fields, is_write=True))


def follow(http: HttpClient, scope: dict[str, Any], request: FollowRequest) -> Iterator[Event]:
    fields = without_nulls(request.set_fields()) | scope
    # Asked here, so that "from now" is the moment of this call and not of the first `next`.
    with closing(http.events(http.open(_FOLLOW, fields))) as events:
        first = next(events, {})
    if "id" not in first:
        raise Unreachable("The stream of changes ended before it began. Follow again.")
    if "data" not in first:
        fields = fields | {"cursor": first["id"]}
    elif not fields.keys() & {"since", "cursor"}:
        fields = fields | {"since": decode(Event, first["data"]).at}
    return _stream_events(http, fields)


def _stream_events(http: HttpClient, fields: dict[str, Any]) -> Iterator[Event]:
    while True:
        away = 0.0
        with closing(http.events(http.open(_FOLLOW, fields))) as events:
            for event in events:
                if "id" in event:
                    fields = fields | {"cursor": event["id"]}
                if "data" in event:
                    left_at = time.monotonic()
                    yield decode(Event, event["data"])
                    # The room may have changed while the caller was busy. If so, reconnect to check access again.
                    if (away := away + time.monotonic() - left_at) > _FRESH_SECONDS:
                        break
            else:
                time.sleep(_FRESH_SECONDS)  # The server is stopping, and another may take over.
