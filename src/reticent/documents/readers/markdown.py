"""Markdown, read by way of its HTML, so that HTML written in it is read by the same rules."""

import re
import sys
from collections.abc import Iterator
from html import escape
from html.parser import HTMLParser

import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from reticent.documents.readers.blocks import Block, Heading, Omission, Passage, Title
from reticent.documents.readers.elements import BREAKING, INLINE, LEFT_OUT, MATH, VOID, Elements
from reticent.files.source import Source

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?!\n)(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title:(.*\n?(?:[ \t]+.*\n?)*)", re.IGNORECASE | re.MULTILINE)
_TAG = re.compile(r"</?([A-Za-z][\w-]*)")
_KNOWN = INLINE | BREAKING | LEFT_OUT | VOID | {"html", "head", "title", "picture", "video", "audio"} | MATH


def blocks(source: Source) -> Iterator[Block]:
    with source.text() as stream:
        text = stream.read()
    title, fields, text = _front_matter(text)
    if title:
        yield Title(title)
    # Past its limit on nesting the parser drops text, and its rule for references swallows short footnotes.
    markdown = (
        MarkdownIt("commonmark", {"maxNesting": sys.maxsize})
        .enable(["table", "strikethrough"])
        .disable("reference")
    )
    tokens = markdown.parse(text)
    _keep_surplus_cells(tokens, text.split("\n"))
    for token in tokens:
        _keep_placeholders(token)
    tags = _Tags()
    # The standard library's parser fails on a marked section that it does not know.
    tags.feed(markdown.renderer.render(tokens, markdown.options, {}).replace("<![", "&lt;!["))
    tags.close()
    if tag := tags.elements.leaving_out:
        yield Omission(f"A <{tag}> is never closed, so all that follows it was left out. Add its </{tag}>.")
    tags.elements.close()
    body = tags.elements.take()
    # The other fields go after a leading heading, which may be the document's title.
    lead = 1 if body and isinstance(body[0], Heading) and body[0].level == 1 else 0
    yield from (*body[:lead], Passage(fields), *body[lead:])


def _front_matter(text: str) -> tuple[str, str, str]:
    """The title, the other fields as they were written, and the document after them."""
    match = _FRONT_MATTER.match(text)
    if not match or not re.search(r"(?m)^[\w-]+:(\s|$)", match[1]):
        return "", "", text
    fields, body = match[1], text[match.end() :]
    if not (entry := _TITLE.search(fields)):
        return "", fields, body
    try:
        # This loader builds only strings, lists and mappings.
        title = yaml.load(entry[1], yaml.BaseLoader)
    except yaml.YAMLError:
        title = None
    # People write "title: Setup: step one", which is not YAML.
    return (
        title if isinstance(title, str) else entry[1],
        fields[: entry.start()] + fields[entry.end() :],
        body,
    )


def _keep_placeholders(token: Token) -> None:
    """In prose, `List<String>` and "a <script> tag" are words."""
    children = token.children or []
    closed = {child.content.lower() for child in children if child.type == "html_inline"}
    for child in children:
        if child.type == "html_inline" and (match := _TAG.match(child.content)):
            tag = match[1].lower()
            if tag not in INLINE and not (tag in _KNOWN and tag != "title" and f"</{tag}>" in closed):
                child.content = escape(child.content)


def _keep_surplus_cells(tokens: list[Token], lines: list[str]) -> None:
    """The parser drops the cells of a row that is wider than its header, as one `|` in a cell makes it."""
    line, cells = "", 0
    for index, token in enumerate(tokens):
        if token.type == "tr_open" and token.map:
            line, cells = lines[token.map[0]], 0
        elif token.type == "td_open":
            cells += 1
        elif token.type == "tr_close" and cells:
            written = escapedSplit(line.lstrip("> \t").removeprefix("|").rstrip())
            if surplus := "|".join(written[cells:]).rstrip("| "):
                last = tokens[index - 2]
                last.children = [*(last.children or []), Token("text", "", 0, content=f" |{surplus}")]


class _Tags(HTMLParser):
    """The standard library's parser, since Markdown must be readable without the extra that brings lxml."""

    def __init__(self) -> None:
        super().__init__()
        self.elements = Elements()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _KNOWN:
            self.elements.start(tag, {name: value or "" for name, value in attrs})
        else:
            self.elements.data(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        self.elements.end(tag)

    def handle_data(self, data: str) -> None:
        self.elements.data(data)
