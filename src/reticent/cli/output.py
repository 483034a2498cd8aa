"""Printing. Results go to stdout, and everything else to stderr."""

import dataclasses
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from reticent.cli.audiences import format_audience
from reticent.core.paging import Page
from reticent.memories.citation import citation
from reticent.memories.models import Memory
from reticent.search.hits import Hit

# A terminal would obey these: escape sequences, and bidirectional overrides.
_CONTROLS = re.compile("[\0-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escape(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def escape_lines(text: str) -> str:
    return "\n".join(map(escape, text.split("\n")))


def escape_json(line: str) -> str:
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:.6f}"


def note(message: str) -> None:
    print(escape_lines(message), file=sys.stderr)


def as_json(value: object) -> str:
    return escape_json(to_json(value).decode())


def show_json(value: object) -> None:
    print(as_json(value), flush=True)


def show(value: Any, columns: Sequence[str] = ()) -> None:
    """Print any result: a list or a page as a table without its empty columns, and a record as a field a line."""
    if isinstance(value, Page):
        show(value.items, columns)
        note_next_page(value.next)
    elif isinstance(value, list):
        _show_list(value, columns)
    elif fields := _fields(value):
        table([[name, _cell(field)] for name, field in fields.items() if field not in (None, [], {})])
    elif value is not None:
        print(escape_lines(value) if isinstance(value, str) else _cell(value))


def note_next_page(cursor: str | None) -> None:
    if cursor:
        note(f"There are more. Continue with --cursor {cursor}")


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show_id(record: Any) -> None:
    print(record.id)


def show_hits(hits: Iterable[Hit]) -> None:
    for hit in hits:
        _show_hit(hit)


def _show_hit(hit: Hit) -> None:
    show_memory(hit.memory, f"{hit.score:.2f}  ")
    if hit.updated_by:
        print(f"        changed later by {', '.join(hit.updated_by)}")
    if hit.explanation:
        print("        " + ", ".join(f"{name} {part:+.2f}" for name, part in hit.explanation.items()))
    for index, memory in enumerate(hit.neighbours or ()):
        _show_text(memory, "        before  " if index < (hit.neighbours_before or 0) else "        after   ")


def show_memories(memories: Iterable[Memory]) -> None:
    for memory in memories:
        show_memory(memory)


def show_memory(memory: Memory, prefix: str = "") -> None:
    _show_text(memory, prefix)
    indent = " " * len(prefix)
    period = f"{memory.valid_from:%Y-%m-%d}" + (
        f" to {memory.valid_until:%Y-%m-%d}" if memory.valid_until else ""
    )
    facts = (
        memory.id,
        period,
        f"shared with {format_audience(memory.audience)}" if memory.audience else memory.visibility,
        memory.project,
        memory.type,
        memory.status,
        "pinned" if memory.pinned else None,
        citation(memory),
    )
    print(f"{indent}  [{escape(', '.join(filter(None, facts)))}]")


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


def _show_text(memory: Memory, prefix: str) -> None:
    speaker = f"{escape(memory.speaker)}: " if memory.speaker else f"{memory.role}: " if memory.role else ""
    print(prefix + speaker + f"\n{' ' * len(prefix)}".join(map(escape, memory.text.splitlines())))


def _show_list(items: list[Any], columns: Sequence[str]) -> None:
    if not items:
        note("There are none.")
    elif names := columns or list(_fields(items[0])):
        cells = {name: [_cell(_fields(item)[name]) for item in items] for name in names}
        table(list(zip(*([name, *column] for name, column in cells.items() if any(column)), strict=True)))
    else:
        print(*map(_cell, items), sep="\n")


def _fields(record: Any) -> dict[str, Any]:
    """A number or a text has none."""
    if not dataclasses.is_dataclass(record):
        return dict(record) if isinstance(record, dict | BaseModel) else {}
    fields = {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    if fields.get("audience"):
        fields["audience"] = format_audience(fields["audience"])
    return fields


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return "" if value is None else escape(as_json(value) if isinstance(value, dict | bool) else str(value))
