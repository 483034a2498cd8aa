"""Stops a long-running command's memory from growing. The library itself never tunes the allocator."""

import ctypes
import os
import sys

_M_ARENA_MAX = -8
_ARENAS = 2


def limit_arenas() -> None:
    """By default glibc spreads threads over eight heaps a core, and each keeps the most that it ever held."""
    is_configured = "MALLOC_ARENA_MAX" in os.environ or "arena_max" in os.environ.get("GLIBC_TUNABLES", "")
    if (
        sys.platform == "linux"
        and not is_configured
        and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None))
    ):
        mallopt(_M_ARENA_MAX, _ARENAS)
