"""The dashboard's sections, and the rights that each needs."""

from dataclasses import dataclass

from reticent.core.credentials import Credential
from reticent.core.fields import Right


@dataclass(frozen=True)
class Section:
    """A credential needs at least one of `rights` to open it."""

    name: str
    title: str
    rights: tuple[Right, ...]

    @property
    def path(self) -> str:
        return f"/ui/{self.name}"

    def is_open_to(self, credential: Credential) -> bool:
        return any(right in credential.rights for right in self.rights)


SECTIONS = {
    section.name: section
    for section in (
        Section("insights", "Insights", ("debug",)),
        Section("memories", "Memories", ("read",)),
        Section("room", "The room", ("read",)),
        Section("changes", "Changes", ("read",)),
        Section("review", "Review", ("read", "compliance")),
        Section("people", "People and agents", ("admin",)),
        Section("audit", "Audit", ("compliance", "debug")),
        Section("mine", "My memory", ("read", "write")),
    )
}
