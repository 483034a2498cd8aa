"""Commands for templates, prices and costs."""

from functools import partial

from reticent.answers import costs as cost_ops
from reticent.answers import templates as template_ops
from reticent.answers.costs import Cost
from reticent.answers.models import Template
from reticent.cli import output
from reticent.cli.commands import Group, Invocation

commands = Group()
templates = Group("templates", "The instructions with which prompts begin.")
prices = Group("prices", "What models cost, in USD for a million tokens.")


def _show_templates(versions: list[Template]) -> None:
    output.show(versions, ("name", "version", "created_at", "in_use", "pinned"))


def _show_template(template: Template) -> None:
    _show_templates([template])


templates.add(
    "put",
    template_ops.put_template,
    "name",
    "text",
    summary="Add a version of a template.",
    layout=_show_template,
)
templates.add(
    "get",
    template_ops.get_template,
    "name",
    "version",
    summary="Print the text of this version, or of the one in use.",
    layout=lambda template: output.show(template.text),
)
templates.add(
    "list",
    template_ops.list_templates,
    summary="List each template's version in use.",
    layout=_show_templates,
)
templates.add(
    "history",
    template_ops.template_history,
    "name",
    summary="List a template's versions.",
    layout=_show_templates,
)
templates.add(
    "pin",
    template_ops.pin_template,
    "name",
    "version",
    summary="Use this version, whatever is put later. With none, go back to the latest.",
    layout=_show_template,
)
templates.add(
    "roll-back",
    template_ops.roll_back_template,
    "name",
    summary="Pin the version before the one in use.",
    layout=_show_template,
)

prices.add("put", cost_ops.put_price, "model", summary="Set a model's price.")
prices.add("remove", cost_ops.remove_price, "model", summary="Remove a price that was put.", done="Removed.")
prices.add("list", cost_ops.list_prices, summary="List the built-in prices and your own.")


@commands.custom("costs", cost_ops.costs)
def costs(invocation: Invocation[list[Cost]]) -> None:
    """Show what outside models were paid."""
    invocation.show(invocation.run(), partial(_show_costs, invocation.arguments.get("by", "model")))


def _show_costs(grouped_by: str, totals: list[Cost]) -> None:
    if not totals:
        output.note("There are none.")
        return
    rows = [[grouped_by, "kind", "calls", "tokens in", "tokens out", "memory's share", "cost"]]
    for total in totals:
        counts = [f"{count:,}" for count in (total.calls, total.input_tokens, total.output_tokens)]
        unpriced = f", and unknown for {total.unpriced_calls:,} calls" if total.unpriced_calls else ""
        share = "" if total.memory_share is None else f"{total.memory_share:.0%}"
        cost = "unknown" if total.cost is None else output.dollars(total.cost) + unpriced
        rows.append([output.escape(total.name or "(none)"), total.kind, *counts, share, cost])
    output.table(rows)
