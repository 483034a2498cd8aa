"""Commands for debugging."""

from typing import Annotated

import typer

from reticent.cli import reports
from reticent.cli.commands import Group, Invocation
from reticent.cli.shared_flags import option
from reticent.diagnostics import operations as debug_ops
from reticent.diagnostics.health_models import Check, Drift
from reticent.diagnostics.inspection_models import Explanation

commands = Group()
debug = Group("debug", "Look into the store without reading anyone's private text.")

debug.add(
    "list",
    debug_ops.debug_list,
    summary="List memories and how they have aged, newest first. --json has every column.",
    layout=reports.show_memories,
)
debug.add(
    "inspect",
    debug_ops.debug_inspect,
    "id",
    summary="Show a memory and its versions.",
    layout=reports.show_inspection,
)
debug.add(
    "stats",
    debug_ops.debug_stats,
    summary="Show what is stored, and the calls by agent and workflow: by default, those of 30 days.",
    layout=reports.show_stats,
)
debug.add(
    "decay",
    debug_ops.debug_decay,
    summary="Show memories by age, and how many are at risk. `debug list --at-risk` lists those.",
)
debug.add(
    "access-log",
    debug_ops.debug_access_log,
    summary="Show calls, newest first, with their totals and the most read memories.",
    layout=reports.show_accesses,
)


# --source is the filter `sources`.
@debug.custom("why", debug_ops.debug_why, "id", "query", without=["source"])
def why(
    invocation: Invocation[Explanation],
    workflow: Annotated[
        str | None, option("Ignored, so that a recall's flags can be reused.", metavar="NAME")
    ] = None,
) -> None:
    """Say why a recall in a scope does or does not return a memory."""
    invocation.show(invocation.run(), reports.show_explanation)


@debug.custom("drift", debug_ops.debug_drift)
def drift(invocation: Invocation[Drift]) -> None:
    """Find what disagrees with the memories, the log or the model. It exits with 1 on a finding."""
    _check_drift(invocation)


@commands.custom("repair", debug_ops.repair)
def repair(invocation: Invocation[Drift]) -> None:
    """Repair what `debug drift` finds. It exits with 1 if something is left."""
    _check_drift(invocation)


def _check_drift(invocation: Invocation[Drift]) -> None:
    result = invocation.run(any_model=True)
    invocation.show(result, reports.show_drift)
    if not all(finding.repaired for finding in result.findings):
        raise typer.Exit(1)


@debug.custom("doctor", debug_ops.debug_doctor)
def doctor(invocation: Invocation[list[Check]]) -> None:
    """Check all that the store depends on, and say how to fix it. It exits with 1 if a check fails."""
    checks = invocation.run(any_model=True)
    invocation.show(checks, reports.show_checks)
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(1)
