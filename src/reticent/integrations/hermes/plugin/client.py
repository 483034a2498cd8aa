"""Calls a Reticent server."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx

_TEMPORARY_STATUSES = (408, 429, 502, 503, 504)


class MemoryFailure(Exception):
    def __init__(self, message: str, status: int | None = None, *, is_temporary: bool = False) -> None:
        super().__init__(message)
        self.status, self.is_temporary = status, is_temporary or status in _TEMPORARY_STATUSES


@dataclass(frozen=True)
class Client:
    """Its calls share one time limit, which starts when it is created."""

    url: str
    key: str | None = field(repr=False)
    seconds: float
    started: float = field(default_factory=time.monotonic)

    def call(self, method: str, *path: str, params: Any = None, **body: object) -> Any:
        if not self.key:
            raise MemoryFailure("There is no key. Run: hermes config set RETICENT_API_KEY KEY")
        try:
            response = httpx.request(
                method,
                "/".join([self.url.rstrip("/"), "v1", *(quote(part, safe="") for part in path)]),
                params=params,
                json=body or None,
                headers={"Authorization": f"Bearer {self.key}"},
                timeout=max(self.started + self.seconds - time.monotonic(), 0.01),
                # A proxy that is set for the model's traffic must not see memories in the clear.
                trust_env=self.url.startswith("https:"),
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            is_misspelt = isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol)
            problem = f"No answer from Reticent at {self.url} ({type(error).__name__})."
            raise MemoryFailure(problem, is_temporary=not is_misspelt) from None
        detail = response.reason_phrase
        # A reverse proxy's errors are not JSON.
        with suppress(ValueError, LookupError, TypeError):
            if response.is_success:
                return response.json()
            detail = response.json()["detail"]
        problem = f"{detail}, but not in JSON." if response.is_success else detail
        raise MemoryFailure(f"Reticent answered {response.status_code}: {problem}", response.status_code)

    def find(self, *path: str) -> Any:
        """Return a record, or None if there is no such one."""
        try:
            return self.call("GET", *path)
        except MemoryFailure as failure:
            if failure.status != 404:
                raise
            return None
