"""Documents: what is asked of `ingest`, and what is told of them."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator

from reticent.model.fields import Label


@dataclass(frozen=True, slots=True)
class Chunk:
    """`text` is a line that says where it stands, and then its words."""

    text: str
    metadata: dict[str, Any]


def _encoding(name: str) -> str:
    try:
        b"".decode(name) or "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("must be a text encoding, such as utf-8 or cp1252") from None
    return name


Encoding = Annotated[Label, AfterValidator(_encoding)]
