"""Misses and wrong hidings on the labelled lines. The rules are never changed to suit held_out.txt."""

import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reticent.redaction import Redactor

USERS = [
    *("ana", "ben.okafor", "telegram:5550001", "josé", "李明", "42", "Priya Nair", "U04ABCD9XYZ"),
    *("will", "mark", "Дмитрий", "chen_wei", "7731905", "zoë", "o'neill", "민수"),
]
_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "d": string.digits,
    "U": string.ascii_uppercase,
}


def lines(part: str) -> Iterator[tuple[str, str]]:
    """Keys are filled in here, so that the files hold nothing that looks like a real one."""
    choices = random.Random(0).choices
    for line in Path(__file__).with_name(f"{part}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            label, text = line.split(" ", 1)
            yield (
                label,
                re.sub(r"\{([ahdU])(\d+)\}", lambda m: "".join(choices(_ALPHABETS[m[1]], k=int(m[2]))), text),
            )


def is_right(redactor: Redactor, text: str) -> bool:
    """Something that is hidden only in part counts as missed."""
    if "«" not in text:
        return redactor.text(text) == text
    before, _, after = re.split("[«»]", text)
    shown = re.split(
        r"\[(?:secret|email|iban|card|ssn|phone|name)\]", redactor.text(re.sub("[«»]", "", text))
    )
    return len(shown) > 1 and before.startswith(shown[0]) and after.endswith("".join(shown[1:]))


def run() -> dict[str, Any]:
    redactor, figures = Redactor(USERS), {}
    for part in ("tuning", "held_out"):
        totals, wrong = Counter(), {}
        for label, text in lines(part):
            totals[group := ("missed" if "«" in text else "wrongly_hidden", label)] += 1
            if not is_right(redactor, text):
                wrong.setdefault(group, []).append(text)
        figures[part] = {"missed": {}, "wrongly_hidden": {}}
        for (fault, label), total in totals.items():
            texts = wrong.get((fault, label), [])
            figures[part][fault][label] = [f"{len(texts)} of {total}", *texts]
    return figures
