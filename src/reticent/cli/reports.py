"""Terminal layouts for the results of the debug commands."""

from dataclasses import replace

from reticent.cli import output
from reticent.core.paging import Page
from reticent.diagnostics.health_models import Check, Drift
from reticent.diagnostics.inspection_models import Explanation, Inspected, Inspection
from reticent.diagnostics.statistics_models import AccessReport, Stats

_TEXT_WIDTH = 60
_MEMORY_COLUMNS = (
    "id kind type status original_confidence current_confidence decay_rate uses "
    "last_used_at value tier expires_at versions text"
)
_VERSION_COLUMNS = (
    "version branch visibility recorded_at valid_from valid_until indexed vectors derived_from text"
)
_ACTIVITY_COLUMNS = (
    "name memories calls attempts failures cache_hits runs memory_share mean_score "
    "median_ms p95_ms cost unpriced_calls"
)
_CALL_COLUMNS = "at operation outcome user agent project chat source workflow duration_ms"


def show_memories(page: Page[Inspected]) -> None:
    output.show([_truncate(memory) for memory in page.items], _MEMORY_COLUMNS.split())
    output.note_next_page(page.next)


def show_inspection(inspection: Inspection) -> None:
    output.show(inspection.memory)
    print()
    output.show(inspection.versions, _VERSION_COLUMNS.split())


def show_stats(stats: Stats) -> None:
    print(f"Memories: {stats.memories:,}{_format_counts(stats.kinds)}{_format_counts(stats.statuses)}")
    output.show(stats.storage)
    if stats.tables:
        print("\nTables, of all tenants")
        output.show(
            [table for table in stats.tables if table.rows or table.dead_rows or table.invalid_indexes]
        )
    print(f"\nCalls since {stats.since:%Y-%m-%d %H:%M} UTC")
    output.show([replace(stats.total, name="(all)")], _ACTIVITY_COLUMNS.split())
    for title, rows, more in (
        ("agent", stats.agents, stats.more_agents),
        ("workflow", stats.workflows, stats.more_workflows),
    ):
        if rows:
            print(f"\nBy {title}")
            output.show([replace(row, name=row.name or "(none)") for row in rows], _ACTIVITY_COLUMNS.split())
        if more:
            output.note(f"There are {more:,} more. Raise --limit, or choose one with --{title}.")


def show_accesses(report: AccessReport) -> None:
    print(f"Calls: {report.calls:,}{_format_counts(report.operations)}")
    print(f"Failures: {report.failures:,}. Memories read: {report.reads:,}. Uses: {report.uses:,}.")
    if report.most_read:
        print("\nMost read")
        output.show(report.most_read)
    if report.items:
        print()
        output.show(report.items, _CALL_COLUMNS.split())
    output.note_next_page(report.next)


def show_explanation(explanation: Explanation) -> None:
    print({True: "Returned.", False: "Not returned.", None: "It may be returned."}[explanation.returned])
    for reason in explanation.reasons:
        whom = f" ({reason.participant})" if reason.participant else ""
        print(output.escape(f"  {reason.kind}, {reason.clause}{whom}: {reason.sentence}"))
    if explanation.degraded:
        output.note(f"The recall was degraded: {explanation.degraded}.")


def show_drift(drift: Drift) -> None:
    for finding in drift.findings:
        print(f"{finding.kind}: {finding.count:,} in {finding.table}. {finding.sentence}")
        if finding.examples:
            print(f"  Such as: {', '.join(finding.examples[:3])}")
        print(f"  {'Repaired.' if finding.repaired else finding.fix}")
    if not drift.findings:
        print("No drift.")
    if drift.unchecked:
        output.note(drift.unchecked)
    elif drift.sampled < drift.versions:
        output.note(f"{drift.sampled:,} of {drift.versions:,} texts were embedded again. --full does all.")


def show_checks(checks: list[Check]) -> None:
    for check in checks:
        print(f"{check.status:<8} {check.name:<13} {output.escape(check.finding)}")
        if check.fix:
            print(f"{'':<23}{output.escape(check.fix)}")


def _truncate(memory: Inspected) -> Inspected:
    text = memory.text
    return (
        replace(memory, text=f"{text[:_TEXT_WIDTH]}…")
        if isinstance(text, str) and len(text) > _TEXT_WIDTH
        else memory
    )


def _format_counts(counts: dict[str, int]) -> str:
    return (
        output.escape(f" ({', '.join(f'{name} {count:,}' for name, count in counts.items())})")
        if counts
        else ""
    )
