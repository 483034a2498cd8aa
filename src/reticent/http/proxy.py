"""Memory for any OpenAI client, by a change of its base URL."""

import json
from collections.abc import Callable, Coroutine, Generator
from contextlib import closing
from typing import Any

from fastapi import Request, Response

from reticent import hosting
from reticent.answers.completions import Completion, ProxyOptions
from reticent.answers.exchange import Chunks
from reticent.core.validation import unknown_name
from reticent.errors import InvalidInput, ReticentError, public_name
from reticent.http import problems
from reticent.http.events import event, event_stream
from reticent.http.guard import GuardedRoute, Store, guarded_router


class _OpenAIRoute(GuardedRoute):
    """OpenAI's clients look for an error's words in `error.message`, and would show none of a plain problem's."""

    def check_headers(self, request: Request) -> None:
        """This route reads its scope from them, and checks them then."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def reworded(request: Request) -> Response:
            response = await handle(request)
            if response.media_type == problems.MEDIA_TYPE:
                problem = json.loads(bytes(response.body))
                problem["error"] = {"message": problem["detail"], "type": problem["error"]}
                response.body = json.dumps(problem).encode()
                response.headers["Content-Length"] = str(len(response.body))
            return response

        return reworded


router = guarded_router("proxy", _OpenAIRoute)

_PREFIX = "x-reticent-"
_SCOPE = ("agent", "project", "chat", "area", "branch")


@router.post("/chat/completions")
def chat_completions(request: Request, store: Store, body: Completion) -> Response:
    """OpenAI's route, with memory added to the instructions. The new messages and the answer are stored.

    The user is the credential's, or else `user`. The headers X-Reticent-Agent, -Project, -Chat, -Area, -Branch,
    -Session, -Visibility, -Store, -Preset, -Template and -Budget say the rest.
    """
    given = _headers(request)
    named: dict[str, Any] = {part: given.pop(part, None) for part in _SCOPE}
    user = hosting.bound_user(store) or body.user
    # The exchange has its own rule for a request with no user and no chat.
    scope = store.scope(user=user, service=user is None, **named)
    exchange = hosting.proxy(scope, body, ProxyOptions.of(given, named="The header X-Reticent"))
    if body.stream:
        response: Response = event_stream(
            _passed_on(exchange.stream(), (body.stream_options or {}).get("include_usage"))
        )
    else:
        response = Response(json.dumps(exchange.complete()[0].body), media_type="application/json")
    for name, value in exchange.state.items():
        response.headers[f"X-Reticent-{name}"] = value
    return response


def _headers(request: Request) -> dict[str, str]:
    """One that was ignored, or given twice, could change who is taken to be listening."""
    given: dict[str, str] = {}
    for header, value in request.headers.items():
        if (name := header.removeprefix(_PREFIX)) == header:
            continue
        if name not in (known := (*_SCOPE, *ProxyOptions.model_fields)):
            raise InvalidInput(
                f"The request {unknown_name('header', header, (_PREFIX + one for one in known))}"
            )
        if name in given:
            raise InvalidInput(f"The request has the header {header} more than once. Give it once.")
        try:
            given[name] = value.encode("latin-1").decode()
        except UnicodeError:
            raise InvalidInput(f"The header {header} is not UTF-8.") from None
    return given


def _passed_on(chunks: Chunks, wants_usage: Any) -> Generator[bytes]:
    try:
        with closing(chunks):
            for chunk in chunks:
                # Reticent always asks for the usage, and a client that did not may trip over a chunk with no choice.
                if chunk.get("choices") or wants_usage:
                    yield b"data: %s\n\n" % json.dumps(chunk).encode()
        yield b"data: [DONE]\n\n"
    except ReticentError as error:
        yield event({"error": {"message": str(error), "type": public_name(error)}})
