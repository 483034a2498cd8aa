"""Checks the compliance log's chain. It trusts no function in the database, which could have been changed too."""

import hashlib

from reticent.db.database import Database
from reticent.model.compliance import Verification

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
    while rows := database.rows("compliance_rows", tenant=tenant, after=last):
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


def _hash(previous: bytes, fields: list[object]) -> bytes:
    texts = (None if field is None else str(field).encode() for field in fields)
    return hashlib.sha256(
        previous + b"".join(b"-" if text is None else b"%d:%s" % (len(text), text) for text in texts)
    ).digest()


def _missing(first: int, last: int) -> str:
    return f"Row {first} is missing." if first == last else f"Rows {first} to {last} are missing."
