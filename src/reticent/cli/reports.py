"""Debugging's results, laid out for a terminal."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from reticent.cli import output

if TYPE_CHECKING:
    from reticent.core.paging import Page
    from reticent.diagnostics.health_models import Check, Drift
    from reticent.diagnostics.inspection_models import Explanation, Inspected, Inspection
    from reticent.diagnostics.statistics_models import AccessReport, Stats

T = TypeVar("T")

_OPENING = 60
_MEMORY = (
    "id kind type status original_confidence current_confidence decay_rate uses "
    "last_used_at value tier expires_at versions text"
)
_VERSION = "version branch visibility recorded_at valid_from valid_until indexed vectors derived_from text"
_ACTIVITY = (
    "name memories calls attempts failures cache_hits runs memory_share mean_score "
    "median_ms p95_ms cost unpriced_calls"
)
_CALL = "at operation outcome user agent project chat source workflow duration_ms"


def show(value: T, json: bool, layout: Callable[[T], None]) -> None:
    if json:
        output.show(value, True)
    else:
        layout(value)


def memories(page: "Page[Inspected]") -> None:
    output.show([_shortened(memory) for memory in page.items], False, _MEMORY.split())
    output.show_following(page.next)


def inspection(found: "Inspection") -> None:
    output.show(found.memory, False)
    print()
    output.show(found.versions.items, False, _VERSION.split())
    output.show_following(found.versions.next)


def stats(found: "Stats") -> None:
    print(f"Memories: {found.memories:,}{_counts(found.kinds)}{_counts(found.statuses)}")
    output.show(found.storage, False)
    if found.tables:
        print("\nTables, of all tenants")
        output.show(
            [table for table in found.tables if table.rows or table.dead_rows or table.invalid_indexes], False
        )
    print(f"\nCalls since {found.since:%Y-%m-%d %H:%M} UTC")
    output.show([replace(found.total, name="(all)")], False, _ACTIVITY.split())
    for title, some, more in (
        ("agent", found.agents, found.more_agents),
        ("workflow", found.workflows, found.more_workflows),
    ):
        if some:
            print(f"\nBy {title}")
            output.show([replace(one, name=one.name or "(none)") for one in some], False, _ACTIVITY.split())
        if more:
            output.note(f"There are {more:,} more. Raise --limit, or choose one with --{title}.")


def accesses(report: "AccessReport") -> None:
    print(f"Calls: {report.calls:,}{_counts(report.operations)}")
    print(f"Failures: {report.failures:,}. Memories read: {report.reads:,}. Uses: {report.uses:,}.")
    if report.most_read:
        print("\nMost read")
        output.show(report.most_read, False)
    if report.items:
        print()
        output.show(report.items, False, _CALL.split())
    output.show_following(report.next)


def explanation(found: "Explanation") -> None:
    print({True: "Returned.", False: "Not returned.", None: "It may be returned."}[found.returned])
    for reason in found.reasons:
        whom = f" ({reason.participant})" if reason.participant else ""
        print(output.escape(f"  {reason.kind}, {reason.clause}{whom}: {reason.sentence}"))
    if found.degraded:
        output.note(f"The recall was degraded: {found.degraded}.")


def drift(found: "Drift") -> None:
    for finding in found.findings:
        print(f"{finding.kind}: {finding.count:,} in {finding.table}. {finding.sentence}")
        if finding.examples:
            print(f"  Such as: {', '.join(finding.examples[:3])}")
        print(f"  {'Repaired.' if finding.repaired else finding.fix}")
    if not found.findings:
        print("No drift.")
    if found.unchecked:
        output.note(found.unchecked)
    elif found.sampled < found.versions:
        output.note(f"{found.sampled:,} of {found.versions:,} texts were embedded again. --full does all.")


def checks(found: list["Check"]) -> None:
    for check in found:
        print(f"{check.status:<8} {check.name:<13} {output.escape(check.finding)}")
        if check.fix:
            print(f"{'':<23}{output.escape(check.fix)}")


def _shortened(memory: "Inspected") -> "Inspected":
    text = memory.text
    return (
        replace(memory, text=f"{text[:_OPENING]}…")
        if isinstance(text, str) and len(text) > _OPENING
        else memory
    )


def _counts(counts: dict[str, int]) -> str:
    return (
        output.escape(f" ({', '.join(f'{name} {count:,}' for name, count in counts.items())})")
        if counts
        else ""
    )
