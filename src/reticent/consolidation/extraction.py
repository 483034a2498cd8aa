"""The operation that previews fact extraction."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from pydantic import Field

from reticent.answers.prompt_settings import DEFAULT_TEMPLATE, read_prompt_settings
from reticent.core.call import Call
from reticent.core.fields import Text
from reticent.core.operations import operation
from reticent.core.timezones import local_now
from reticent.core.validation import Input

if TYPE_CHECKING:
    from reticent.consolidation.facts import FactExtractor
    from reticent.core.rate_limits import RateLimits
    from reticent.providers.chat import ChatModels


@dataclass(frozen=True)
class Fact:
    """What a model extracted from messages. A later fact with the same `key` supersedes it."""

    text: str
    key: str
    # The indices of the messages that it comes from.
    sources: list[int]


class ExtractRequest(Input):
    texts: list[Text] = Field(min_length=1, max_length=200, description="The messages to extract facts from.")
    instructions: Text | None = Field(
        None, description="Which facts to extract. Overrides the store's setting."
    )


@operation("POST /extract", right="write", writes=False, lane="model")
def extract(
    call: Call,
    request: ExtractRequest,
    extractor: "FactExtractor",
    models: "ChatModels",
    rate_limits: "RateLimits",
) -> list[Fact]:
    models.check_configured()
    settings = read_prompt_settings(call, DEFAULT_TEMPLATE)
    rate_limits.count_model_call(call.database, call.principal)
    now = local_now(datetime.now(UTC), settings.timezone)
    return extractor.preview(settings.user, request.texts, now, request.instructions)
