"""The public surface: each class, function, command and route with its names. A star marks a required one."""

import dataclasses
import inspect
import pkgutil
import re
import typing
from importlib import import_module
from pathlib import Path

import typer

import reticent
from reticent import AsyncReticent, Reticent, integrations
from reticent.cli import build_app
from reticent.mcp.tools import TOOLS
from reticent.server.app import create_app
from reticent.settings import Settings
from tests.support import postgres

PROMISED = Path(__file__).with_name("surface.txt")

# The generated reference and the OpenAPI document show all of these.
_SELF_DOCUMENTING = ("cli", "settings", "http")
# The other dataclasses are results, which may gain fields.
_BUILT_BY_CALLERS = ("OutsideMemory",)
# Only the library constructs these.
_HANDED_OUT = ("Scope", "Stream", "RemoteReticent", "Hits", "Events")
_SPECIAL = ("__enter__", "__aenter__", "__iter__", "__aiter__", "__len__", "__getitem__", "__call__")
_SQL_FUNCTIONS = """
    SELECT proname, coalesce(proargnames, '{}'), proargmodes::text[], pronargs - pronargdefaults,
           ARRAY(SELECT attname::text FROM pg_attribute JOIN pg_type t ON attrelid = typrelid WHERE t.oid = prorettype AND attnum > 0)
    FROM pg_proc p WHERE pronamespace = 'reticent'::regnamespace AND proname !~ '^_'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = p.oid AND deptype = 'e')"""  # noqa: E501


def current(url):
    with Reticent(url) as store:
        parts = [
            _python(store, AsyncReticent(url)),
            [("settings", list(Settings.model_fields))],
            _command("cli reticent", typer.main.get_command(build_app())),
            _http(create_app(store).openapi()),
            _sql(url),
            _mcp(),
        ]
        surface = {}
        for part in parts:
            for thing, names in part:
                surface.setdefault(thing, set()).update(names)
    return surface


def words_in_docs(root):
    """Return the identifiers in the user docs' code blocks and code spans, and in the examples."""
    pages = [
        page for page in (root / "README.md", *root.glob("docs/**/*.md")) if page.name != "architecture.md"
    ]
    code = [match[0] for page in pages for match in re.finditer(r"(?s)```.*?```|`[^`]+`", page.read_text())]
    code += [example.read_text() for example in root.glob("examples/**/*.py")]
    return set(re.findall(r"\w+", " ".join(code)))


def documented(surface, words):
    """Return the part of a surface that the user docs show. Only that is promised.

    The docs show a result's fields and methods without naming its class, so a class stays for its members' sake.
    """
    # Callers use special methods without naming them.
    words = {*words, *_SPECIAL}
    kept = {}
    for thing, names in surface.items():
        kind, path = re.match(r"(\w+) ?([\w.]*)", thing).groups()
        is_class = kind == "python" and not thing.endswith("()")
        # A caller cannot avoid a required argument.
        shown = words | {name[:-1].rpartition(":")[2] for name in names if name.endswith("*")}
        members = {name for name in names if re.split("[:=]", name.removesuffix("*"))[-1] in shown}
        if kind in _SELF_DOCUMENTING:
            kept[thing] = names
        elif path.rpartition(".")[2] in words or (is_class and members):
            kept[thing] = members
    return kept


def broken(promised, found):
    """Return what would fail a caller who was written against `promised`."""
    problems = []
    for thing, names in promised.items():
        if thing not in found:
            problems.append(f"{thing} is gone")
            continue
        left = {name.removesuffix("*") for name in found[thing]}
        problems += [
            f"{thing} has lost {name}" for name in sorted(names) if name.removesuffix("*") not in left
        ]
        problems += [
            f"{thing} now requires {name[:-1]}" for name in sorted(found[thing] - names) if name[-1] == "*"
        ]
    return problems


def as_text(surface):
    return "".join(
        " ".join([f"{thing} |", *sorted(names)]) + "\n" for thing, names in sorted(surface.items())
    )


def from_text(text):
    lines = (line.partition(" |") for line in text.splitlines())
    return {thing: set(names.split()) for thing, _, names in lines}


def of_function(function):
    """An argument that may be given by position has that before its name."""
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for place, one in enumerate(parameters, 1):
        if typing.get_origin(one.annotation) is typing.Unpack:
            (keywords,) = typing.get_args(one.annotation)
            yield from (
                _marked(name, name in keywords.__required_keys__) for name in keywords.__annotations__
            )
        elif one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            yield "..." if one.kind == one.VAR_POSITIONAL else "...="
        else:
            if one.kind != one.POSITIONAL_ONLY:
                yield _marked(one.name, one.default is one.empty)
            if one.kind != one.KEYWORD_ONLY:
                yield f"{place}:{one.name}"


def of_schema(thing, schema, document, is_input, within=()):
    """A JSON schema's fields at every depth, and the values that an input may take."""
    if reference := schema.get("$ref"):
        if reference not in within:
            for step in reference.split("/")[1:]:
                schema = (document if step in ("components", "$defs") else schema)[step]
            yield from of_schema(thing, schema, document, is_input, (*within, reference))
        return
    for inner in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from of_schema(thing, inner, document, is_input, within)
    for holder in ("items", "additionalProperties"):
        if isinstance(schema.get(holder), dict):
            yield from of_schema(thing, schema[holder], document, is_input, within)
    if is_input and "enum" in schema:
        yield thing, [f"={value}".replace(" ", "_") for value in schema["enum"]]
    for name, inner in schema.get("properties", {}).items():
        yield thing, [_marked(name, is_input and name in schema.get("required", ()))]
        yield from of_schema(f"{thing}.{name}", inner, document, is_input, within)


def _marked(name, is_required):
    return name + "*" * is_required


def _python(*stores):
    modules = [reticent] + [
        import_module(f"reticent.integrations.{found.name}")
        for found in pkgutil.iter_modules(integrations.__path__)
        if not found.name.startswith("_")
    ]
    for module in modules:
        yield f"python {module.__name__}", module.__all__
        for name in module.__all__:
            value, thing = getattr(module, name), f"python {module.__name__}.{name}"
            if inspect.isclass(value):
                yield from _class(thing, value)
                if inspect.isfunction(value.__init__) and _is_built_by_callers(value):
                    yield f"{thing}()", of_function(value.__init__)
            elif inspect.isfunction(value):
                yield f"{thing}()", of_function(value)
    for store in stores:
        for name, part in vars(store).items():
            if not name.startswith("_"):
                yield from _class(f"python reticent.{type(store).__name__}.{name}", type(part))


def _is_built_by_callers(kind):
    if dataclasses.is_dataclass(kind):
        return kind.__name__ in _BUILT_BY_CALLERS
    return kind.__init__.__module__.startswith("reticent") and not kind.__name__.endswith(_HANDED_OUT)


def _class(thing, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("reticent")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    if inspect.isfunction(kind.__init__) and not dataclasses.is_dataclass(kind):
        setters = [vars(base)[name] for base in ours for name in ("__init__", "_bind") if name in vars(base)]
        for setter in filter(inspect.isfunction, setters):
            names |= set(re.findall(r"self\.(\w+)(?::.*)? = ", inspect.getsource(setter)))
    names = {name for name in names if not name.startswith(("_", "model_config")) or name in _SPECIAL}
    yield thing, names | {f"is:{base.__name__}" for base in ours[1:] if issubclass(base, Exception)}
    for name in names:
        if inspect.isroutine(member := getattr(kind, name, None)) and callable(member):
            yield f"{thing}.{name}()", of_function(member)


def _command(thing, command):
    yield thing, getattr(command, "commands", ())
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    yield thing, [_marked(f"argument:{place}", one.required) for place, one in enumerate(arguments, 1)]
    for one in command.params:
        if one not in arguments:
            yield thing, [_marked(one.opts[0], one.required), *one.opts[1:], *one.secondary_opts]
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{thing} {name}", inner)


def _http(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            thing, body = f"http {method.upper()} {path}", operation.get("requestBody", {})
            answers = {
                code: answer for code, answer in operation["responses"].items() if code.startswith("2")
            }
            yield thing, [f"answers:{code}" for code in answers]
            yield thing, [_marked("body", body.get("required", False))] if body else []
            for one in operation.get("parameters", ()):
                yield thing, [_marked(f"{one['in']}:{one['name']}", one.get("required", False))]
                yield from of_schema(f"{thing} {one['name']}", one.get("schema", {}), document, True)
            for name, message in {"body": body, **answers}.items():
                for content in message.get("content", {}).values():
                    yield from of_schema(
                        f"{thing} {name}", content.get("schema", {}), document, name == "body"
                    )


def _sql(url):
    for function, names, modes, required, columns in postgres.query(url, _SQL_FUNCTIONS):
        inputs = [name for name, mode in zip(names, modes or "i" * len(names), strict=True) if mode in "ibv"]
        yield (
            f"sql {function}()",
            [_marked(f"{at}:{name}", at <= required) for at, name in enumerate(inputs, 1)],
        )
        yield f"sql {function} returns", columns + [name for name in names if name not in inputs]


def _mcp():
    for name, tool in TOOLS.items():
        schema = tool.takes.input_schema()
        yield f"mcp {name}", []
        yield from of_schema(f"mcp {name}", schema, schema, True)
