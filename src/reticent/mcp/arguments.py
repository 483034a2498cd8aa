"""The arguments of each tool. They are listed explicitly, so that a model cannot choose its user or widen access."""

from typing import Any

from pydantic import Field

from reticent.answers.models import Preset
from reticent.core.fields import (
    Amount,
    Audience,
    Count,
    Flag,
    Fraction,
    Id,
    Kind,
    Label,
    Layer,
    Metadata,
    QueryText,
    Sources,
    Status,
    Tags,
    Text,
    Time,
)
from reticent.core.validation import Input, without_nulls
from reticent.memories.drafts import Options


def _optional(description: str) -> Any:
    return Field(None, description=description)


class Arguments(Input):
    def without_nulls(self) -> dict[str, Any]:
        """Return the arguments that were set. Models often send null for an argument that they mean to omit."""
        return without_nulls(self.set_fields())

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        return {
            "type": "object",
            "properties": {
                name: _simplify(field, schema.get("$defs", {}))
                for name, field in schema["properties"].items()
            },
            "required": schema.get("required", []),
            "additionalProperties": False,
        }


def _simplify(field: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Drop titles and null unions, which cost tokens, and the format date-time, which would reject a plain date."""
    merged = {**field.get("anyOf", [{}])[0], **field}
    # Some clients cannot follow a reference.
    if reference := merged.pop("$ref", None):
        merged = definitions[reference.rpartition("/")[2]] | merged
    return {
        name: value for name, value in merged.items() if name not in ("anyOf", "title", "default", "format")
    }


class OneMemory(Arguments):
    id: Id = Field(description="The memory's id, from another tool's result.")


class ForgetAbout(Arguments):
    text: Text = Field(description="A topic, or a value with what it is, such as 'the gate code 4711'.")
    dry_run: Flag | None = _optional("Only list what would be forgotten.")


class Confide(Arguments):
    text: QueryText | None = _optional("The topic.")
    ids: Sources | None = _optional("Ids of the user's memories, in place of a topic.")
    names: list[Label] | None = _optional("Anyone present who must not be told.")


class Withdraw(Arguments):
    text: QueryText = Field(description="The words of the note or the instruction.")


class _Decision(Arguments):
    status: Status | None = _optional("Only for a decision: where it stands.")
    rationale: Text | None = _optional("Only for a decision: why it was made.")
    options: Options | None = _optional("Only for a decision: what was considered.")


class Remember(_Decision):
    text: Text = Field(description="One fact, worded so that it makes sense without this conversation.")
    type: Label | None = _optional("A free label, such as preference, decision, task or convention.")
    tags: Tags | None = _optional("Labels to filter by later.")
    metadata: Metadata | None = _optional("JSON to keep with it, which `where` can filter on.")
    source: Label | None = _optional("Where it came from.")
    confidence: Fraction | None = _optional("How sure it is, from 0 to 1.")
    key: Label | None = _optional("Names a fact that changes, such as 'desk'. The next with it takes over.")
    valid_from: Time | None = _optional("When it became true (ISO 8601); by default now.")
    valid_until: Time | None = _optional("When it stops being true (ISO 8601).")
    expires_at: Time | None = _optional("When to forget it (ISO 8601).")
    pinned: Flag | None = _optional("Only if the user wants it kept in mind in every conversation.")
    derived_from: Sources | None = _optional(
        "Ids of the memories that it rests on. It is then told only where they may be."
    )


class RememberAndShare(Remember):
    audience: Audience | None = _optional(
        "Only if the user asks to share it: the ids of the users and groups who may read it, and whether all staff may."
    )


class Revise(OneMemory, _Decision):
    text: Text | None = _optional("The whole new text.")
    valid_from: Time | None = _optional("When the change became true (ISO 8601); by default now.")
    tags: Tags | None = _optional("The whole new list. It must keep any restricted tag.")
    metadata: Metadata | None = _optional("The whole new metadata.")
    pinned: Flag | None = _optional("Whether it is kept in mind in every conversation.")
    expected_version: Amount | None = _optional("Refuse the change unless the memory is at this version.")


class _InChats(Arguments):
    chats: list[Id] | None = _optional(
        'Also look in these other chats, or with ["*"] in all that everyone present is in.'
    )

    def without_nulls(self) -> dict[str, Any]:
        return super().without_nulls() | ({"chats": "*"} if "*" in (self.chats or ()) else {})


class History(_InChats, OneMemory):
    pass


class _Search(_InChats):
    query: QueryText = Field(description="A question or a topic, in plain words.")
    types: list[Label] | None = _optional("Keep any of these types.")
    kinds: list[Kind] | None = _optional("Keep any of these kinds. A chunk is part of a document.")
    layers: list[Layer] | None = _optional("Keep any of these layers.")
    sources: list[Label] | None = _optional("Keep any of these sources.")
    statuses: list[Status] | None = _optional("Keep decisions with any of these statuses.")
    tags: list[Label] | None = _optional("Require all of these tags.")
    document: Label | None = _optional("Keep the chunks of the document with this name.")
    where: Metadata | None = _optional(
        'On metadata: {"floor": 2}, or {"floor": {"$gte": 2}} with $eq $ne $gt $gte $lt $lte $in $nin $or $and.'
    )
    since: Time | None = _optional("Keep what began at this time or later (ISO 8601).")
    until: Time | None = _optional("Keep what began before this time (ISO 8601).")
    as_of: Time | None = _optional("Ask what was true at this time (ISO 8601), in place of now.")
    known_at: Time | None = _optional("Ask what was believed at this time (ISO 8601).")
    min_score: Fraction | None = _optional("Leave out what is less relevant than this, from 0 to 1.")


class Recall(_Search):
    limit: Count | None = _optional("The most to return; by default 10.")
    session: Id | None = _optional("Keep this conversation's messages.")


class Context(_Search):
    limit: Count | None = _optional("The most memories to put in.")
    session: Id | None = _optional("The stored conversation whose recent messages go in too.")
    max_tokens: Amount | None = _optional("The most tokens that the text may have.")
    preset: Preset | None = _optional(
        "How much memory: compact 3 items, brief 5, default about 1,500 tokens, planning 40 long items."
    )


class ListMemories(Arguments):
    types: list[Label] | None = _optional("Keep any of these types.")
    kinds: list[Kind] | None = _optional('Keep any of these kinds; by default ["note"].')
    tags: list[Label] | None = _optional("Require all of these tags.")
    pinned: Flag | None = _optional("Keep only what is pinned, or only what is not.")
    since: Time | None = _optional("Keep what began at this time or later (ISO 8601).")
    until: Time | None = _optional("Keep what began before this time (ISO 8601).")
    limit: Count | None = _optional("The most to return; by default 20.")
    cursor: str | None = _optional("The `next` of an earlier result, with the same other arguments.")


class Changes(Arguments):
    since: Time = Field(description="From this time on (ISO 8601).")
    until: Time | None = _optional("Before this time (ISO 8601).")
    query: QueryText | None = _optional("Keep the changes that are about this.")
    kinds: list[Kind] | None = _optional("Keep changes to any of these kinds.")
    limit: Count | None = _optional("The most to return; by default 50.")
    cursor: str | None = _optional("The `next` of an earlier result, with the same other arguments.")
