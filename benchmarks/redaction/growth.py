"""How time grows with the length of a hostile text, and with the number of users."""

import time
import timeit
import tracemalloc
from typing import Any

from benchmarks.bench import say
from reticent.redaction import Redactor

_SHORT, _LONG = 25_000, 200_000
_PROSE = "On 3 May the roofers told user 4417 that 12 tiles were loose, and sent a quote. "
_REPEATED = [
    *("a", "a ", "a.", "a@", "a@a.", "a'", "a-", "1", "1 ", "1-", "0 ", "+1", "(1", "4111 ", "DE89 ", "ssn "),
    *("phone ", "eyJ", "sk-", "SG.-", "aB1", "://a:", "://a:@", "password=", "password='\\", 'token=\\"'),
    *("password ", "--token ", "bearer ", "cookie:", "-----BEGIN PRIVATE KEY-----", "-----END ", "%41", "'"),
    *("\u0301\u0316", "李", "[name]", "a@b.cc ", _PROSE),
]
# Each of these begins like every word of "a a a ...", and none is ever found there.
_NEAR_MISSES = ["a " * count + "b" for count in range(1, 128)]


def _seconds(redactor: Redactor, unit: str, length: int) -> float:
    text = (unit * (length // len(unit) + 1))[:length]
    return min(timeit.repeat(lambda: redactor.text(text), timer=time.process_time, number=1, repeat=5))


def run() -> dict[str, Any]:
    say("Redacting hostile texts")
    redactor = Redactor([*_NEAR_MISSES, "李明", "7"])
    long = {unit: _seconds(redactor, unit, _LONG) for unit in _REPEATED}
    growth = {unit: long[unit] / _seconds(redactor, unit, _SHORT) for unit in _REPEATED}
    ordered = sorted(growth.values())
    few, many = (Redactor([*_NEAR_MISSES, *(f"user-{n}" for n in range(count))]) for count in (10, 1_000_000))
    tracemalloc.start()
    held = Redactor(f"person{n}" for n in range(100_000))
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del held
    return {
        "texts": len(_REPEATED),
        "eight_times_the_text": {"median": ordered[len(ordered) // 2], "worst": ordered[-1]},
        "grows_most": max(growth, key=growth.get),
        "slowest_over_prose": max(long.values()) / long[_PROSE],
        "prose_ms_per_1000_characters": 1e6 * long[_PROSE] / _LONG,
        "a_million_users_over_ten": {
            name: _seconds(many, unit, _LONG) / _seconds(few, unit, _LONG)
            for name, unit in (("prose", _PROSE), ("near_misses", "a "))
        },
        "megabytes_for_100000_users": size / 2**20,
    }
