"""Verifies the compliance log's hash chain. It uses no SQL function, since those could have been tampered with too."""

import hashlib
from collections.abc import Iterable

from reticent.db.database import Database
from reticent.privacy.audit_models import Verification

_MAX_PROBLEMS = 100


def verify(database: Database, tenant: str, earlier_head: str | None) -> Verification:
    # Read the head before the rows: rows that are added meanwhile only extend the chain.
    heads = [
        (f"{last}:{hash_.hex()}", "The log's own record of its end")
        for last, hash_ in database.rows("compliance_head", tenant=tenant)
    ]
    heads += [] if earlier_head is None else [(earlier_head, "The head that was given")]
    unseen_heads = {head for head, _ in heads} - {"0:"}
    problems: list[str] = []
    count, last, previous = 0, 0, b""
    while rows := database.rows("chain_rows", tenant=tenant, after=last):
        for stored, number, *fields in rows:
            if number != last + 1:
                problems.append(_describe_gap(last + 1, number - 1))
            elif row_hash(previous, [tenant, number, *fields]) != stored:
                problems.append(f"Row {number} was changed, or does not follow from the one before.")
            count, last, previous = count + 1, number, stored
            unseen_heads.discard(f"{number}:{stored.hex()}")
    for head, label in heads:
        if head in unseen_heads:
            number = int(head.partition(":")[0])
            cause = (
                _describe_gap(last + 1, number)
                if number > last
                else f"The log was rewritten at or before row {number}."
            )
            problems.append(f"{label} is not in the chain. {cause}")
    if len(problems) > _MAX_PROBLEMS:
        problems[_MAX_PROBLEMS:] = [f"There are {len(problems) - _MAX_PROBLEMS:,} more problems."]
    return Verification(not problems, count, f"{last}:{previous.hex()}", problems)


def row_hash(previous: bytes, fields: Iterable[object]) -> bytes:
    texts = (None if field is None else str(field).encode() for field in fields)
    return hashlib.sha256(
        previous + b"".join(b"-" if text is None else b"%d:%s" % (len(text), text) for text in texts)
    ).digest()


def _describe_gap(first: int, last: int) -> str:
    return f"Row {first} is missing." if first == last else f"Rows {first} to {last} are missing."
