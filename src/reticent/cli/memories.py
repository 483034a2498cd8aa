"""Commands for notes, messages, recall and versions."""

from functools import partial
from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import option
from reticent.core.paging import Page
from reticent.core.validation import parse_json
from reticent.errors import InvalidInput
from reticent.forgetting import operations as forgetting_ops
from reticent.forgetting.models import ForgetAboutReport
from reticent.memories import reading, writing
from reticent.memories.models import ForgetReport, Memory
from reticent.memories.not_current import why_not_current
from reticent.memories.sdk_messages import messages_of
from reticent.profiles import operations as profile_ops
from reticent.profiles.models import Profile
from reticent.requests import operations as request_ops
from reticent.requests.models import AddedMessages
from reticent.requests.summaries import describe_outcome
from reticent.search import operations as search_ops
from reticent.search.hits import Hits

commands = Group()

_SKIP_REASONS = {"policy": "the policy declined", "memory_off": "the agent's memory is off"}
_HISTORY_COLUMNS = ("version", "recorded_at", "valid_from", "valid_until", "visibility", "audience", "text")


def _show_version(memory: Memory) -> None:
    output.show_memory(memory, f"v{memory.version}  ")


def _note_if_empty(found: list[Any], invocation: Invocation[Any]) -> None:
    if not found:
        output.note(f"Nothing found in {invocation.scope_flags.describe()}")


commands.add(
    "remember",
    writing.remember,
    "text",
    summary="Store a note, and print its id.",
    layout=output.show_id,
    clearable=["tags"],
)


# --source is the filter `sources`.
@commands.custom("recall", search_ops.recall, "query", without=["source"])
def recall(
    invocation: Invocation[Hits],
    vector: Annotated[bool, option("QUERY is an embedding, as a JSON list.", "--vector")] = False,
) -> None:
    """Find the memories that best answer a query."""
    query = invocation.arguments["query"]
    hits = invocation.run(query=parse_json(query, "QUERY") if vector else query)
    invocation.show(hits, output.show_hits)
    if hits.degraded == "language":
        output.note(
            "The recall was degraded: the store's model reads only English. See: reticent debug doctor"
        )
    if hits.skipped:
        output.note(f"Nothing was searched: {_SKIP_REASONS[hits.skipped]}.")
    else:
        _note_if_empty(hits, invocation)


@commands.custom("list", reading.list_memories)
def list_memories(
    invocation: Invocation[Page[Memory]],
    limit: Annotated[int | None, option("Show one page of this many, in place of all.", metavar="N")] = None,
) -> None:
    """List memories, oldest first."""
    if limit is not None:
        page = invocation.run(limit=limit)
    elif "cursor" in invocation.arguments:
        page = invocation.run()
    else:
        with invocation.open_scope() as scope:
            page = Page(list(scope.memories(**invocation.arguments)), None)
    invocation.show(page, _show_page)
    _note_if_empty(page.items, invocation)


def _show_page(page: Page[Memory]) -> None:
    output.show_memories(page.items)
    output.note_next_page(page.next)


commands.add("get", reading.get_memory, "id", summary="Show one memory.")


@commands.custom("profile", profile_ops.get_profile)
def profile(invocation: Invocation[Profile]) -> None:
    """Show what is currently true of a user, and their standing instructions."""
    found = invocation.run()
    invocation.show(found, _show_profile)
    _note_if_empty(found.entries, invocation)


def _show_profile(profile: Profile) -> None:
    for entry in profile.entries:
        print(f"{entry.facet}: {output.escape(entry.text)}\n  [{entry.id}, {entry.at:%Y-%m-%d}]")


commands.add(
    "correct-profile",
    profile_ops.correct_profile,
    "id",
    "text",
    summary="Reword an entry of a profile, or without TEXT remove it.",
    done="Corrected.",
)


@commands.custom("forget", writing.forget, "id")
def forget(invocation: Invocation[ForgetReport]) -> None:
    """Forget a memory. It can be restored for 30 days."""
    report = invocation.run()
    # Over HTTP an empty report has no body. Here it is always printed.
    if invocation.as_json:
        output.show_json(report)
    elif report.derived:
        print(*report.derived, sep="\n")
    output.note(f"{report.summary()} For 30 days, `reticent restore` can bring it back.")


@commands.custom("forget-about", forgetting_ops.forget_about, "text")
def forget_about(invocation: Invocation[ForgetAboutReport]) -> None:
    """Forget a topic, or remove a literal value wherever it stands."""
    report = invocation.run()
    invocation.show(report, lambda shown: output.show_memories(shown.memories))
    undo = f" For 30 days, `reticent restore {report.id}` undoes it." if report.id else ""
    output.note(report.summary() + undo)


commands.add(
    "restore",
    writing.restore,
    "id",
    summary="Undo forget or forget-about, or bring back an expired memory within its grace period.",
    done="Restored.",
)


@commands.custom("add-messages", request_ops.add_messages, without=["messages"])
def add_messages(
    invocation: Invocation[AddedMessages],
    file: Annotated[
        typer.FileBinaryRead, typer.Argument(metavar="FILE", help="JSON Lines, or - for standard input.")
    ],
) -> None:
    """Store messages, all or none. Each line is an object such as {"role": "user", "content": "Hello"}."""
    from reticent.files import json_lines

    lines = json_lines.read(file, str(file.name))
    messages = [one for location, line in lines for one in messages_of(line, named=f"{location}: message")]
    if not messages:
        raise InvalidInput(f"{file.name} has no messages.")
    invocation.show(invocation.run(messages=messages), _show_added)


def _show_added(added: AddedMessages) -> None:
    output.show([memory.id for memory in added])
    for outcome in added.requests:
        output.note(describe_outcome(outcome))


commands.add(
    "follow-request",
    request_ops.follow_request,
    "kind",
    "text",
    summary="Carry out a user's request, as if they had said it.",
    layout=lambda outcome: print(output.escape_lines(describe_outcome(outcome))),
)


@commands.custom("messages", reading.list_messages, "session")
def list_messages(invocation: Invocation[list[Memory]]) -> None:
    """Show the latest messages of a session, oldest first."""
    messages = invocation.run()
    invocation.show(messages, output.show_memories)
    _note_if_empty(messages, invocation)


commands.add(
    "session-ttl",
    writing.set_session_ttl,
    "session",
    "ttl",
    spellings={"ttl": "SECONDS"},
    summary="Let a session expire once it has had no message for this long. Leave out SECONDS to lift the limit.",
    layout=lambda count: print(f"Set, for {count:,} memories and those to come."),
)


@commands.custom("revise", writing.revise, "id", "text", clearable=["tags"])
def revise(invocation: Invocation[Memory]) -> None:
    """Make a new version of a memory. What is left out stays as it is."""
    memory = invocation.run()
    invocation.show(memory, _show_version)
    if reason := why_not_current(memory):
        output.note(reason)


commands.add("revert", writing.revert, "id", summary="Undo a memory's last revision.", layout=_show_version)
commands.add(
    "history",
    reading.history,
    "id",
    summary="Show a memory's versions.",
    layout=partial(output.show, columns=_HISTORY_COLUMNS),
)
commands.add(
    "rate",
    writing.rate,
    "id",
    "stars",
    layout=lambda memory: print(f"Its confidence is now {memory.confidence:.2f}."),
)
