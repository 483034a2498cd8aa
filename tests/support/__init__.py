from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def texts(found):
    """The texts of hits or of memories, in order."""
    return [getattr(item, "memory", item).text for item in found]


def shared(path):
    """Return data that may not be committed, which lies beside the checkout if it is there at all."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"{path} is not part of the project, and there is no copy beside it")
    return found
