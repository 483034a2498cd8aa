"""Commands for prompts and answers."""

import sys
from functools import partial
from typing import Any

from reticent.answers import operations as answer_ops
from reticent.answers.models import Answer, Context
from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.consolidation import extraction
from reticent.errors import InvalidInput, LimitExceeded, Unavailable
from reticent.scope import Scope
from reticent.search.hits import result_as_dict

commands = Group()


def _note_search_problems(result: Answer | Context) -> None:
    if result.degraded:
        output.note(f"Memory was degraded: {result.degraded}.")
    if result.skipped:
        output.note(f"Memory was not searched: {result.skipped}.")


def _show_context(context: Context) -> None:
    print(output.escape_lines(context.text))
    output.note(
        f"\n{context.tokens:,} tokens ({context.tokenizer}), {len(context.hits)} memories, {len(context.cut)} cut"
    )
    _note_search_problems(context)


# In the next three, --source is the filter `sources`.
commands.add(
    "context",
    answer_ops.context,
    "query",
    spellings={"query": "TEXT"},
    without=["source"],
    summary="Print the prompt that a model would be given. No model is needed.",
    layout=_show_context,
)


@commands.custom("ask", answer_ops.ask, "prompt", spellings={"prompt": "TEXT"}, without=["source", "stream"])
def ask(invocation: Invocation[Answer]) -> None:
    """Have the language model answer from memory, and store both turns."""
    with invocation.open_scope() as scope:
        _print_answer(scope, invocation, invocation.arguments["prompt"])


@commands.custom("chat", answer_ops.ask, without=["prompt", "source", "stream"])
def chat(invocation: Invocation[Answer]) -> None:
    """Talk to the language model, with memory. Each line is a turn, and Ctrl-D ends it."""
    flags = invocation.scope_flags
    if flags.user is None and flags.chat is None and invocation.arguments.get("store", True):
        raise InvalidInput(
            "With no user and no chat, all staff could read this. Give --user, --chat or --no-store."
        )
    is_interactive = sys.stdin.isatty()
    with invocation.open_scope() as scope:
        while True:
            try:
                line = input("> " if is_interactive else "")
            except EOFError:
                return
            try:
                if line.strip():
                    _print_answer(scope, invocation, line)
            except (Unavailable, LimitExceeded) as error:
                if not is_interactive:
                    raise
                output.note(str(error))


def _print_answer(scope: Scope, invocation: Invocation[Answer], prompt: str) -> None:
    arguments: dict[str, Any] = {**invocation.arguments, "prompt": prompt}
    if invocation.as_json:
        output.show_json(result_as_dict(scope.ask(**arguments)))
        return
    with scope.ask(stream=True, **arguments) as stream:
        try:
            for text in stream:
                print(output.escape_lines(text), end="", flush=True)
        finally:
            print(flush=True)
    if answer := stream.answer:
        output.note(
            f"[{answer.model}, {len(answer.hits)} memories, {answer.tokens:,} tokens, {output.dollars(answer.cost)}]"
        )
        _note_search_problems(answer)
        for outcome in answer.requests:
            output.note(outcome.summary)


commands.add(
    "extract",
    extraction.extract,
    "texts",
    spellings={"texts": "MESSAGE..."},
    summary="Preview the facts that would be extracted from these messages. Nothing is stored.",
    layout=partial(output.show, columns=("key", "text")),
)
