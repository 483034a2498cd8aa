"""Makers of small PDF, Word and PowerPoint files."""

import io
import textwrap

import docx as python_docx
from fpdf import FPDF
from PIL import Image
from pptx import Presentation

from reticent.files.source import Source


def picture():
    file = io.BytesIO()
    Image.new("L", (40, 60), 200).save(file, "PNG")
    return file


def drawn(pages, header=None, footer=None, title=None, margin_size=9):
    """A page is text, None for a scan, or a function that draws. "# " and "## " start headings.

    `header` and `footer` take the page's number and return text.
    """
    document = FPDF()
    document.set_margins(20, 25)
    document.set_auto_page_break(False)
    if title:
        document.set_title(title)
    for number, page in enumerate(pages, 1):
        document.add_page()
        document.set_font("helvetica", size=margin_size)
        for margin, down in ((header, 12), (footer, 287)):
            if margin:
                document.text(20, down, margin(number))
        document.set_font(size=11)
        if page is None:
            document.image(picture(), 0, 0, 210, 297)
        elif callable(page):
            page(document)
        else:
            for paragraph in filter(None, page.split("\n\n")):
                size = {"#": 20, "##": 15}.get(paragraph.split(" ")[0], 11)
                document.set_font(size=size)
                # fpdf2's own wrapping is too slow for a thousand pages.
                for given in paragraph.lstrip("# ").splitlines():
                    for line in textwrap.wrap(given, 1000 // size, break_on_hyphens=False):
                        document.ln(size * 0.45)
                        document.text(20, document.y, line)
                document.ln(4)
    return document


def pdf(path, pages, **options):
    """Write one page for each text, with blank lines between paragraphs. About 4,000 characters fit on one."""
    drawn(pages, **options).output(str(path))
    return path


def pdf_table(rows):
    """The bytes of a page with an unruled table. Each row is its cells, parted by "|"."""

    def page(document):
        for down, row in enumerate(rows):
            for across, cell in enumerate(row.split("|")):
                document.text(20 + 40 * across, 60 + 6 * down, cell)

    return bytes(drawn([page]).output())


def docx(path, paragraphs):
    document = python_docx.Document()
    for text in paragraphs:
        level = {"#": 1, "##": 2}.get(text.split(" ")[0])
        document.add_paragraph(text.lstrip("# "), f"Heading {level}" if level else None)
    document.save(str(path))
    return path


def pptx(path, slides):
    """`slides` has pairs of a title and a body."""
    deck = Presentation()
    for title, body in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = body
    deck.save(str(path))
    return path


def read(reader, document):
    """The blocks of some bytes, or of a document that one of the three libraries holds."""
    if isinstance(document, FPDF):
        document = bytes(document.output())
    elif not isinstance(document, bytes):
        document.save(file := io.BytesIO())
        document = file.getvalue()
    return list(reader.blocks(Source("secret-name", io.BytesIO(document))))
