"""The routes that give memory to any OpenAI client that changes its base URL."""

import json
from collections.abc import Callable, Coroutine, Generator
from typing import Any

from fastapi import Request, Response

from reticent.answers import model_list, proxy
from reticent.answers.completions import Completion
from reticent.answers.continuing import ResponseLink
from reticent.answers.streaming import AnswerStream
from reticent.core.caller import caller_of
from reticent.core.client import invoke
from reticent.core.validation import unknown_name
from reticent.errors import InvalidInput, ReticentError, public_name
from reticent.http import problems
from reticent.http.events import event, event_stream
from reticent.http.guard import GuardedRoute, Store, guarded_router, serves
from reticent.http.request_fields import PathId, as_json
from reticent.http.responses_input import Json, ResponsesRequest
from reticent.http.responses_output import ResponseWriter
from reticent.store import Reticent


class _OpenAIRoute(GuardedRoute):
    """Adds `error.message` to each problem response, because OpenAI's clients show only that."""

    def check_headers(self, request: Request) -> None:
        """These routes read their scope from the headers, and check them themselves."""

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
def chat_completions(request: Request, store: Store, body: Completion) -> Response:
    """OpenAI's route, with memory added to the instructions. The new messages and the answer are stored.

    The user is the credential's, or else `user`. The headers X-Reticent-Agent, -Project, -Chat, -Area, -Branch,
    -Session, -Visibility, -Store, -Preset, -Template and -Budget say the rest.
    """
    result = _complete(request, store, body, body.user)
    if isinstance(result.response, AnswerStream):
        wants_usage = (body.stream_options or {}).get("include_usage")
        return _with_notes(event_stream(_events(result.response, wants_usage)), result)
    return _with_notes(Response(json.dumps(result.response), media_type="application/json"), result)


@router.post("/responses")
@serves(proxy.chat_completions)
def responses(request: Request, store: Store, body: ResponsesRequest) -> Response:
    """OpenAI's Responses API, with the memory and the headers of /v1/chat/completions.

    `previous_response_id` needs the same user and headers. `conversation` and OpenAI's built-in tools are refused.
    """
    writer = ResponseWriter(body)
    link = ResponseLink(
        id=writer.response["id"],
        previous_id=body.previous_response_id,
        has_system_input=body.has_system_input,
    )
    result = _complete(request, store, body.as_completion(), body.user, link)
    if isinstance(result.response, AnswerStream):
        return _with_notes(event_stream(_response_events(result.response, writer)), result)
    content = json.dumps(writer.whole(result.response))
    return _with_notes(Response(content, media_type="application/json"), result)


@router.get("/models", response_model=model_list.ModelList)
@serves(model_list.list_models)
def list_models(store: Store) -> Response:
    """The models that a request may name. `auto` leaves the choice to the router."""
    return as_json(invoke(store, model_list.list_models))


@router.get("/models/{model}", response_model=model_list.ListedModel)
@serves(model_list.get_model)
def get_model(store: Store, model: PathId) -> Response:
    """One of the models that a request may name."""
    return as_json(invoke(store, model_list.get_model, model=model))


def _complete(
    request: Request,
    store: Reticent,
    completion: Completion | Json,
    named_user: str | None,
    link: ResponseLink | None = None,
) -> proxy.ProxyResult:
    headers = _headers(request)
    scope_fields: dict[str, Any] = {name: headers.pop(name, None) for name in _SCOPE}
    user = caller_of(store).credential.bound.get("user") or named_user
    # The operation has its own rule for a request with no user and no chat.
    scope = store.scope(user=user, service=user is None, **scope_fields)
    options = proxy.ProxyOptions.of(headers, named="The header X-Reticent")
    return invoke(scope, proxy.chat_completions, completion=completion, options=options, link=link)


def _with_notes(response: Response, result: proxy.ProxyResult) -> Response:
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


def _response_events(stream: AnswerStream, writer: ResponseWriter) -> Generator[bytes]:
    try:
        with stream:
            yield from map(_named_event, writer.begin())
            for chunk in stream.chunks():
                yield from map(_named_event, writer.add(chunk))
        yield from map(_named_event, writer.finish())
    except ReticentError as error:
        yield from map(_named_event, writer.fail(str(error)))


def _named_event(fields: Json) -> bytes:
    """A model's piece may end in half of a surrogate pair, which only the standard library can write."""
    return f"event: {fields['type']}\ndata: {json.dumps(fields)}\n\n".encode()
