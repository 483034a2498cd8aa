"""Language models behind one OpenAI-compatible endpoint, each with its own circuit breaker."""

import itertools
from collections import OrderedDict
from collections.abc import Generator
from contextlib import closing
from functools import cached_property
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
_MOST_BREAKERS = 200


class Models:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._breakers: OrderedDict[str, Breaker] = OrderedDict()

    @property
    def length_field(self) -> str:
        """OpenAI's newer models refuse the old name, which is the only one that some other servers know."""
        return "max_completion_tokens" if self._endpoint.host == "api.openai.com" else "max_tokens"

    def check_configured(self) -> None:
        if self._settings.llm_url is None:
            raise Unavailable(
                "No language model is configured. Set RETICENT_LLM_URL and RETICENT_LLM_MODEL, or use context() "
                "with a model of your own."
            )

    @stage("model")
    def complete(self, model: str, body: dict[str, Any]) -> Reply:
        endpoint = self._endpoint
        return self._breaker(model).guarded(
            f"The model {model!r}", lambda: Reply.whole(model, endpoint.post(_PATH, {**body, "model": model}))
        )

    def stream(self, model: str, body: dict[str, Any]) -> tuple[Reply, Generator[dict[str, Any]]]:
        """Return once the model has begun to answer. The reply fills as the chunks are taken."""
        endpoint, breaker, reply = self._endpoint, self._breaker(model), Reply(model)
        options = {"model": model, "stream": True, "stream_options": {"include_usage": True}}
        chunks = endpoint.stream(_PATH, {**body, **options})

        def opening() -> list[dict[str, Any]]:
            """Until it has said something, another model can still take over."""
            taken = []
            for chunk in chunks:
                taken.append(chunk)
                reply.add(chunk)
                if reply.has_begun:
                    return taken
            raise Unavailable("Its stream ended with no answer.")

        def all_of(first: list[dict[str, Any]]) -> Generator[dict[str, Any]]:
            with closing(chunks):
                try:
                    yield from itertools.chain(first, map(reply.add, chunks))
                    if reply.finish_reason is None:
                        raise Unavailable("Its stream was cut short.")
                except Unavailable as error:
                    breaker.failed()
                    raise Unavailable(f"The model {model!r} failed part of the way. {error}") from None

        return reply, all_of(breaker.guarded(f"The model {model!r}", opening))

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

    def _breaker(self, model: str) -> Breaker:
        if len(self._breakers) > _MOST_BREAKERS:
            self._breakers.popitem(last=False)
        return self._breakers.setdefault(model, Breaker())
