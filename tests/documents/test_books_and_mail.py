import io
import zipfile
from email.message import EmailMessage

import pytest

from reticent import InvalidInput
from reticent.documents.readers import chunks
from reticent.files.source import Source


def texts(name, content):
    return [one.text for one in chunks(Source(name, io.BytesIO(content)), 600)]


def book(**more):
    items = "".join(
        f'<item id="{n}" href="part%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in "ab"
    )
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
        "book/content.opf": f'<package><title>Pumps</title>{items}<itemref idref="b"/><itemref idref="a"/></package>',
        "book/part a.xhtml": "<html><head><title/></head><body><h1>Seals</h1><p>Change them.</p></body></html>",
        "book/part b.xhtml": "<html><head><title>b</title></head><body><h1>Oil</h1><p>Top it up.</p></body></html>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in (parts | {f"META-INF/{name}.xml": xml for name, xml in more.items()}).items():
            archive.writestr(name, content)
    return file.getvalue()


def test_a_book_is_read_in_the_order_of_its_spine():
    assert texts("f.epub", book()) == ["Pumps > Oil\nTop it up.", "Pumps > Seals\nChange them."]


def test_a_book_under_rights_management_is_refused():
    with pytest.raises(InvalidInput, match="DRM"):
        texts(
            "f.epub", book(encryption='<encryption><CipherReference URI="book/part%20a.xhtml"/></encryption>')
        )


def test_an_email_gives_its_headers_and_one_body_and_names_its_attachments():
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.com>", "Café fee"
    message.set_content("It is 400 250 €.")
    message.add_alternative("<p>It is <s>400</s> 250 €.</p>", subtype="html", charset="cp1252")
    message.add_attachment("a,b", filename="fees.csv")
    report, chunk = texts("f.eml", bytes(message))
    assert chunk == "Café fee\nFrom: Zoë <zoe@example.com>\n\nIt is 250 €."
    assert "'fees.csv' was not read" in report


def test_text_that_is_no_email_is_refused():
    with pytest.raises(InvalidInput, match="not an email"):
        texts("f.eml", b"Hello there")
