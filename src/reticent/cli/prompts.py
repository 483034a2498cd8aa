"""Commands for templates, prices and costs."""

from typing import Annotated, Any

import typer

from reticent.cli import output
from reticent.cli.flags import Common, command, group, past, text
from reticent.cli.memories import read_words

app = typer.Typer()
templates = group("templates", "The instructions with which prompts begin.")
prices = group("prices", "What models cost, in USD for a million tokens.")
apps = (app, templates, prices)

Name = Annotated[str, typer.Argument(metavar="NAME")]
Model = Annotated[str, typer.Argument(metavar="MODEL")]
Version = Annotated[int | None, typer.Argument(metavar="VERSION")]

_COLUMNS = ("name", "version", "created_at", "in_use", "pinned")


@command(templates, "put")
def put_template(
    name: Name,
    words: Annotated[str, typer.Argument(metavar="TEXT", help="Or - for standard input.")],
    common: Common,
) -> None:
    """Add a version of a template."""
    with common.open() as store:
        _show_template(store.templates.put(name, read_words(words)), common)


@command(templates)
def get(name: Name, common: Common, version: Version = None) -> None:
    """Print the text of this version, or of the one in use."""
    with common.open() as store:
        template = store.templates.get(name, version)
    print(output.as_json(template) if common.as_json else output.escape_lines(template.text))


@command(templates, "list")
def list_templates(common: Common) -> None:
    """List the version in use of each."""
    with common.open() as store:
        output.show(store.templates.list(), common.as_json, _COLUMNS)


@command(templates)
def history(name: Name, common: Common) -> None:
    """List a template's versions."""
    with common.open() as store:
        output.show(store.templates.history(name), common.as_json, _COLUMNS)


@command(templates)
def pin(name: Name, common: Common, version: Version = None) -> None:
    """Use this version, whatever is put later. With none, go back to the latest."""
    with common.open() as store:
        _show_template(store.templates.pin(name, version), common)


@command(templates)
def roll_back(name: Name, common: Common) -> None:
    """Pin the version before the one in use."""
    with common.open() as store:
        _show_template(store.templates.roll_back(name), common)


@command(prices, "put")
def put_price(
    model: Model,
    common: Common,
    read: Annotated[float, text("For a million tokens that it reads.", "--input", metavar="USD")],
    written: Annotated[float, text("For a million that it writes.", "--output", metavar="USD")] = 0,
) -> None:
    """Set a model's price."""
    with common.open() as store:
        output.show(store.prices.put(model, input=read, output=written), common.as_json)


@command(prices)
def remove(model: Model, common: Common) -> None:
    """Take away a price that was put."""
    with common.open() as store:
        store.prices.remove(model)
    output.note("Removed.")


@command(prices, "list")
def list_prices(common: Common) -> None:
    """List the built-in prices and your own."""
    with common.open() as store:
        output.show(store.prices.list(), common.as_json)


@command(app)
def costs(
    common: Common,
    by: Annotated[str, typer.Option(help="agent, user, project, workflow, feature, model or day.")] = "model",
    since: Annotated[str | None, past("From this time on.")] = None,
    until: Annotated[str | None, past("Before this time.")] = None,
    agent: Annotated[str | None, text("Just this agent's.", metavar="ID")] = None,
    project: Annotated[str | None, text("Just this project's.", metavar="ID")] = None,
) -> None:
    """Show what outside models were paid."""
    wanted: dict[str, Any] = {name: value for name, value in locals().items() if name != "common"}
    with common.open() as store:
        found = store.costs(**wanted)
    if common.as_json or not found:
        output.show(found, common.as_json)
        return
    rows = [[by, "kind", "calls", "tokens in", "tokens out", "memory's share", "cost"]]
    for one in found:
        counts = [f"{count:,}" for count in (one.calls, one.input_tokens, one.output_tokens)]
        rest = (
            f", and unknown for {one.unpriced_calls:,} calls"
            if one.unpriced_calls and one.cost is not None
            else ""
        )
        share = "" if one.memory_share is None else f"{one.memory_share:.0%}"
        cost = "unknown" if one.cost is None else output.dollars(one.cost) + rest
        rows.append([output.escape(one.name or "(none)"), one.kind, *counts, share, cost])
    output.table(rows)


def _show_template(template: Any, common: Common) -> None:
    output.show(template if common.as_json else [template], common.as_json, _COLUMNS)
