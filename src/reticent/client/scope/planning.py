"""Links between memories, and branches of a project."""

from collections.abc import Mapping
from typing import Literal

from reticent.client.scope.base import Part, Reach, checked_memory_id
from reticent.db import branches, links
from reticent.model.access import Access
from reticent.model.checking import checked, checked_id
from reticent.model.fields import Label, Moment
from reticent.model.memory import Memory
from reticent.model.search import Filters
from reticent.model.timeline import Branch, Choices, Difference, Link, LinkFields, Merge


class Planning(Part):
    def link(
        self,
        id: str,
        name: str,
        to: str | None = None,
        *,
        url: str | None = None,
        read_at: Moment | None = None,
    ) -> Link:
        """Say that a memory `depends_on`, `cites` or `contradicts` another, or a URL. Any other name will do too."""
        return self._set_link("link", id, {"name": name, "to": to, "url": url, "read_at": read_at})[0]

    def unlink(self, id: str, name: str, to: str | None = None, *, url: str | None = None) -> None:
        """Undo `link`."""
        self._set_link("unlink", id, {"name": name, "to": to, "url": url})

    def links(self, id: str, *, projects: Reach = None) -> list[Link]:
        """Return the links from and to a memory whose both ends the room may read."""
        with self._doing("links", "read") as access:
            access.memory_ids, access.is_telling = [id := checked_memory_id(id)], True
            return links.links(
                self._runtime.database, self._asker, id, Filters.of({"projects": projects}).projects
            )

    def dependents(self, id: str, *, name: str = "depends_on", projects: Reach = None) -> list[Memory]:
        """Return what depends on a memory, at any remove, nearest first."""
        with self._doing("dependents", "read") as access:
            reach, name = Filters.of({"projects": projects}).projects, checked(Label, name, "name")
            return access.read(
                links.dependents(self._runtime.database, self._asker, checked_memory_id(id), name, reach)
            )

    def create_branch(self, name: str) -> Branch:
        """Fork the scope's project as it is now. Work in the branch with `store.scope(..., branch=name)`."""
        with self._doing("create_branch", "write"):
            return branches.create(self._runtime.database, self._asker, checked_id(name, "name"))

    def branches(self) -> list[Branch]:
        """Return the project's branches, oldest first."""
        with self._doing("branches", "read"):
            return branches.listed(self._runtime.database, self._asker)

    def compare_branch(self, name: str) -> list[Difference]:
        """Return what a branch has added, modified and forgotten, beside what the project has now."""
        with self._doing("compare_branch", "read") as access:
            return _noted(
                access, branches.compare(self._runtime.database, self._asker, checked_id(name, "name"))
            )

    def merge_branch(
        self, name: str, *, keep: Mapping[str, Literal["branch", "main"]] | None = None
    ) -> Merge:
        """Bring a branch's changes into the project, and close it.

        Where both changed a memory, nothing is merged until `keep` says, for that id, which side stays.
        """
        with self._doing("merge_branch", "write") as access:
            self._asker.credential.require("read")
            choices = checked(Choices, keep or {}, "keep")
            merge = branches.merge(self._runtime.database, self._asker, checked_id(name, "name"), choices)
            _noted(access, merge.differences)
            access.is_telling = not merge.merged
            return merge

    def drop_branch(self, name: str) -> None:
        """Close a branch, and forget what it added."""
        with self._doing("drop_branch", "write"):
            branches.drop(self._runtime.database, self._asker, checked_id(name, "name"))

    def _set_link(self, operation: str, id: str, fields: dict[str, object]) -> list[Link]:
        with self._doing(operation, "write") as access:
            access.memory_ids = [id := checked_memory_id(id)]
            link = LinkFields.of(fields, named="The link")
            link = link.model_copy(update=self._redacted([{"url": link.url}])[0])
            return links.set_link(self._runtime.database, self._asker, id, link, operation == "link")


def _noted(access: Access, differences: list[Difference]) -> list[Difference]:
    access.read(
        [side for one in differences for side in (one.base, one.branch, one.main) if side is not None]
    )
    return differences
