"""Offers to undo a change of which the store keeps no earlier version. The next page's form carries what was lost."""

from fastapi import Response

from reticent.dashboard.drafts import Undo
from reticent.dashboard.refusals import PAGES
from reticent.dashboard.visit import Visit


def offer_undo(visit: Visit, url: str, notice: str, action: str, /, **fields: object) -> Response:
    """Render the page at `url` directly. A redirect would have to carry users' text in a URL or a cookie."""
    page = visit.at(url)
    page.undo = Undo(notice, action, fields)
    response: Response = PAGES[page.request.url.path](page)
    return response
