"""Commands for prompts and answers."""

import dataclasses
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import Narrowing, Who, command, json_flag, text
from reticent.cli.memories import read_words
from reticent.errors import InvalidInput, LimitExceeded, Unavailable

if TYPE_CHECKING:
    from reticent import Answer, Context, Scope

app = typer.Typer()

Query = Annotated[str, typer.Argument(metavar="TEXT", help="Any text, in quotes; or - for standard input.")]


@dataclasses.dataclass
class Shaping(Narrowing):
    session: Annotated[str | None, text("The conversation that goes on.", metavar="ID")] = None
    max_tokens: Annotated[int | None, text("The most tokens that the prompt may have.", metavar="N")] = None
    preset: Annotated[str, typer.Option(help="default, compact or planning.")] = "default"
    limit: Annotated[int | None, text("How many memories, in place of the preset's number.", metavar="N")] = (
        None
    )
    template: Annotated[str, typer.Option(help="The template's name.")] = "default"
    chained: Annotated[str | None, text("An earlier step's output.", metavar="JSON")] = None
    min_score: Annotated[float | None, text("Leave out memories that score less.", metavar="NUMBER")] = None
    policy: Annotated[str | None, text("The policy that chooses the memories.", metavar="NAME")] = None
    budget: Annotated[float | None, text("The most to spend.", metavar="USD")] = None

    def arguments(self) -> dict[str, Any]:
        return {**super().arguments(), "chained": json_flag(self.chained, "--chained")}


@dataclasses.dataclass
class Asking(Shaping):
    model: Annotated[str | None, text("The model to try first.", metavar="NAME")] = None
    max_output_tokens: Annotated[int | None, text("The longest answer.", metavar="N")] = None
    store: Annotated[bool, typer.Option(help="Whether to store the question and the answer.")] = True


@command(app)
def context(query: Query, who: Who, shaping: Shaping) -> None:
    """Print the prompt that a model would be given. No model is needed."""
    from reticent.search.hits import with_plain_hits

    with who.scope() as scope:
        built = scope.context(read_words(query), **shaping.arguments())
    if who.as_json:
        print(output.as_json(with_plain_hits(built)))
    else:
        print(output.plain_lines(built.text))
        output.note(
            f"\n{built.tokens:,} tokens ({built.tokenizer}), {len(built.hits)} memories, {len(built.cut)} cut"
        )
        _note_state(built)


@command(app)
def ask(prompt: Query, who: Who, asking: Asking) -> None:
    """Have the language model answer from memory, and store both turns."""
    with who.scope() as scope:
        _answer(scope, read_words(prompt), who, asking)


@command(app)
def chat(who: Who, asking: Asking) -> None:
    """Talk to the language model, with memory. Each line is a turn, and Ctrl-D ends it."""
    if who.user is None and who.chat is None and asking.store:
        raise InvalidInput(
            "With no user and no chat, all staff could read this. Give --user, --chat or --no-store."
        )
    is_live = sys.stdin.isatty()
    with who.scope() as scope:
        while True:
            try:
                line = input("> " if is_live else "")
            except EOFError:
                return
            try:
                if line.strip():
                    _answer(scope, line, who, asking)
            except (Unavailable, LimitExceeded) as error:
                if not is_live:
                    raise
                output.note(str(error))


@command(app)
def extract(
    texts: Annotated[list[str], typer.Argument(metavar="MESSAGE...")],
    who: Who,
    instructions: Annotated[str | None, text("What is worth keeping, in place of the setting.")] = None,
) -> None:
    """Preview the facts that extraction would draw from these messages. Nothing is stored."""
    with who.scope() as scope:
        output.show(scope.extract(texts, instructions=instructions), who.as_json, ("key", "text"))


def _answer(scope: "Scope", prompt: str, who: Who, asking: Asking) -> None:
    from reticent.search.hits import with_plain_hits

    if who.as_json:
        print(output.as_json(with_plain_hits(scope.ask(prompt, **asking.arguments()))), flush=True)
        return
    with scope.ask(prompt, stream=True, **asking.arguments()) as stream:
        try:
            for words in stream:
                print(output.plain_lines(words), end="", flush=True)
        finally:
            print(flush=True)
    if answer := stream.answer:
        output.note(
            f"[{answer.model}, {len(answer.hits)} memories, {answer.tokens:,} tokens, {output.dollars(answer.cost)}]"
        )
        _note_state(answer)


def _note_state(result: "Answer | Context") -> None:
    if result.degraded:
        output.note(f"Memory was degraded: {result.degraded}.")
    if result.skipped:
        output.note(f"Memory was not searched: {result.skipped}.")
