"""Calls a Reticent server."""

import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx


class MemoryFailure(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Client:
    """Its calls share one time limit, which starts when it is created."""

    url: str
    key: str | None = field(repr=False)
    seconds: float
    started: float = field(default_factory=time.monotonic)

    def call(self, method: str, *path: str, **body: object) -> Any:
        if not self.key:
            raise MemoryFailure("There is no key. Run: hermes config set RETICENT_API_KEY KEY")
        try:
            response = httpx.request(
                method,
                "/".join([self.url.rstrip("/"), "v1", *(quote(part, safe="") for part in path)]),
                json=body or None,
                headers={"Authorization": f"Bearer {self.key}"},
                timeout=max(self.started + self.seconds - time.monotonic(), 0.01),
                # A proxy that is set for the model's traffic must not see memories in the clear.
                trust_env=self.url.startswith("https:"),
            )
            answer = response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise MemoryFailure(f"No answer from Reticent at {self.url} ({type(error).__name__}).") from None
        if not response.is_success:
            detail = answer.get("detail") if isinstance(answer, dict) else None
            detail = detail or response.reason_phrase
            raise MemoryFailure(f"Reticent answered {response.status_code}: {detail}", response.status_code)
        return answer

    def find(self, *path: str) -> Any:
        """Return a record, or None if there is no such one."""
        try:
            return self.call("GET", *path)
        except MemoryFailure as failure:
            if failure.status != 404:
                raise
            return None
