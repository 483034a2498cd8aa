"""Fills in and sends a page's forms as a browser without scripts does."""

import html
import re
from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.fields, self.open = [], {}, None

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        name = attributes.get("name")
        if tag == "form":
            self.fields = {}
            self.forms.append((attributes.get("action") or "", self.fields))
        elif tag == "input" and name and attributes.get("type") != "file":
            if attributes.get("type") not in ("checkbox", "radio") or "checked" in attributes:
                self.fields.setdefault(name, []).append(attributes.get("value") or "")
        elif tag in ("select", "textarea") and name:
            self.open = tag, name
        elif tag == "option" and self.open and (self.open[1] not in self.fields or "selected" in attributes):
            self.fields[self.open[1]] = [attributes["value"]]

    def handle_data(self, text):
        if self.open and self.open[0] == "textarea":
            self.fields[self.open[1]] = [text.removeprefix("\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def form_of(page, path, **having):
    """Return the action and the fields of the first form that posts to `path` and has these values."""
    parser = _Forms()
    parser.feed(page.text)
    return next(
        (action, fields)
        for action, fields in parser.forms
        if action.partition("?")[0] == path
        and all(fields.get(name) == [value] for name, value in having.items())
    )


def send(client, page, path, **changes):
    action, fields = form_of(page, path)
    return client.post(action, data=fields | changes)


def confirmation(page):
    """Return the value of the button Confirm, if the page asks."""
    return next(iter(re.findall(r'<button[^>]* name="confirmed" value="(\w+)"', page.text)), None)


def post_and_confirm(client, path, fields, **options):
    confirmed = []
    while value := confirmation(
        page := client.post(path, data={**fields, "confirmed": confirmed}, **options)
    ):
        assert value not in confirmed
        confirmed.append(value)
    return page


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page.text.replace("<li", " <li"))).split())
