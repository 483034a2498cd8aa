"""A tenant's templates, in all their versions."""

from dataclasses import dataclass

from reticent.answers.models import Template
from reticent.db.database import Connection, run
from reticent.errors import Conflict, NotFound

DEFAULT = "default"


@dataclass(frozen=True)
class Stack:
    """Within one transaction. `built_in` is the text of the default template's version 0."""

    connection: Connection
    tenant: str
    built_in: str

    def all(self) -> list[Template]:
        rows = [(DEFAULT, 0, self.built_in, None), *run(self.connection, "templates", tenant=self.tenant)]
        pins = {row[0]: row[1] for row in run(self.connection, "pins", tenant=self.tenant)}
        in_use = {name: version for name, version, _, _ in rows} | pins
        return [
            Template(name, version, text, made, in_use[name] == version, pins.get(name) == version)
            for name, version, text, made in rows
        ]

    def history(self, name: str) -> list[Template]:
        if not (versions := [one for one in self.all() if one.name == name]):
            raise no_such_template(name)
        return versions

    def get(self, name: str, version: int | None) -> Template:
        for one in self.history(name):
            if one.in_use if version is None else one.version == version:
                return one
        raise NotFound(f"The template {name!r} has no version {version}. Its history lists them.")

    def put(self, name: str, text: str) -> Template:
        run(self.connection, "lock_templates", tenant=self.tenant)
        latest = next((one for one in reversed(self.all()) if one.name == name), None)
        if latest is not None and latest.text == text:
            return latest
        version = latest.version + 1 if latest else 1
        run(self.connection, "add_template", tenant=self.tenant, name=name, version=version, text=text)
        return self.get(name, version)

    def pin(self, name: str, version: int | None) -> Template:
        if version is not None:
            self.get(name, version)
        run(
            self.connection,
            "unpin" if version is None else "pin",
            tenant=self.tenant,
            name=name,
            version=version,
        )
        return self.get(name, None)

    def roll_back(self, name: str) -> Template:
        run(self.connection, "lock_templates", tenant=self.tenant)
        present = self.get(name, None).version
        if present == self.history(name)[0].version:
            raise Conflict(f"The template {name!r} is at its first version, so there is none to go back to.")
        return self.pin(name, present - 1)


def no_such_template(name: str) -> NotFound:
    return NotFound(f"There is no template {name!r}. Make it first, with templates.put.")
