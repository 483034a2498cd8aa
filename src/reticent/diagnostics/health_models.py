"""The requests and results of `drift`, `repair` and `doctor`."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from reticent.core.fields import Amount
from reticent.core.validation import Input

DriftKind = Literal["uses", "confidence", "postings", "tallies", "vectors", "model", "orphans", "expired"]
SAMPLE = 200


@dataclass(frozen=True)
class Finding:
    """One kind of drift in one table. `examples` has the ids of up to 20 of the memories."""

    kind: DriftKind
    table: str
    count: int
    examples: list[str]
    sentence: str
    fix: str
    repaired: bool = False


@dataclass(frozen=True)
class Drift:
    """`sampled` of the `versions` had their vectors and terms recomputed. `unchecked` says what was skipped."""

    findings: list[Finding]
    versions: int
    sampled: int
    unchecked: str | None


@dataclass(frozen=True)
class Check:
    name: Literal["database", "extension", "migrations", "row_security", "model", "jobs", "disk"]
    status: Literal["ok", "warning", "failed", "skipped"]
    finding: str
    fix: str | None = None


class DriftQuery(Input):
    sample: Amount = Field(SAMPLE, description="How many texts to embed again, to check their vectors.")
    full: bool = Field(False, description="Embed all of them again.")


class RepairRequest(DriftQuery):
    dry_run: bool = Field(False, description="Report what would be repaired, and change nothing.")
