"""A clear error when an optional dependency is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from reticent.errors import Unavailable


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Wrap the imports that only this extra satisfies."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"{what} needs the extra {extra!r} (the module {error.name} is missing). Install Reticent again "
            f"with it, or with 'all'. In a checkout: pip install '.[{extra}]'"
        ) from None
