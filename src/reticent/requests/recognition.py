"""Finds the requests in a message that are meant for the assistant, and gives each its target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reticent.core.call import Call
from reticent.embeddings.service import Embeddings
from reticent.memories.models import Memory
from reticent.requests import people
from reticent.requests.acts import Asked, State
from reticent.requests.interpreter import Interpreter
from reticent.requests.models import Circumstances
from reticent.requests.request import Request, Turn
from reticent.requests.understanding import may_hold_request, understand
from reticent.requests.values import REMOVED
from reticent.settings import DEFAULT_EMBEDDER

_TURNS = 6


@dataclass(frozen=True)
class Recogniser:
    embeddings: Embeddings
    interpreter: Interpreter | None = None

    def requests_in(self, text: str, turns: Sequence[Turn] = ()) -> list[Request]:
        """This needs no database. Without the turns, a request may lack its target."""
        if not may_hold_request(text):
            return []
        model = self.embeddings.model
        return understand(
            text, turns, model.texts if model.is_local and model.name == DEFAULT_EMBEDDER else None
        )

    def may_find(self, text: str) -> bool:
        return bool(self.requests_in(text) or (self.interpreter and self.interpreter.may_ask_about(text)))

    def find(self, call: Call, text: str, *, is_on: bool | None) -> list[Request]:
        """Ask the model only where the grammar finds nothing. With `is_on` None, the agent's setting decides."""
        requests = self.requests_in(text)
        if requests or self.interpreter is None or is_on is False:
            return requests
        return self.interpreter.interpret(call, text, if_agent_follows=is_on is None)

    def with_targets(
        self, text: str, turns: Sequence[Turn], found: Sequence[Request], circumstances: Circumstances
    ) -> list[Request]:
        """Read the message again, now that the turns before it are known. `found` is the result of `find`."""
        requests = [pointing_at_latest(one, turns) for one in found if one.is_interpreted]
        return [
            _pointing_to(circumstances.quoted_id, request)
            for request in requests or self.requests_in(text, turns)
            if request.kind in (circumstances.kinds or [request.kind])
        ]

    def deferred_in(self, call: Call, message: Memory) -> list[Request]:
        """Return a stored message's requests for later, as requests for now."""
        turns = turns_before(call, message.user, message.session or "", message.id)
        return [
            replace(one, is_deferred=False)
            for one in self.requests_in(message.text, turns)
            # Without its value, "the code [forgotten]" would mean whichever code is there now.
            if one.is_deferred and (one.values or REMOVED not in one.text)
        ]

    def confirmed(self, asked: Asked, request: Request) -> list[Request]:
        """Return what to carry out. After an offer to forget at once, a yes stands for the deferred request."""
        if request.when and asked.message:
            # Only what can be read again from the stored message can be scheduled.
            stored = {(one.when, one.values) for one in self.deferred_in(asked.call, asked.message)}
            return [request if (request.when, request.values) in stored else replace(request, when="")]
        if request.kind != "confirm" or not (waiting := asked.state.waiting):
            return [request]
        ids = {act.outcome.message for act in waiting if act.outcome.kind == "forget"}
        requests = []
        for message in (Memory(*row) for row in asked.call.rows("after_requests", ids=list(ids))):
            for one in self.deferred_in(asked.call, message):
                if one.points_to == "this":
                    requests.append(replace(one, points_to="earlier", turn_ids=(message.id,)))
                else:
                    requests.append(one)
        # "OK" is a yes in many languages.
        is_sharing = any(act.outcome.kind == "share" for act in waiting)
        return requests + [replace(request, language=waiting[0].language)] * (is_sharing or not requests)


def for_assistant(call: Call, state: State, requests: Sequence[Request]) -> list[Request]:
    """Leave out a yes or an undo that follows nothing, and all but confidences that is said to someone else."""
    return [
        request
        for request in requests
        if state.gives_meaning_to(request)
        and (request.kind == "confide" or not people.is_someone_else(call, request.addressee))
    ]


def turns_before(call: Call, user: str | None, session: str, message: str | None) -> list[Turn]:
    rows = call.rows("turns_before", user=user, session=session, message=message, most=_TURNS)
    return [Turn(*row) for row in rows]


def pointing_at_latest(request: Request, turns: Sequence[Turn]) -> Request:
    if request.points_to != "earlier" or request.turn_ids:
        return request
    return replace(request, turn_ids=tuple([turn.id for turn in turns if turn.is_own][-1:]))


def _pointing_to(quoted_id: str | None, request: Request) -> Request:
    """In a reply to a message, "that" is that message."""
    if quoted_id is None or request.points_to != "earlier" or request.values:
        return request
    return replace(request, turn_ids=(quoted_id,))
