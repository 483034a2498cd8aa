"""Reads an EPUB book: the web pages of its spine, in order."""

import io
import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from reticent.documents.readers import html, office
from reticent.documents.readers.blocks import Block, Omission, Title
from reticent.errors import InvalidInput
from reticent.files import archives
from reticent.files.source import Source


def blocks(source: Source) -> Iterator[Block]:
    with office.refusing_damage():
        office.check_package(source, ".epub", "META-INF/container.xml")
        with archives.open_zip(source) as archive:
            yield from office.with_text(_blocks(archive))


def _blocks(archive: ZipFile) -> Iterator[Block]:
    def parse(name: str) -> etree._Element:
        return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))

    path = next(parse("META-INF/container.xml").iter("{*}rootfile")).get("full-path", "")
    package = parse(path)
    yield from office.titled(package.findtext(".//{*}title"))
    items = {item.get("id"): item for item in package.iter("{*}item")}
    locked = set()
    if "META-INF/encryption.xml" in archive.namelist():
        locked = {
            unquote(one.get("URI", "")) for one in parse("META-INF/encryption.xml").iter("{*}CipherReference")
        }
    for item in dict.fromkeys(items[entry.get("idref")] for entry in package.iter("{*}itemref")):
        name = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(item.get("href", ""))))
        if name in locked:
            raise InvalidInput("It is encrypted by rights management (DRM). Get a copy without it.")
        if "html" not in item.get("media-type", ""):
            yield Omission(f"Its part {name!r} is a picture, and was not read.")
            continue
        page = html.blocks(Source(name, io.BytesIO(archive.read(name))))
        yield from (block for block in page if not isinstance(block, Title))
