"""Detects what kind of document a file is, and passes it to that kind's reader.

These libraries were tried on real files, and are not used:

- markitdown 0.1.10 reads 10³ as 103, drops equations and filled-in form values, and puts a sheet's second table
  under the first one's header.
- python-calamine 0.12 gives no number formats, fonts or hidden rows, so 16% reads as 0.155.
- clevercsv 0.8.5 found no delimiter that `files.tables` missed, and splits a single column of names at its spaces.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from reticent.core.extras import needs_extra
from reticent.documents.readers.blocks import Block
from reticent.errors import InvalidInput
from reticent.files.source import Source

# Each reader is a module of this package.
_TEXT = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "plain",
    ".text": "plain",
    ".rst": "rst",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".csv": "spreadsheets",
    ".tsv": "spreadsheets",
    ".json": "json_data",
    ".jsonl": "json_data",
}
_BINARY = {
    ".pdf": "pdf",
    ".docx": "word",
    ".pptx": "slides",
    ".xlsx": "spreadsheets",
    ".xlsm": "spreadsheets",
    ".xls": "spreadsheets",
    ".epub": "epub",
    ".eml": "mail",
}
_OFFICE_PARTS = {
    "word/document.xml": ".docx",
    "ppt/presentation.xml": ".pptx",
    "xl/workbook.xml": ".xlsx",
    "META-INF/container.xml": ".epub",
}
_OLD_OFFICE = {".doc": ".docx", ".ppt": ".pptx"}
_DRIVE_POINTERS = {".gdoc": ".docx", ".gsheet": ".xlsx", ".gslides": ".pptx"}
_KINDS = (
    "Markdown, text, reStructuredText, HTML, PDF, Word, PowerPoint, CSV, Excel, EPUB, email (.eml) or JSON"
)
# Not tabs, line and page breaks, backspace, or the escape that colours a log.
_CONTROLS = re.compile(r"[\x00-\x07\x0e-\x19\x1c-\x1f]")


def read(source: Source) -> Iterator[Block]:
    suffix = _true_suffix(source)
    if suffix != source.suffix:
        # Readers of several formats go by the suffix.
        source = replace(source, name=source.name + suffix)
    with needs_extra("documents", f"Reading {suffix} files"):
        reader = import_module(f"{__package__}.{_TEXT.get(suffix) or _BINARY[suffix]}")
    try:
        if suffix in _TEXT:
            _refuse_binary(source)
        yield from reader.blocks(source)
    except UnicodeError:
        raise InvalidInput(
            "The file is not text in one encoding: it is binary, cut off, or in another encoding. "
            "Save it as UTF-8, or name its encoding."
        ) from None
    except RecursionError:
        raise InvalidInput("The file nests too deeply to be read. Flatten it, or save it as .txt.") from None


def _true_suffix(source: Source) -> str:
    suffix, head = source.suffix, source.head(1024)
    if not head:
        raise InvalidInput("The file is empty. Check that it was saved or downloaded in full.")
    if suffix in _DRIVE_POINTERS:
        raise InvalidInput(
            "The file is only a link to a document in Google Drive, and holds none of its text. "
            f"Open it, and download it as {_DRIVE_POINTERS[suffix]} (File > Download)."
        )
    # Other suffixes are trusted: an .ai file is a PDF inside, and not a document.
    if not suffix or suffix in _TEXT or suffix in _BINARY or suffix in _OLD_OFFICE:
        if re.match(rb"%PDF-\d\.\d\s*(%|\d+ \d+ obj)", head):
            return ".pdf"
        if head.startswith(b"PK\x03\x04") and (found := _office_suffix(source)):
            return found
    if suffix == ".xls" and re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table|meta)", head):
        # Many web applications export a page under this extension.
        return ".html"
    if suffix in _TEXT or suffix in _BINARY:
        return suffix
    if suffix in _OLD_OFFICE:
        raise InvalidInput(
            f"The old Office format {suffix} is not supported. Open it, and save it as {_OLD_OFFICE[suffix]}."
        )
    if suffix:
        raise InvalidInput(f"The format {suffix} is not supported. Save it as {_KINDS}.")
    return ".html" if re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)", head) else ".txt"


def _office_suffix(source: Source) -> str | None:
    try:
        with zipfile.ZipFile(source.rewind()) as archive:
            names = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    return next((suffix for part, suffix in _OFFICE_PARTS.items() if part in names), None)


def _refuse_binary(source: Source) -> None:
    try:
        with source.text() as stream:
            start = stream.read(4096)
    except (UnicodeError, InvalidInput):
        # If it is not binary either, the reader says what is wrong with its encoding.
        start = source.head(4096).decode("latin-1")
    if len(_CONTROLS.findall(start)) > max(2, len(start) // 50):
        raise InvalidInput(
            f"The file holds binary data, not text. Save it as {_KINDS}; if it is text, name its encoding."
        )
