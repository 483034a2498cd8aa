"""Web pages, streamed through lxml's forgiving parser."""

import re
from collections.abc import Iterator

from lxml import etree

from reticent.documents.readers.blocks import Block, Omission
from reticent.documents.readers.elements import Elements
from reticent.errors import InvalidInput
from reticent.files.source import Source

_BODY = re.compile(r"<body[\s>]|</body|</html", re.IGNORECASE)


def blocks(source: Source) -> Iterator[Block]:
    elements = Elements()
    parser = etree.HTMLParser(target=elements, encoding="utf-8", no_network=True, huge_tree=True)  # type: ignore[call-overload]
    last_body_tag = tail = ""
    with source.text() as stream:
        while text := stream.read(65_536):
            parser.feed(text.encode())
            last_body_tag = [last_body_tag, *_BODY.findall(tail + text)][-1]
            tail = text[-6:]
            yield from elements.take()
    if not tail:
        return
    parser.close()
    if fatal := parser.feed_error_log.filter_from_fatals():
        raise InvalidInput(
            f"The HTML cannot be read past line {fatal[0].line}. Save the page again, or as text."
        )
    yield from elements.take()
    if last_body_tag.lower().startswith("<body"):
        yield Omission("The page has no closing </body>, so it may be cut off. If so, save it again in full.")
