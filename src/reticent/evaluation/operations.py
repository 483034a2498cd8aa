"""The operations that an evaluation needs beyond the public library."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from reticent.core.call import Call
from reticent.core.escaping import escape_text, wrap_in_tag
from reticent.core.fields import Count, QueryText
from reticent.core.operations import operation
from reticent.core.validation import Input
from reticent.search.hits import Hits, record_hits

if TYPE_CHECKING:
    from reticent.consolidation.json_model import JsonModel
    from reticent.core.background import Background
    from reticent.providers.chat import ChatModels
    from reticent.search.searcher import Searcher

_JUDGE_PROMPT = (
    "Judge whether the answer to the question agrees with the reference. Other wording, another form of a date, "
    "and added detail are fine. A missing or a different fact is not."
)


class JudgeRequest(Input):
    question: str = Field(description="The question that was asked.")
    reference: str = Field(description="The correct answer.")
    answer: str = Field(description="The answer to judge.")


class NearestRequest(Input):
    query: QueryText = Field(description="The text to embed.")
    limit: Count = Field(description="The most hits to return.")


class _Verdict(BaseModel):
    correct: bool


@operation(right="read", logged_as="recall")
def nearest_memories(call: Call, request: NearestRequest, searcher: "Searcher") -> Hits:
    """Search by cosine alone, as a baseline for the ranking."""
    hits = searcher.nearest(call, request.query, {}, request.limit, min_cosine=-1)
    return record_hits(call.record, hits, as_uses=False)


@operation(right="admin", scoped=False, lane="model", writes=False)
def judge(call: Call, request: JudgeRequest, json_model: "JsonModel") -> bool:
    """Ask the configured model whether an answer is correct. The prompt holds no memories."""
    data = "\n".join(
        wrap_in_tag(name, escape_text(text), JudgeRequest.model_fields) for name, text in request
    )
    return json_model.ask(_JUDGE_PROMPT, data, _Verdict).correct


@operation(right="admin", scoped=False, logged="never")
def check_model_is_configured(call: Call, models: "ChatModels") -> None:
    models.check_configured()


@operation(right="admin", scoped=False, logged="never")
def drop_scratch_tenant(call: Call, background: "Background") -> None:
    """Delete all of the tenant's data. This stops the store's background work first, so close the store next."""
    call.credential.require_database_owner()
    background.close()
    call.database.rows("drop_tenant", tenant=call.tenant)
