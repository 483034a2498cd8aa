"""The report of forgetting by description."""

from dataclasses import dataclass

from reticent.memories.models import Memory


@dataclass(frozen=True)
class ForgetAboutReport:
    """What a description took, of what the room could read. `restore(id)` undoes it all."""

    # None after a dry run, and when the description was unclear.
    id: str | None
    # A forgotten memory is shown as it was, and a rewritten one without the value.
    memories: list[Memory]
    # The ids of the memories that stay, and only lost a value.
    rewritten: list[str]
    values_removed: int
    # Whether the room can still read matching memories, which are other people's.
    others_remain: bool
    # Nothing clearly matched, so nothing was forgotten.
    is_unclear: bool
    dry_run: bool = False
    # The embedder failed or does not know the language, so a topic was matched by its words alone.
    degraded: bool = False

    def summary(self) -> str:
        """Say what happened, without quoting the description or any memory."""
        count = len(self.rewritten or self.memories)
        memories = "1 memory" if count == 1 else f"{count:,} memories"
        values = "1 value" if self.values_removed == 1 else f"{self.values_removed:,} values"
        if self.is_unclear:
            outcome = (
                "Nothing clearly matches, so nothing was forgotten. Describe it in other words, or quote it."
            )
        elif self.rewritten:
            outcome = f"{'Would remove' if self.dry_run else 'Removed'} {values} from {memories}."
        elif self.memories:
            outcome = f"{'Would forget' if self.dry_run else 'Forgot'} {memories}."
        else:
            outcome = "No memory that you may read and change here holds that value."
        if self.others_remain:
            outcome += " Other people's memories of it remain."
        if self.degraded:
            outcome += " Only keywords were matched, without the embedder. Try again later."
        return outcome
