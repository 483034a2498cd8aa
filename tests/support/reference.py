"""Writes the reference pages."""

import inspect
import json
import sys
from collections import Counter

import typer

from reticent.cli import build_app
from reticent.settings import Settings
from tests.support import ROOT

_NOTICE = "`scripts/reference` writes this page."
_SHARED_BY = 12


def _commands(command, path="reticent"):
    if command.callback and path != "reticent" and (command.params or not hasattr(command, "commands")):
        yield path, command
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        if not inner.hidden:
            yield from _commands(inner, f"{path} {name}")


def _flags(command):
    for flag in command.params:
        if flag.param_type_name == "option" and not flag.hidden:
            value = "" if flag.is_flag else " " + (flag.metavar or "VALUE")
            default = f" Default: {flag.default}." if flag.default and not flag.is_flag else ""
            yield "/".join(flag.opts + flag.secondary_opts), value, f"{flag.help or ''}{default}"


def _table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _flag_table(flags):
    return _table(["flag", "meaning"], [[f"`{name}{value}`", meaning] for name, value, meaning in flags])


def commands():
    found = dict(_commands(typer.main.get_command(build_app())))
    counts = Counter(flag for command in found.values() for flag in _flags(command))
    shared = [flag for flag, count in counts.items() if count >= _SHARED_BY]
    parts = ["# Commands", f"{_NOTICE} Many commands share these flags:", _flag_table(shared)]
    for path, command in found.items():
        arguments = [
            ("{}" if argument.required else "[{}]").format(argument.metavar or argument.name.upper())
            for argument in command.params
            if argument.param_type_name == "argument"
        ]
        flags = list(_flags(command))
        parts += [f"## {' '.join([path, *arguments])}", inspect.cleandoc(command.help or "")]
        if own := [flag for flag in flags if flag not in shared]:
            parts.append(_flag_table(own))
        if common := [f"`{flag[0]}`" for flag in flags if flag in shared]:
            parts.append(f"Shared flags: {', '.join(common)}.")
    return parts


def settings():
    def default(field):
        return (
            ""
            if field.default_factory or field.default in (None, "", [], {})
            else f"`{json.dumps(field.default)}`"
        )

    rows = [[f"`{name}`", default(field), field.description] for name, field in Settings.model_fields.items()]
    return [
        "# Settings",
        f"{_NOTICE} Each setting comes from an argument of `Reticent(...)`, else from a variable such as\n"
        "`RETICENT_POOL_SIZE`, else from a `.env` file in the working folder.",
        _table(["setting", "default", "meaning"], rows),
    ]


if __name__ == "__main__":
    for name, parts in {"cli": commands(), "settings": settings()}.items():
        page, text = ROOT / f"docs/reference/{name}.md", "\n\n".join(parts) + "\n"
        if "--check" not in sys.argv:
            page.parent.mkdir(exist_ok=True)
            page.write_text(text)
        elif not page.exists() or page.read_text() != text:
            sys.exit(f"docs/reference/{name}.md is stale. Run: scripts/reference")
