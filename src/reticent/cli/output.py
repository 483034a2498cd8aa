"""Printing. Results go to stdout, and everything else to stderr."""

import dataclasses
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reticent import Hit, Memory

# A terminal would obey these: escapes, and marks that reorder a line.
_CONTROLS = re.compile("[\0-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain_lines(text: str) -> str:
    return "\n".join(map(plain, text.split("\n")))


def plain_json(line: str) -> str:
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:.6f}"


def note(message: str) -> None:
    print(plain_lines(message), file=sys.stderr)


def as_json(value: object) -> str:
    from pydantic_core import to_json

    return plain_json(to_json(value).decode())


def show(value: Any, json: bool, columns: Sequence[str] = ()) -> None:
    """Print a record, or a list of records as a table. That leaves out the columns that are empty."""
    if json:
        print(as_json({"items": value} if isinstance(value, list) else value))
    elif not isinstance(value, list):
        table([[name, _cell(field)] for name, field in _fields(value).items() if field not in (None, [], {})])
    elif value:
        cells = {name: [_cell(getattr(one, name)) for one in value] for name in columns or _fields(value[0])}
        table(list(zip(*([name, *column] for name, column in cells.items() if any(column)), strict=True)))
    else:
        note("There are none.")


def show_following(cursor: str | None) -> None:
    if cursor:
        note(f"There are more. Go on with --cursor {cursor}")


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show_hit(hit: "Hit") -> None:
    show_memory(hit.memory, f"{hit.score:.2f}  ")
    if hit.explanation:
        print("        " + ", ".join(f"{name} {part:+.2f}" for name, part in hit.explanation.items()))
    for place, memory in enumerate(hit.neighbours or ()):
        _show_text(memory, "        before  " if place < (hit.neighbours_before or 0) else "        after   ")


def show_memories(memories: list["Memory"], json: bool) -> None:
    if json:
        show(memories, True)
    for memory in () if json else memories:
        show_memory(memory)


def show_memory(memory: "Memory", lead: str = "") -> None:
    from reticent.documents.models import citation

    _show_text(memory, lead)
    indent = " " * len(lead)
    period = f"{memory.valid_from:%Y-%m-%d}" + (
        f" to {memory.valid_until:%Y-%m-%d}" if memory.valid_until else ""
    )
    facts = (
        memory.id,
        period,
        memory.visibility,
        memory.project,
        memory.type,
        memory.status,
        citation(memory),
    )
    print(f"{indent}  [{plain(', '.join(filter(None, facts)))}]")


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the amount done and the total."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, refresh_per_second=2, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _show_text(memory: "Memory", lead: str) -> None:
    said = f"{plain(memory.speaker)}: " if memory.speaker else f"{memory.role}: " if memory.role else ""
    print(lead + said + f"\n{' ' * len(lead)}".join(map(plain, memory.text.splitlines())))


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return "" if value is None else plain(as_json(value) if isinstance(value, dict | bool) else str(value))
