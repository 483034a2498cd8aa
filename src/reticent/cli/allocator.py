"""Keeps a long-running command's memory level. The library leaves the allocator to the program that it runs in."""

import ctypes
import os
import sys

_M_ARENA_MAX = -8
_ARENAS = 2


def limit_arenas() -> None:
    """By default glibc spreads threads over eight heaps a core, and each keeps the most that it ever held."""
    is_chosen = "MALLOC_ARENA_MAX" in os.environ or "arena_max" in os.environ.get("GLIBC_TUNABLES", "")
    if sys.platform == "linux" and not is_chosen and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, _ARENAS)
