"""Writes the reference pages."""

import dataclasses
import inspect
import json
import re
import sys
import typing
from collections import Counter

import typer

import reticent
from reticent.cli import build_app
from reticent.core.client import Client
from reticent.core.operations import OPERATIONS
from reticent.mcp.tools import TOOLS
from reticent.memories.filters import FilterArguments, Filters
from reticent.server.app import create_app
from reticent.settings import Settings
from reticent.store import create_unopened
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
        "`RETICENT_POOL_SIZE`, else from a `.env` file in the working folder. An empty variable counts as unset, but\n"
        "is an error for `tenant`, `require_user` and a token's issuer and audience, where that would open access.",
        _table(["setting", "default", "meaning"], rows),
    ]


def _prose(text):
    return " ".join((text or "").split())


def _rights(operation):
    either = " or ".join(f"`{right}`" for right in operation.rights)
    return " and ".join([either, *(f"`{right}`" for right in operation.also_needs)])


def _argument_table(model, names):
    fields = model.model_fields if model else {}
    rows = [
        [f"`{name}`", fields[name].description]
        for name in names
        if name in fields and fields[name].description
    ]
    return [_table(["argument", "meaning"], rows)] if rows else []


def _method(path, function):
    signature = inspect.signature(function)
    parameters, names = [], []
    for one in signature.parameters.values():
        if typing.get_origin(one.annotation) is typing.Unpack:
            keywords = typing.get_args(one.annotation)[0].__annotations__
            names += [name for name in keywords if name not in FilterArguments.__annotations__]
        else:
            names.append(one.name)
        parameters.append(one.replace(annotation=one.empty))
    result = re.sub(r"\b[a-z_.]+\.|'", "", inspect.formatannotation(signature.return_annotation))
    operation = getattr(function, "operation", None) or OPERATIONS.get(function.__name__)
    arguments = str(inspect.Signature(parameters)).replace("Ellipsis", "...")
    parts = [f"### {path}", f"`{path}{arguments} -> {result}`", inspect.getdoc(function)]
    if operation:
        route = f" HTTP: `{operation.route.replace(' ', ' /v1')}`." if operation.route else ""
        parts += [*_argument_table(operation.request_type, names), f"Rights: {_rights(operation)}.{route}"]
    return filter(None, parts)


def _methods(path, client):
    parts = [f"## {path}"]
    for name, _ in inspect.getmembers(type(client), inspect.isfunction):
        if not name.startswith("_"):
            parts += _method(f"{path}.{name}", getattr(client, name))
    return parts


def library(store):
    parts = [
        "# Python API",
        f"{_NOTICE} `store` is a `Reticent` or an `AsyncReticent`, and `scope` comes from\n"
        "`store.scope`. The store of `reticent.connect` has the methods that the server offers. The rights\n"
        "shown are the least that a call needs: `ask` also needs `write` to store its turn, and a\n"
        "`put` needs `admin` for all but a user's `goal` and `timezone`.",
        "## Filters",
        "Methods with `**filters` or `**options` take these arguments.",
        *_argument_table(Filters, FilterArguments.__annotations__),
        *_methods("scope", store.scope()),
        *_methods("store", store),
    ]
    for name, part in sorted(vars(store).items()):
        if isinstance(part, Client):
            parts += _methods(f"store.{name}", part)
    rows = [
        [
            f"`{name}`",
            ", ".join(f"`{field.name}`" for field in dataclasses.fields(kind)),
            # A dataclass with no docstring is given its signature as one.
            "" if kind.__doc__.startswith(f"{name}(") else _prose(kind.__doc__),
        ]
        for name in sorted(reticent.__all__)
        if dataclasses.is_dataclass(kind := getattr(reticent, name))
    ]
    return [*parts, "## Data classes", _table(["class", "fields", "meaning"], rows)]


def routes(store):
    rows = [
        [f"`{verb.upper()} {path}`", _prose(route.get("description", route["summary"]).split("\n\n")[0])]
        for path, verbs in sorted(create_app(store).openapi()["paths"].items())
        for verb, route in verbs.items()
    ]
    return [
        "# HTTP routes",
        f"{_NOTICE} Fields have the names of [the Python API](python.md). A running server shows every schema at\n"
        "`/docs` and `/openapi.json`. [HTTP conventions](http.md) apply to all routes.",
        _table(["route", "meaning"], rows),
    ]


def tools():
    parts = ["# MCP tools", f"{_NOTICE} [The MCP guide](../guides/mcp.md) shows how to connect a client."]
    for tool in TOOLS.values():
        rights = " and ".join(f"`{right}`" for right in tool.rights)
        arguments = _argument_table(tool.takes, tool.takes.model_fields)
        parts += [f"## {tool.name}", tool.description, *arguments, f"Rights: {rights}."]
    return parts


def pages():
    with create_unopened("library", {}) as store:
        return {
            "cli": commands(),
            "settings": settings(),
            "python": library(store),
            "routes": routes(store),
            "mcp-tools": tools(),
        }


if __name__ == "__main__":
    for name, parts in pages().items():
        page, text = ROOT / f"docs/reference/{name}.md", "\n\n".join(parts) + "\n"
        if "--check" not in sys.argv:
            page.parent.mkdir(exist_ok=True)
            page.write_text(text)
        elif not page.exists() or page.read_text() != text:
            sys.exit(f"docs/reference/{name}.md is stale. Run: scripts/reference")
