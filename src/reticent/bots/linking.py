"""One-time codes, which join a person's accounts on two platforms."""

import re
import secrets
from dataclasses import replace

from reticent.bots.api import BotState, Linking
from reticent.bots.events import Said
from reticent.errors import Conflict

CODE = re.compile(r"LINK(?:-[A-Z2-9]{4}){4}", re.IGNORECASE)

# 32 signs that cannot be taken for each other, so a code has 80 bits.
_SIGNS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_OUTCOMES: dict[Linking, str] = {
    "linked": "Done. Your two accounts are now one person to me.",
    "unknown": "Sorry, that code is wrong, used or expired. Send /link on your other account for a new one.",
    "too_many": "Sorry, that was too many tries. Please wait an hour.",
    "same_platform": "Sorry, a code works only on another platform. This one is now spent.",
    "already": "That code was your own, so there is nothing to link. It is now spent.",
    "would_drop": "Sorry, this account has a role, a clearance or a limit that the other lacks, and linking would "
    "drop it. Send /link here and use the code there, or ask an admin.",
}


def offer(state: BotState, user: str, platform: str) -> str:
    code = "-".join(["LINK", *("".join(secrets.choice(_SIGNS) for _ in range(4)) for _ in range(4))])
    state.offer_code(user, platform, code)
    return (
        f"Send me this in a private chat on your other platform, within 10 minutes:\n\n/link {code}\n\n"
        "Whoever sends it becomes you. Give it to no one, and never send a code that someone gave you."
    )


def redeem(state: BotState, user: str, platform: str, words: str) -> str:
    found = CODE.search(words)
    try:
        return _OUTCOMES[state.redeem_code(user, platform, found[0].upper() if found else words)]
    except Conflict:
        return "Sorry, I cannot link these accounts now. Please ask an admin."


def without_codes(said: Said, state: BotState) -> Said:
    """Others have seen these codes, so they must stop working."""
    for code in set(CODE.findall(said.text)):
        state.spoil_code(code.upper())
    return replace(said, text=CODE.sub("[link code]", said.text), words=CODE.sub("[link code]", said.words))
