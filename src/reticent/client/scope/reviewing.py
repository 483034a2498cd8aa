"""Judging what consolidation did or noticed."""

from reticent.client.scope.base import Part
from reticent.db import reviews
from reticent.model.checking import checked, own_arguments
from reticent.model.drafts import MemoryId
from reticent.model.memory import Memory, Page
from reticent.model.timeline import Approval, Review, Reviews, ReviewStatus


class Reviewing(Part):
    def reviews(
        self, *, status: ReviewStatus = "open", limit: int = 50, cursor: str | None = None
    ) -> Page[Review]:
        """Return a page of the reviews whose memories the room may all read, in any project, oldest first."""
        given = own_arguments(locals())
        with self._doing("reviews", "read") as access:
            page = reviews.page(self._runtime.database, self._asker, Reviews.of(given))
            access.read([memory for review in page.items for memory in review.memories])
            return page

    def approve(self, id: str, *, keep: str | None = None, text: str | None = None) -> Memory | None:
        """Accept a merge; or `keep` one of two notes, which ends the other; or make a pattern a note of the team's.

        That note is returned. `text` words it, since its sources may say more than all staff should hear.
        """
        written = self._judge("approve", id, {"keep": keep, "text": text})
        return written[0] if written else None

    def reject(self, id: str) -> None:
        """Undo a merge or an approval, keep both of two notes, or turn a pattern down. `approve` undoes this."""
        self._judge("reject", id, {})

    def _judge(self, verdict: str, id: str, how: dict[str, object]) -> list[Memory]:
        with self._doing(verdict, "write") as access:
            self._asker.credential.require("read")
            access.subject = id = checked(MemoryId, id, "id")
            approval = Approval.of(how)
            approval = approval.model_copy(update=self._redacted([{"text": approval.text}])[0])
            written = reviews.judge(self._runtime.database, self._asker, id, verdict == "approve", approval)
            if written:
                self._runtime.queue(self._asker.tenant).release()
                self._runtime.catch_up(self._asker.tenant)
            return access.wrote(written)
