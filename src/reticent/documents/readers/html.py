"""Web pages, streamed through lxml's forgiving parser."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from reticent.documents.readers.blocks import Block, Omission
from reticent.documents.readers.elements import Elements
from reticent.errors import InvalidInput
from reticent.files.source import Source

_DECLARED = re.compile(rb"<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
# Browsers read these labels as the larger code page, so pages rely on that.
_WIDER = {
    "iso8859-1": "cp1252",
    "ascii": "cp1252",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_BODY = re.compile(r"<body[\s>]|</body|</html", re.IGNORECASE)


def blocks(source: Source) -> Iterator[Block]:
    elements = Elements()
    parser = etree.HTMLParser(target=elements, encoding="utf-8", no_network=True, huge_tree=True)  # type: ignore[call-overload]
    last_body_tag = tail = ""
    with replace(source, encoding=source.encoding or _declared(source.head())).text() as stream:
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


def _declared(head: bytes) -> str | None:
    """Return the encoding that the page declares, unless an editor has since saved it as UTF-8."""
    if not (match := _DECLARED.search(head)):
        return None
    try:
        name = codecs.lookup(match[1].decode()).name
        if "<p>".encode(name) != b"<p>" or name.startswith("utf"):
            return None
    except (LookupError, UnicodeError):
        return None
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return _WIDER.get(name, name)
    return _WIDER.get(name, name) if head.isascii() else None
