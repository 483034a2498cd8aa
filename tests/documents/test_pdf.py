import io
import tracemalloc

import pytest
from pypdf import PdfWriter
from pypdf.generic import NameObject, read_object

from reticent.documents.readers import pdf
from reticent.documents.readers.blocks import Heading, Omission, Passage, Title
from reticent.errors import InvalidInput
from reticent.files.source import Source
from tests.support import office_files
from tests.support.office_files import drawn, read

PROSE = "The pump must be primed before it is started, or else the seals run dry and wear out early. " * 3
BODIES = [f"{name} comes next. {PROSE}".strip() for name in ("Oil", "Water", "Air", "Steam", "Gas", "Ice")]


def passages(bodies):
    return [Passage(text, page) for page, body in enumerate(bodies, 1) for text in body.split("\n\n")]


def test_title_headings_and_paragraphs_come_in_order():
    pages = [f"# Pumps\n\n{BODIES[0]}\n\n{BODIES[1]}", f"## Seals\n\n{BODIES[2]}"]
    assert read(pdf, drawn(pages, title="Manual")) == [
        *(Title("Manual"), Heading(1, "Pumps"), Passage(BODIES[0], 1), Passage(BODIES[1], 1)),
        *(Heading(2, "Seals"), Passage(BODIES[2], 2)),
    ]


@pytest.mark.parametrize("title", ["Untitled", "Microsoft Word - draft3", "report.docx"])
def test_a_title_that_a_program_made_up_is_left_out(title):
    assert read(pdf, drawn(["Hello."], title=title)) == [Passage("Hello.", 1)]


def test_the_outline_gives_the_headings():
    def page(document):
        document.start_section("Pumps")
        document.multi_cell(0, 5, f"1 Pumps\n{BODIES[0]}\n", align="L", new_x="LEFT")
        document.start_section("Not printed", level=1)
        document.multi_cell(0, 5, BODIES[1], align="L")

    expected = [
        Heading(1, "1 Pumps"),
        Passage(BODIES[0], 1),
        Heading(2, "Not printed"),
        Passage(BODIES[1], 1),
    ]
    assert read(pdf, drawn([page])) == expected


def test_broken_words_are_joined_and_compounds_keep_their_hyphen():
    pages = [
        "A long-term plan needs main-\ntenance, and the long-\nterm view of the Anglo-\nSaxon oper-",
        "ator too.",
    ]
    text = "A long-term plan needs maintenance, and the long-term view of the Anglo-Saxon operator"
    assert read(pdf, drawn(pages)) == [Passage(text, 1), Passage("too.", 2)]


def test_ligatures_become_letters():
    document = drawn(["Hello."])
    document.set_compression(False)
    encoding = b"/Encoding <</Differences [1 /fi]>>"
    data = (
        bytes(document.output())
        .replace(b"/Encoding /WinAnsiEncoding", encoding)
        .replace(b"Hello.", b"\1nally")
    )
    assert read(pdf, data) == [Passage("finally", 1)]


@pytest.mark.parametrize("count", [2, 3, 6])
@pytest.mark.parametrize("size", [9, 11])
@pytest.mark.parametrize(
    "footer", ["{}", "- {} -", "Page {} of 9", "Acme Ltd | Page {} of 9", "Pump manual {}"]
)
def test_running_headers_and_page_numbers_are_left_out(count, size, footer):
    document = drawn(BODIES[:count], lambda _: "Acme handbook 2024", footer.format, margin_size=size)
    assert read(pdf, document) == passages(BODIES[:count])


def test_alternating_headers_are_left_out():
    document = drawn(BODIES, lambda number: f"Pumps {number}" if number % 2 else f"{number} Acme")
    assert read(pdf, document) == passages(BODIES)


@pytest.mark.parametrize(
    "body",
    [
        "Invoice 100{n}\n\n" + BODIES[0],
        "Step {n}\n\n" + BODIES[0],
        "Dear customer,\n\n" + BODIES[0] + "\n\nYours, Ann",
        "Valve {n} opens at {n} bar.",
        "This is page {n}",
        "The same words",
        "202{n}\n\n" + BODIES[0],
    ],
)
def test_body_text_that_looks_alike_on_every_page_is_kept(body):
    bodies = [body.format(n=n) for n in range(1, 6)]
    assert read(pdf, drawn(bodies, footer=str)) == passages(bodies)
    assert read(pdf, drawn(bodies)) == passages(bodies)


def test_a_scanned_page_is_reported_and_a_blank_one_is_not():
    first, omission = read(pdf, drawn([BODIES[0], None, ""], footer=str))
    assert first == Passage(BODIES[0], 1)
    assert isinstance(omission, Omission)
    assert "Page 2" in omission.text


def test_a_page_whose_letters_cannot_be_told_is_reported():
    writer = PdfWriter(clone_from=io.BytesIO(drawn(BODIES[:2]).output()))
    font = b"<</Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</Subtype/CIDFontType2/BaseFont/Odd>>]>>"
    writer.pages[0][NameObject("/Resources")] = read_object(io.BytesIO(b"<</Font<</F1%s>>>>" % font), None)
    writer.write(file := io.BytesIO())
    omission, second = read(pdf, file.getvalue())
    assert isinstance(omission, Omission)
    assert second == Passage(BODIES[1], 2)


def locked(password):
    writer = PdfWriter(clone_from=io.BytesIO(drawn(["Hello."]).output()))
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def test_an_owner_password_does_not_stop_reading():
    assert read(pdf, locked("")) == [Passage("Hello.", 1)]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: locked("open"), "encrypted"),
        (lambda: drawn([None, None], footer=str, title="Scan"), "scanned"),
        (lambda: drawn([""]), "empty"),
        (lambda: b"", "empty"),
        (lambda: b"<html>Sign in</html>", "not a PDF"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(make, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(pdf, make())


def test_a_file_cut_off_anywhere_is_refused():
    data = bytes(drawn(BODIES).output())
    for length in range(10, len(data) - 2, 37):
        with pytest.raises(InvalidInput, match="cut off"):
            read(pdf, data[:length])


def test_a_damaged_page_is_named():
    data = bytearray(drawn(BODIES).output())
    data[data.index(b"stream\n") + 60] ^= 1
    with pytest.raises(InvalidInput, match="page 1 is damaged"):
        read(pdf, bytes(data))


@pytest.mark.parametrize("key", [b"/Resources", b"/Filter"])
def test_a_page_that_lost_its_fonts_or_its_filter_is_not_taken_for_blank(key):
    data = bytes(drawn(BODIES).output()).replace(key, key.upper(), 1)
    with pytest.raises(InvalidInput, match="page 1 is damaged"):
        read(pdf, data)


@pytest.mark.slow
def test_flipped_bytes_raise_no_other_error_and_print_nothing(capfd):
    data, refused = bytes(drawn(BODIES[:2]).output()), 0
    for at in range(0, len(data), 7):
        try:
            read(pdf, data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        except InvalidInput:
            refused += 1
    assert refused
    assert capfd.readouterr().err == ""


@pytest.mark.slow
def test_pages_are_not_held_in_memory(tmp_path):
    def peak(count):
        path = office_files.pdf(tmp_path / "long.pdf", ["\n\n".join(BODIES)] * count)
        with path.open("rb") as file:
            tracemalloc.start()
            assert sum(1 for _ in pdf.blocks(Source(path.name, file))) == count * len(BODIES)
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return most

    # The first reading loads the libraries. pypdf keeps its index of the pages, at a few kilobytes each.
    peak(1)
    assert peak(90) - peak(30) < 60 * 8_000
