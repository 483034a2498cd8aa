"""One-time codes that link a person's accounts on two platforms. Only their hashes are stored.

Sending a code merges the sender's account into the account that created the code.
"""

import re
import secrets
from typing import Literal

from reticent.access.keyring import digest_of
from reticent.access.models import User
from reticent.bots.accounts import merge_keeps_rights
from reticent.bots.transaction import Transaction

LinkOutcome = Literal[
    "linked", "unknown", "too_many_attempts", "same_platform", "already_linked", "would_lose_rights"
]

PATTERN = re.compile(r"LINK(?:-[A-Z2-9]{4}){4}", re.IGNORECASE)
# 32 characters that are hard to confuse, so a code of 16 has 80 bits.
_ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_ATTEMPTS_PER_HOUR = 5


def create(tx: Transaction, user: str, platform: str) -> str:
    code = "-".join(["LINK", *("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))])
    tx.rows("bot_create_code", user=user, platform=platform, digest=digest_of(code))
    return code


def revoke(tx: Transaction, code: str) -> None:
    tx.rows("bot_use_code", digest=digest_of(code))


def redeem(tx: Transaction, user: str, platform: str, code: str) -> LinkOutcome:
    if tx.rows("bot_count_attempt", user=user)[0][0] > _ATTEMPTS_PER_HOUR:
        return "too_many_attempts"
    # The code is used up even if the merge is then refused.
    if not (rows := tx.rows("bot_use_code", digest=digest_of(code))):
        return "unknown"
    creator_id, creator_platform = rows[0]
    # The lock keeps both users' rights from changing between the comparison and the merge.
    tx.lock_tenant(exclusive=True)
    creator, sender = tx.directory.get(User, creator_id), tx.directory.get(User, user)
    if creator == sender:
        return "already_linked"
    if creator_platform == platform:
        return "same_platform"
    if not merge_keeps_rights(creator, sender):
        return "would_lose_rights"
    tx.directory.merge_users(sender.id, creator.id)
    return "linked"
