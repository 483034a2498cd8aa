"""Language models behind one OpenAI-compatible endpoint, each with its own circuit breaker."""

import itertools
from collections.abc import Generator
from contextlib import closing
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from reticent.core.stages import stage
from reticent.errors import Unavailable
from reticent.providers.breaker import Breaker
from reticent.providers.replies import Reply
from reticent.settings import Settings

if TYPE_CHECKING:
    from reticent.providers.endpoint import Endpoint

_PATH = "/chat/completions"
# The proxy's callers may name any model.
_MAX_BREAKERS = 200

Chunks = Generator[dict[str, Any]]


class ChatModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._breaker = lru_cache(_MAX_BREAKERS)(_new_breaker)

    @property
    def length_field(self) -> str:
        """The field that limits the answer. OpenAI's newer models refuse `max_tokens`, but other servers need it."""
        return "max_completion_tokens" if self._endpoint.host == "api.openai.com" else "max_tokens"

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
            return Reply.from_completion(model, endpoint.post(_PATH, {**body, "model": model}))

    def stream(self, model: str, body: dict[str, Any]) -> tuple[Reply, Chunks]:
        """Return once the model has begun to answer. The reply is filled in as the chunks are consumed."""
        endpoint, breaker, reply = self._endpoint, self._breaker(model), Reply(model)
        options = {"model": model, "stream": True, "stream_options": {"include_usage": True}}
        chunks = endpoint.stream(_PATH, {**body, **options})
        with breaker.guard():
            first_chunks = _read_until_begun(chunks, reply)
        return reply, _relay(first_chunks, chunks, reply, breaker)

    def close(self) -> None:
        if "_endpoint" in vars(self):
            self._endpoint.close()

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
        )


def _new_breaker(model: str) -> Breaker:
    return Breaker(f"The model {model!r}")


def _read_until_begun(chunks: Chunks, reply: Reply) -> list[dict[str, Any]]:
    """Hold chunks back until the answer starts. Up to then, another model can still take over."""
    first_chunks = []
    for chunk in chunks:
        first_chunks.append(reply.add(chunk))
        if reply.has_begun:
            return first_chunks
    raise Unavailable("Its stream ended with no answer.")


def _relay(first_chunks: list[dict[str, Any]], chunks: Chunks, reply: Reply, breaker: Breaker) -> Chunks:
    with closing(chunks):
        try:
            yield from itertools.chain(first_chunks, map(reply.add, chunks))
            if reply.finish_reason is None:
                raise Unavailable("Its stream was cut short.")
        except Unavailable as error:
            breaker.record_failure()
            raise Unavailable(f"The model {reply.model!r} failed part of the way. {error}") from None
