"""The route of `ask`, which may stream."""

from collections.abc import Generator

from fastapi import Response

from reticent.answers import operations
from reticent.answers.models import Answer, AskRequest
from reticent.answers.streaming import AnswerStream
from reticent.core.client import invoke
from reticent.errors import ReticentError
from reticent.http.events import error_event, event, event_stream
from reticent.http.guard import Store, guarded_router, serves
from reticent.http.request_fields import ScopedRequest, as_json
from reticent.search.hits import result_as_dict

router = guarded_router("answers")


class ScopedAskRequest(ScopedRequest, AskRequest):
    pass


@router.post("/ask", response_model=Answer)
@serves(operations.ask)
def ask(store: Store, body: ScopedAskRequest) -> Response:
    """Have a model answer, and store both turns.

    With `stream`, the answer comes as server-sent events: `{"text"}` for each piece, then an event `answer`.
    """
    answer = invoke(body.scope(store), operations.ask, **body.arguments())
    if isinstance(answer, AnswerStream):
        return event_stream(_events(answer))
    return as_json(result_as_dict(answer))


def _events(stream: AnswerStream) -> Generator[bytes]:
    try:
        with stream:
            for text in stream:
                yield event({"text": text})
        yield event(result_as_dict(stream.answer), "answer")
    except ReticentError as error:
        yield error_event(error)
