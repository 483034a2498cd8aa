"""The header Idempotency-Key."""

import hashlib
import json

from fastapi import Request

from reticent.core import limits
from reticent.core.credentials import Credential
from reticent.core.idempotency import IdempotencyKey
from reticent.errors import InvalidInput

HEADER = "Idempotency-Key"
REPLAYED = "Idempotent-Replayed"


def header_of(request: Request) -> str | None:
    keys = request.headers.getlist(HEADER)
    if not keys or request.method == "GET":
        return None
    if len(keys) > 1 or not 0 < len(keys[0]) <= limits.ID_CHARACTERS:
        raise InvalidInput(
            f"Give the header {HEADER} once, with 1 to {limits.ID_CHARACTERS} characters. A random UUID is best."
        )
    return keys[0]


def key_for(request: Request, credential: Credential, header: str, body_hash: bytes) -> IdempotencyKey:
    bearer = request.headers["authorization"].partition(" ")[2].strip()
    headers = sorted(pair for pair in request.headers.items() if pair[0].startswith("x-reticent-"))
    query = sorted(request.query_params.multi_items(), key=lambda pair: pair[0])
    asked = [request.method, request.scope["path"], query, headers, body_hash.hex()]
    return IdempotencyKey(credential, bearer, header, hashlib.sha256(json.dumps(asked).encode()).digest())


def is_repeat(request: Request) -> bool:
    key: IdempotencyKey | None = getattr(request.state, "idempotency_key", None)
    return key is not None and key.is_repeat
