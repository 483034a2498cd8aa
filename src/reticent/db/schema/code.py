"""The editable SQL: the functions, types, policies, triggers and grants in the package's `sql` folders.

A statement starts in a line's first column, and a routine's body is indented. Files need no order, because
statements are sorted by the names that they use.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import TopologicalSorter
from pathlib import Path

# These files use no table when they are created. They are applied first, so that migrations can call them.
_BASE_FILES = ("foundation", "append_only")
_STATEMENT_START = re.compile(
    r"^(?=(?:CREATE|CALL|DO|GRANT|REVOKE|ALTER|COMMENT|DROP|SELECT) )", re.MULTILINE
)
_DEFINITION = re.compile(r"CREATE (?:OR REPLACE )?(TYPE|FUNCTION|PROCEDURE) (\w+)")
# CREATE OR REPLACE resets what these calls set.
_ROUTINE_SETTINGS = ("CALL _run_as_", "CALL _plan_by_index")
_WITH_PGVECTOR = """DO $$ BEGIN
    PERFORM set_config('search_path', format('reticent, %s, pg_temp', extnamespace::regnamespace), true)
    FROM pg_extension WHERE extname = 'vector';
END $$;"""
SEARCH_PATH = "SET LOCAL search_path = reticent, pg_temp;"


@dataclass(frozen=True)
class _Statement:
    file: str
    text: str
    kind: str | None = None
    name: str | None = None

    @property
    def is_routine(self) -> bool:
        return self.kind in ("FUNCTION", "PROCEDURE")

    @property
    def declaration(self) -> str:
        return self.text.partition("LANGUAGE")[0] if self.is_routine else self.text

    def names_used(self) -> set[str]:
        """PostgreSQL resolves a PL/pgSQL body's calls only when it runs."""
        text = self.declaration if "LANGUAGE plpgsql" in self.text else self.text
        return set(re.findall(r"\w+", re.sub(r"--.*", "", text))) - {self.name}

    def sql(self) -> str:
        # Others may be able to create objects in pgvector's schema, so it is on the path only where needed.
        if self.is_routine and self.names_used() & {"vector", "halfvec"}:
            return f"{_WITH_PGVECTOR}\n{self.text}\n{SEARCH_PATH}"
        return self.text


@dataclass(frozen=True)
class Code:
    files: dict[str, str]

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {name: _checksum([text]) for name, text in sorted(self.files.items())}

    @property
    def checksum(self) -> str:
        return _checksum(self.checksums.values())

    @property
    def declarations(self) -> str:
        """A checksum of everything but the routines' bodies. While it is the same, they can be replaced in place."""
        return _checksum(sorted(statement.declaration for statement in self._statements))

    def base(self) -> str:
        return _join(one for one in self._statements if one.file in _BASE_FILES)

    def rest(self) -> str:
        return _join(one for one in self._statements if one.file not in _BASE_FILES)

    def routines(self, files: Iterable[str]) -> str:
        """Return what replaces the routines of these files. It locks no table."""
        wanted = set(files)
        return _join(
            one
            for one in self._statements
            if one.file in wanted and (one.is_routine or one.text.startswith(_ROUTINE_SETTINGS))
        )

    @cached_property
    def _statements(self) -> list[_Statement]:
        """Types, then routines, each after those that it uses, then the rest in the order of their files."""
        statements = [one for name, text in sorted(self.files.items()) for one in _parse(name, text)]
        defined = {one.name: one for one in statements if one.name}
        if len(defined) < len(names := [one.name for one in statements if one.name]):
            raise ValueError(
                f"The SQL files define twice: {sorted({n for n in names if names.count(n) > 1})}"
            )
        uses = {name: sorted(one.names_used() & defined.keys()) for name, one in defined.items()}
        ordered = [defined[name] for name in TopologicalSorter(uses).static_order()]
        ordered.sort(key=lambda one: one.is_routine)
        return ordered + [one for one in statements if not one.name]


@cache
def load_packaged() -> Code:
    paths = Path(__file__).parents[2].glob("*/sql/*.sql")
    return Code({path.stem: path.read_text("utf-8") for path in paths})


def _parse(file: str, text: str) -> Iterable[_Statement]:
    for statement in _STATEMENT_START.split(re.sub(r"(?m)^--.*\n", "", text)):
        if statement := statement.strip():
            definition = _DEFINITION.match(statement)
            yield _Statement(file, statement, *(definition.groups() if definition else ()))


def _join(statements: Iterable[_Statement]) -> str:
    return "\n\n".join(statement.sql() for statement in statements)


def _checksum(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
