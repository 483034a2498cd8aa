"""The MCP tools: each one's description, arguments and required rights, and the operation that it calls."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from reticent.core.caller import caller_of
from reticent.core.client import invoke
from reticent.core.fields import Right
from reticent.errors import ReticentError
from reticent.mcp import arguments, results
from reticent.memories.browsing import list_newest
from reticent.memories.tool_writes import forget_as_tool, revise_as_tool
from reticent.requests import tools as request_tools
from reticent.requests.operations import forget_about_as_tool
from reticent.scope import Scope
from reticent.search.updates.conflicts import likely_conflicts

_DEFAULT_EVENT_LIMIT = 50
_DEFAULT_LISTING = {"kinds": ["note"], "limit": 20}


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    takes: type[arguments.Arguments]
    run: Callable[[Scope, dict[str, Any]], results.Result]
    rights: tuple[Right, ...] = ("read",)
    is_destructive: bool = False


def _remember(scope: Scope, fields: dict[str, Any]) -> results.Result:
    memory, conflicts = scope.remember(**fields), []
    # The note is stored whether or not this key may read, and whether or not the search works.
    if "read" in caller_of(scope).credential.rights:
        with suppress(ReticentError):
            conflicts = likely_conflicts(scope.recall, memory)
    return results.stored(memory, conflicts)


def _profile(scope: Scope, fields: dict[str, Any]) -> results.Result:
    return results.profile(scope.profile(), list(scope.memories(pinned=True)))


def _list(scope: Scope, fields: dict[str, Any]) -> results.Result:
    return results.page(invoke(scope, list_newest, **_DEFAULT_LISTING | fields))


def _forget(scope: Scope, fields: dict[str, Any]) -> results.Result:
    report = invoke(scope, forget_as_tool, **fields)
    # Only a count is returned, because the ids may belong to projects that the model cannot reach.
    return {"id": fields["id"], "forgotten": True, **({"total": report.total} if report.total else {})}


def _request_tool(name: str, title: str, takes: type[arguments.Arguments]) -> Tool:
    def run(scope: Scope, fields: dict[str, Any]) -> results.Result:
        outcome = scope.call_tool(name, fields)
        return {"status": outcome.status, "summary": outcome.summary}

    description = request_tools.TOOLS[name].description
    return Tool(
        name, title, f"{description} Tell them the `summary`.", takes, run, ("write",), is_destructive=True
    )


_ALL = (
    Tool(
        "remember",
        "Remember",
        "Store a fact, a preference or a decision for later conversations, one for each call. Storing the "
        "same again returns the first. If a stored memory is wrong or out of date, use `revise`. If the "
        "result has `may_replace`, those earlier memories seem to disagree: revise or forget any that is wrong.",
        arguments.Remember,
        _remember,
        rights=("write",),
    ),
    Tool(
        "recall",
        "Search memory",
        "Search long-term memory by meaning and by keywords. Use it before answering anything that may rest "
        "on earlier conversations or documents. Returns the best `limit` matches that are true now, each "
        "with its id, its dates and a score from 0 to 1. A low score is probably unrelated.",
        arguments.Recall,
        lambda scope, fields: results.hits(scope.recall(**fields)),
    ),
    Tool(
        "profile",
        "Show who is asking",
        "Get what stays true of the user whatever the question: allergies, diet, health, name, home, work, "
        "close people and preferences, their standing `instructions`, and the pinned notes. Use it at the "
        "start of a conversation. Each entry has its date, and the `id` of the memory that it quotes.",
        arguments.Arguments,
        _profile,
    ),
    Tool(
        "list",
        "List memories",
        "List the stored notes, newest first, without a query. If the result has `next`, there is more: "
        "give it as `cursor`.",
        arguments.ListMemories,
        _list,
    ),
    Tool(
        "context",
        "Gather context",
        "Get one text to work from when starting on a task: standing instructions and the most relevant "
        "memories, within a token budget. `cut` lists what was dropped or shortened to fit. To look up "
        "particular facts in full, use `recall`.",
        arguments.Context,
        lambda scope, fields: results.context(scope.context(**fields)),
    ),
    Tool(
        "revise",
        "Revise a memory",
        "Correct or update a memory. It keeps its id, what you leave out stays as it is, and the earlier "
        "version remains in `history`.",
        arguments.Revise,
        lambda scope, fields: results.revision(invoke(scope, revise_as_tool, **fields)),
        rights=("write", "read"),
        is_destructive=True,
    ),
    Tool(
        "forget",
        "Forget a memory",
        "Forget a memory, with the notes made from it and the answers that show it. Use it when the user "
        "asks you to, and `revise` when a fact has only changed. A person can restore it for 30 days.",
        arguments.OneMemory,
        _forget,
        rights=("write",),
        is_destructive=True,
    ),
    Tool(
        "forget_about",
        "Forget a topic or a value",
        "Forget the messages and notes on a topic, or remove a code, a number or a quoted phrase wherever it "
        "stands. Use it only when the user asks you to, and tell them the `summary`. If `is_unclear`, nothing "
        "was forgotten: ask what they mean. A person can undo it by its `id` for 30 days.",
        arguments.ForgetAbout,
        lambda scope, fields: results.forgotten(invoke(scope, forget_about_as_tool, **fields)),
        rights=("write", "read"),
        is_destructive=True,
    ),
    _request_tool("keep_confidential", "Keep something confidential", arguments.Confide),
    _request_tool("withdraw", "Drop a note or an instruction", arguments.Withdraw),
    _request_tool("undo_request", "Undo the last request", arguments.Arguments),
    Tool(
        "history",
        "Show a memory's versions",
        "List the versions of one memory, oldest first, with when each became true (`valid_from`) and when "
        "it was learnt (`recorded_at`).",
        arguments.History,
        lambda scope, fields: results.versions(scope.history(**fields)),
    ),
    Tool(
        "changes",
        "List what changed",
        "List what was stored, revised, superseded or forgotten in a period, oldest first, for questions "
        "such as 'what changed since Monday?'. If the result has `next`, there is more: give it as `cursor`.",
        arguments.Changes,
        lambda scope, fields: results.events(scope.changes(**{"limit": _DEFAULT_EVENT_LIMIT, **fields})),
    ),
)
TOOLS = {tool.name: tool for tool in _ALL}
# Text that a model has read can tell it whom to share with, so only whoever sets up the server can allow that.
SHARING_TOOLS = TOOLS | {"remember": replace(TOOLS["remember"], takes=arguments.RememberAndShare)}
