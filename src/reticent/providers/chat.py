"""Language models behind one OpenAI-compatible endpoint, each with its own circuit breaker."""

import itertools
import re
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from reticent.core.stages import stage
from reticent.errors import Refused, Unavailable
from reticent.providers.breaker import Breaker
from reticent.providers.replies import Reply
from reticent.settings import Settings

if TYPE_CHECKING:
    from reticent.providers.endpoint import Endpoint

_PATH = "/chat/completions"
# The proxy's callers may name any model.
_MAX_BREAKERS = 200
_LENGTH_FIELDS = ("max_tokens", "max_completion_tokens")
# OpenAI, in any region, and Azure. Their reasoning models refuse `max_tokens`, which other servers need.
_OPENAI_HOST = re.compile(
    r"(^|\.)(api\.openai\.com|(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.com)\.?$"
)

T = TypeVar("T")
Chunks = Generator[dict[str, Any]]


class ChatModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._breaker = lru_cache(_MAX_BREAKERS)(_new_breaker)

    @property
    def length_field(self) -> str:
        """The field that limits the answer."""
        usual = "max_completion_tokens" if _OPENAI_HOST.search(self._endpoint.host) else "max_tokens"
        return self._settings.llm_length_field or usual

    def check_configured(self) -> None:
        if self._settings.llm_url is None:
            raise Unavailable(
                "No language model is configured. Set RETICENT_LLM_URL and RETICENT_LLM_MODEL, or send the "
                "context to a model of your own."
            )

    @stage("model")
    def complete(self, model: str, body: dict[str, Any]) -> Reply:
        endpoint = self._endpoint
        with self._breaker(model).guard():
            completion = self._send(lambda sent: endpoint.post(_PATH, sent), {**body, "model": model})
            return Reply.from_completion(model, completion)

    def stream(self, model: str, body: dict[str, Any], *, with_reasoning: bool) -> tuple[Reply, Chunks]:
        """Return once the model has begun to answer, or `with_reasoning` to reason.

        The reply is filled in as the chunks are consumed.
        """
        endpoint, breaker, reply = self._endpoint, self._breaker(model), Reply(model)

        def begin(sent: dict[str, Any]) -> Chunks:
            chunks = endpoint.stream(_PATH, sent)
            return _relay(_read_until_begun(chunks, reply, with_reasoning), chunks, reply, breaker)

        options = {"model": model, "stream": True, "stream_options": {"include_usage": True}}
        with breaker.guard():
            return reply, self._send(begin, {**body, **options})

    def close(self) -> None:
        if "_endpoint" in vars(self):
            self._endpoint.close()

    def _send(self, send: Callable[[dict[str, Any]], T], body: dict[str, Any]) -> T:
        """Send the body with the settings' fields. If the endpoint refuses one that has a substitute, use that."""
        effort = self._settings.llm_reasoning_effort
        has_own_effort = body.get("reasoning_effort") or body.get("reasoning")
        if effort and not has_own_effort:
            body = {**body, "reasoning_effort": effort}
        # A client that knows the newer field may be talking through a gateway, so only the setting overrides it.
        if "max_tokens" in body or self._settings.llm_length_field:
            body = _with_length_field(body, self.length_field)
        while True:
            try:
                return send(body)
            except Refused as error:
                if error.field_path == ("max_tokens",) and "max_tokens" in body:
                    body = _with_length_field(body, "max_completion_tokens")
                elif error.field_path == ("reasoning_effort",) and body.get("tools") and not has_own_effort:
                    # In chat completions, OpenAI's current models call tools only without reasoning.
                    body, has_own_effort = {**body, "reasoning_effort": "none"}, True
                else:
                    raise

    @cached_property
    def _endpoint(self) -> "Endpoint":
        self.check_configured()
        from reticent.providers.endpoint import Endpoint

        key = self._settings.llm_api_key and self._settings.llm_api_key.get_secret_value()
        return Endpoint(
            str(self._settings.llm_url),
            key or None,
            self._settings.llm_timeout,
            zdr=self._settings.openrouter_zdr,
            # OpenRouter answers so to flagged input, and to a request that none of a model's providers can take.
            uncounted_statuses=(403, 404),
        )


def _new_breaker(model: str) -> Breaker:
    return Breaker(f"The model {model!r}")


def _with_length_field(body: dict[str, Any], name: str) -> dict[str, Any]:
    limit = body.get("max_completion_tokens") or body.get("max_tokens")
    others = {field: value for field, value in body.items() if field not in _LENGTH_FIELDS}
    return others | ({name: limit} if limit else {})


def _read_until_begun(chunks: Chunks, reply: Reply, with_reasoning: bool) -> list[dict[str, Any]]:
    """Hold chunks back until the answer starts. Up to then, another model can still take over."""
    first_chunks = []
    for chunk in chunks:
        first_chunks.append(reply.add(chunk))
        if not reply.is_empty or reply.finish_reason or (with_reasoning and reply.has_reasoned):
            return first_chunks
    raise Unavailable("Its stream ended with no answer.")


def _relay(first_chunks: list[dict[str, Any]], chunks: Chunks, reply: Reply, breaker: Breaker) -> Chunks:
    with closing(chunks):
        try:
            yield from itertools.chain(first_chunks, map(reply.add, chunks))
            if reply.finish_reason is None:
                raise Unavailable("Its stream was cut short.")
        except Unavailable as error:
            if not isinstance(error, Refused):
                breaker.record_failure()
            raise Unavailable(f"The model {reply.model!r} failed part of the way. {error}") from None
