"""Commands for reviewing consolidation's results."""

from reticent.cli import output
from reticent.cli.commands import Group, Invocation
from reticent.consolidation import reviews as review_ops
from reticent.consolidation.reviews import Review
from reticent.core.paging import Page

commands = Group("reviews", "What consolidation did or noticed.")


@commands.custom("list", review_ops.list_reviews)
def list_reviews(invocation: Invocation[Page[Review]]) -> None:
    """List merges, look-alikes, contradictions and patterns, oldest first."""
    page = invocation.run()
    invocation.show(page, _show_reviews)
    if not page.items and not invocation.as_json:
        output.note(f"There are none in {invocation.scope_flags.describe()}")


def _show_reviews(page: Page[Review]) -> None:
    for review in page.items:
        opinion = f"  The model says: {review.opinion}" if review.opinion else ""
        print(f"{review.kind}  [{review.id}]{opinion}")
        for memory in review.memories:
            output.show_memory(memory, "    ")
    output.note_next_page(page.next)


commands.add(
    "approve",
    review_ops.approve,
    "id",
    summary="Accept a merge, keep one of two notes, or turn a pattern into a team note.",
    layout=lambda memory: print(memory.id if memory else "Approved."),
)
commands.add(
    "reject",
    review_ops.reject,
    "id",
    summary="Undo a merge, keep both of two notes, or turn a pattern down.",
    done="Rejected.",
)
