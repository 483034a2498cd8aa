"""Renders the Jinja templates, and holds the security headers that every page gets."""

import secrets
from datetime import UTC, datetime
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from reticent.core.timezones import in_zone
from reticent.dashboard import wording
from reticent.dashboard.action_names import action_name
from reticent.dashboard.drafts import digest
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


@pass_context
def _date_time(context: Context, at: datetime | None) -> str:
    return "" if at is None else f"{_day(context, at)}, {_local(context, at):%H:%M}"


@pass_context
def _day(context: Context, at: datetime | None) -> str:
    return "" if at is None else f"{_local(context, at):%d %b %Y}".lstrip("0")


def _local(context: Context, at: datetime) -> datetime:
    return in_zone(at, visit.zone if (visit := context.get("visit")) else UTC)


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
_TEMPLATES.filters.update(
    date_time=_date_time,
    day=_day,
    size=_size,
    number="{:,}".format,
    counted=wording.counted,
    citation=citation,
    digest=digest,
    audience_name=wording.AUDIENCES.get,
    format_name=lambda name: wording.FORMATS.get(name, name),
    action_name=action_name,
    plain=wording.in_plain_words,
)
_TEMPLATES.globals.update(visit=None, notice=None, draft=None, nonce=secrets.token_urlsafe)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(fragment(template, **values), status)


def fragment(template: str, /, **values: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values, now=datetime.now(UTC)))
