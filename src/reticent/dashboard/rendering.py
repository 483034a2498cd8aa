"""Renders the Jinja templates, and holds the security headers that every page gets."""

from datetime import UTC, datetime
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from reticent.memories.citation import citation

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _date_time(at: datetime | None) -> str:
    return "" if at is None else f"{_day(at)}, {at.astimezone(UTC):%H:%M}"


def _day(at: datetime | None) -> str:
    return "" if at is None else f"{at.astimezone(UTC):%d %b %Y}".lstrip("0")


def _size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


_TEMPLATES = Environment(
    loader=PackageLoader("reticent.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: "" if value is None else value,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(date_time=_date_time, day=_day, size=_size, number="{:,}".format, citation=citation)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.get_template(template).render(values), status)
