"""The route that gives memory to any OpenAI client that changes its base URL."""

import json
from collections.abc import Callable, Coroutine, Generator
from typing import Any

from fastapi import Request, Response

from reticent.answers import proxy
from reticent.answers.streaming import AnswerStream
from reticent.core.caller import caller_of
from reticent.core.client import invoke
from reticent.core.validation import unknown_name
from reticent.errors import InvalidInput, ReticentError, public_name
from reticent.http import problems
from reticent.http.events import event, event_stream
from reticent.http.guard import GuardedRoute, Store, guarded_router, serves


class _OpenAIRoute(GuardedRoute):
    """Adds `error.message` to each problem response, because OpenAI's clients show only that."""

    def check_headers(self, request: Request) -> None:
        """This route reads its scope from the headers, and checks them itself."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def with_openai_errors(request: Request) -> Response:
            response = await handle(request)
            if response.media_type == problems.MEDIA_TYPE:
                problem = json.loads(bytes(response.body))
                problem["error"] = {"message": problem["detail"], "type": problem["error"]}
                response.body = json.dumps(problem).encode()
                response.headers["Content-Length"] = str(len(response.body))
            return response

        return with_openai_errors


router = guarded_router("proxy", _OpenAIRoute)

_PREFIX = "x-reticent-"
_SCOPE = ("agent", "project", "chat", "area", "branch")


@router.post("/chat/completions")
@serves(proxy.chat_completions)
def chat_completions(request: Request, store: Store, body: proxy.Completion) -> Response:
    """OpenAI's route, with memory added to the instructions. The new messages and the answer are stored.

    The user is the credential's, or else `user`. The headers X-Reticent-Agent, -Project, -Chat, -Area, -Branch,
    -Session, -Visibility, -Store, -Preset, -Template and -Budget say the rest.
    """
    headers = _headers(request)
    scope_fields: dict[str, Any] = {name: headers.pop(name, None) for name in _SCOPE}
    user = caller_of(store).credential.bound.get("user") or body.user
    # The operation has its own rule for a request with no user and no chat.
    scope = store.scope(user=user, service=user is None, **scope_fields)
    options = proxy.ProxyOptions.of(headers, named="The header X-Reticent")
    result = invoke(scope, proxy.chat_completions, completion=body, options=options)
    if isinstance(result.response, AnswerStream):
        response: Response = event_stream(
            _events(result.response, (body.stream_options or {}).get("include_usage"))
        )
    else:
        response = Response(json.dumps(result.response), media_type="application/json")
    requests = ", ".join(f"{outcome.kind}={outcome.status}" for outcome in result.requests)
    notes = {"Degraded": result.context.degraded, "Skipped": result.context.skipped, "Requests": requests}
    for name, value in notes.items():
        if value:
            response.headers[f"X-Reticent-{name}"] = value
    return response


def _headers(request: Request) -> dict[str, str]:
    """Refuse an unknown or repeated header, since ignoring it could change the audience."""
    headers: dict[str, str] = {}
    for header, value in request.headers.items():
        if (name := header.removeprefix(_PREFIX)) == header:
            continue
        if name not in (known := (*_SCOPE, *proxy.ProxyOptions.model_fields)):
            raise InvalidInput(
                f"The request {unknown_name('header', header, (_PREFIX + name for name in known))}"
            )
        if name in headers:
            raise InvalidInput(f"The request has the header {header} more than once. Give it once.")
        try:
            headers[name] = value.encode("latin-1").decode()
        except UnicodeError:
            raise InvalidInput(f"The header {header} is not UTF-8.") from None
    return headers


def _events(stream: AnswerStream, wants_usage: Any) -> Generator[bytes]:
    try:
        with stream:
            for chunk in stream.chunks():
                # Reticent always asks for the usage, and a client that did not may trip over a chunk with no choice.
                if chunk.get("choices") or wants_usage:
                    yield b"data: %s\n\n" % json.dumps(chunk).encode()
        yield b"data: [DONE]\n\n"
    except ReticentError as error:
        yield event({"error": {"message": str(error), "type": public_name(error)}})
