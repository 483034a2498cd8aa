"""Checks the compliance log's chain. It trusts no function in the database, which could have been changed too."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

from reticent.backups.compliance_log import LogRow
from reticent.db.database import Database
from reticent.errors import Conflict
from reticent.privacy.audit_models import Verification

_MOST_PROBLEMS = 100


def verify(database: Database, tenant: str, earlier_head: str | None) -> Verification:
    # Read first: rows that are added meanwhile only carry the chain further.
    heads = [
        (f"{last}:{hash_.hex()}", "The log's own record of its end")
        for last, hash_ in database.rows("compliance_head", tenant=tenant)
    ]
    heads += [] if earlier_head is None else [(earlier_head, "The head that was given")]
    unmet = {head for head, _ in heads} - {"0:"}
    problems: list[str] = []
    count, last, previous = 0, 0, b""
    while rows := database.rows("chain_rows", tenant=tenant, after=last):
        for stored, number, *fields in rows:
            if number != last + 1:
                problems.append(_missing(last + 1, number - 1))
            elif _hash(previous, [tenant, number, *fields]) != stored:
                problems.append(f"Row {number} was changed, or does not follow from the one before.")
            count, last, previous = count + 1, number, stored
            unmet.discard(f"{number}:{stored.hex()}")
    for head, whose in heads:
        if head in unmet:
            number = int(head.partition(":")[0])
            cause = (
                _missing(last + 1, number)
                if number > last
                else f"The log was rewritten at or before row {number}."
            )
            problems.append(f"{whose} is not in the chain. {cause}")
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"There are {len(problems) - _MOST_PROBLEMS:,} more problems."]
    return Verification(not problems, count, f"{last}:{previous.hex()}", problems)


def continuation(rows: Iterable[LogRow], heads: Mapping[str, tuple[int, bytes]]) -> Iterator[LogRow]:
    """Yield the rows that follow each tenant's head. The log must pass through every head, and be whole from there."""
    ends, unmet = dict(heads), set(heads)
    for row in rows:
        last, previous = ends.get(row.tenant, (0, b""))
        if row.tenant in unmet:
            if (row.number, row.hash) == (last, previous.hex()):
                unmet.remove(row.tenant)
            elif row.number >= last:
                raise _broken(row.tenant, f"Its row {last} is not the backup's, so it has another history.")
        elif row.number != last + 1:
            raise _broken(row.tenant, f"Row {row.number} stands where row {last + 1} should.")
        elif _hash(previous, row.hashed()).hex() != row.hash:
            raise _broken(
                row.tenant, f"Row {row.number} was changed, or does not follow from the one before."
            )
        else:
            ends[row.tenant] = row.number, bytes.fromhex(row.hash)
            yield row
    if unmet:
        raise _broken(min(unmet), "It is older than the backup, or from another database.")


def _broken(tenant: str, cause: str) -> Conflict:
    return Conflict(
        f"The compliance log does not continue the backup's for the tenant {tenant!r}. {cause} Give a log that "
        "`reticent audit export` wrote from the same database, after the backup."
    )


def _hash(previous: bytes, fields: Iterable[object]) -> bytes:
    texts = (None if field is None else str(field).encode() for field in fields)
    return hashlib.sha256(
        previous + b"".join(b"-" if text is None else b"%d:%s" % (len(text), text) for text in texts)
    ).digest()


def _missing(first: int, last: int) -> str:
    return f"Row {first} is missing." if first == last else f"Rows {first} to {last} are missing."
