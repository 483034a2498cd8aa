"""The requests as tools for a caller's own model, in OpenAI's format. The MCP server offers them too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from reticent.core.fields import Label, QueryText, Sources
from reticent.core.validation import Input, parse_json, unknown_name, without_nulls
from reticent.errors import InvalidInput
from reticent.requests.models import RequestKind

_LAST_MESSAGE = "Leave out to mean the user's last stored message."


class _Forget(Input):
    text: QueryText | None = Field(
        None, description="The topic, such as 'my medication', or what a value is."
    )
    values: list[Label] | None = Field(None, description="Exact codes, numbers or phrases to remove.")


class _Confide(Input):
    text: QueryText | None = Field(None, description=f"The topic. {_LAST_MESSAGE}")
    ids: Sources | None = Field(None, description="Ids of the user's memories, in place of a topic.")
    names: list[Label] | None = Field(None, description="Anyone present who must not be told.")


class _Share(Input):
    names: list[Label] = Field(description="Users or groups, or 'the team' for all staff.")
    ids: Sources | None = Field(None, description=f"Ids of the user's memories. {_LAST_MESSAGE}")


class _Note(Input):
    text: QueryText = Field(description="Its text, worded so that it makes sense without this conversation.")


class _Nothing(Input):
    pass


@dataclass(frozen=True)
class RequestTool:
    kind: RequestKind
    description: str
    takes: type[Input]


# There is no tool that confirms sharing: only the person's own words, or the program, can do that.
TOOLS = {
    "forget_about": RequestTool(
        "forget", "Forget a topic or exact values, when the user asks you to forget or delete them.", _Forget
    ),
    "keep_confidential": RequestTool(
        "confide",
        "Limit something that the user said to the people present, when they ask for that.",
        _Confide,
    ),
    "pin_note": RequestTool(
        "remember", "Keep a fact or a lasting wish in mind in every conversation, when the user asks.", _Note
    ),
    "withdraw": RequestTool(
        "withdraw", "Drop a pinned note or a standing instruction that the user no longer wants.", _Note
    ),
    "undo_request": RequestTool(
        "undo", "Undo the user's last request to forget, limit, pin or withdraw something.", _Nothing
    ),
    "show_profile": RequestTool("show_profile", "Get what is remembered about the user.", _Nothing),
    "propose_sharing": RequestTool(
        "share", "Offer to share something that the user said. Nothing is shared until they confirm.", _Share
    ),
}


def request_tools() -> list[dict[str, Any]]:
    """Return tool definitions for a chat completion. Run the model's calls with `scope.call_tool`."""
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": f"{tool.description} Tell the user the result's `summary`.",
                "parameters": tool.takes.model_json_schema(),
            },
        }
        for name, tool in TOOLS.items()
    ]


def request_fields(name: str, arguments: str | Mapping[str, Any] | None) -> dict[str, Any]:
    """Return the fields of `follow_request` for a tool call. Its arguments may be JSON, as models send them."""
    if (tool := TOOLS.get(name)) is None:
        raise InvalidInput(f"The call {unknown_name('tool', name, TOOLS)}")
    given = parse_json(arguments, "arguments") if isinstance(arguments, str) and arguments else arguments
    return {"kind": tool.kind, **without_nulls(tool.takes.of(given or {}).set_fields())}
