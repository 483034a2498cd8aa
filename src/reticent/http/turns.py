"""The route for middleware: the proxy's work on a conversation, without the call to a model."""

from fastapi import Response

from reticent.answers import turns
from reticent.core.client import invoke
from reticent.http.guard import Store, guarded_router, serves
from reticent.http.request_fields import ScopedRequest, as_json

router = guarded_router("answers")


class ScopedTurnRequest(ScopedRequest, turns.TurnRequest):
    pass


@router.post("/turns", response_model=turns.PreparedTurn, description=turns.prepare_turn.description)
@serves(turns.prepare_turn)
def prepare_turn(store: Store, body: ScopedTurnRequest) -> Response:
    return as_json(invoke(body.scope(store), turns.prepare_turn, **body.arguments()))
