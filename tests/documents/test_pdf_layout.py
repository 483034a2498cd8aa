import io
import zlib

import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, StreamObject, read_object

from reticent import LimitExceeded
from reticent.documents.readers import chunks, pdf
from reticent.documents.readers.blocks import Omission, Passage
from reticent.files.source import Source
from tests.support.office_files import drawn, picture, read


def parsed(text):
    return read_object(io.BytesIO(text.encode()), None)


def written(*pages, annotations=()):
    """Each page is the operators of its content. The font F is regular, and B is bold."""
    writer = PdfWriter()
    for content in pages:
        page = writer.add_blank_page(595, 842)
        font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica{}>>"
        page[NameObject("/Resources")] = parsed(f"<</Font<</F{font.format('')}/B{font.format('-Bold')}>>>>")
        page[NameObject("/Annots")] = ArrayObject(writer._add_object(parsed(one)) for one in annotations)
        stream = StreamObject()
        stream.set_data(zlib.compress(content.encode()))
        stream[NameObject("/Filter")] = NameObject("/FlateDecode")
        page[NameObject("/Contents")] = writer._add_object(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def text(x, y, words, font="F"):
    return f"BT /{font} 11 Tf {x} {y} Td ({words}) Tj ET "


def rows(top, *lines, font="F"):
    return "".join(
        text(72 + 130 * across, top - 16 * down, cell, font)
        for down, line in enumerate(lines)
        for across, cell in enumerate(line.split("|"))
        if cell
    )


def bodies(document):
    content = document if isinstance(document, bytes) else bytes(document.output())
    found = chunks(Source("f.pdf", io.BytesIO(content)), 600)
    return [(one.metadata["page"], one.text.partition("\n")[2]) for one in found]


def test_a_raised_digit_stays_apart_from_its_number():
    page = "BT /F 12 Tf 72 700 Td (It holds 10) Tj /F 7 Tf 5 Ts (3) Tj /F 12 Tf 0 Ts ( litres.) Tj ET"
    assert read(pdf, written(page)) == [Passage("It holds 10^3 litres.", 1)]


@pytest.mark.parametrize(
    ("marks", "annotations", "expected"),
    [
        ("120 703.3 m 136 703.3 l S", [], "Dogs are allowed."),
        ("120 703 16 0.6 re f", [], "Dogs are allowed."),
        ("", ["<</Subtype/StrikeOut/Rect[119 697 137 710]>>"], "Dogs are allowed."),
        ("120 698.5 m 136 698.5 l S", [], "Dogs are not allowed."),
        ("20 703.3 m 500 703.3 l S", [], "Dogs are not allowed."),
    ],
    ids=["stroke", "fill", "annotation", "underline", "grid line"],
)
def test_only_struck_words_are_left_out(marks, annotations, expected):
    page = text(72, 700, "Dogs are not allowed.") + marks
    assert read(pdf, written(page, annotations=annotations)) == [Passage(expected, 1)]


def test_words_under_a_black_box_are_left_out_but_not_those_on_one():
    line, box = text(72, 700, "Dogs are not allowed."), "0 g 119 697 18 13 re f 1 g "
    passage, report = read(pdf, written(line + box))
    assert passage == Passage("Dogs are █ allowed.", 1)
    assert "blacked-out" in report.text
    assert read(pdf, written(box + line)) == [Passage("Dogs are not allowed.", 1)]


@pytest.mark.parametrize("matrix", ["0 1 -1 0 760 0", "-1 0 0 -1 595 842", "0 -1 1 0 -200 800"])
def test_a_table_that_is_turned_is_read_upright(matrix):
    page = f"{matrix} cm " + rows(700, "Item|Ordered|Delivered", "Nails|40|", "Screws||25")
    assert bodies(written(page)) == [(1, "Item: Nails; Ordered: 40\nItem: Screws; Delivered: 25")]


def test_overprinted_text_is_read_once():
    page = text(72, 700, "Pay 1100 now") + text(72.4, 700, "Pay 1100 now") + text(72.8, 700.3, "Pay 1100 now")
    assert read(pdf, written(page)) == [Passage("Pay 1100 now", 1)]


def test_typed_values_are_stored_with_their_labels():
    page = text(72, 700, "Tenant: __________") + text(90, 660, "Has pets") + text(72, 620, "Town")
    fields = [
        "/FT/Tx/V(Mira Holt)/Rect[112 695 300 715]",
        "/FT/Btn/AS/Yes/Rect[72 657 84 669]",
        "/FT/Ch/V(O)/Opt[[(O)(Oslo)]]/Rect[72 598 300 616]",
        "/FT/Tx/T(f4)/TU(Deposit)/V(900)/Rect[72 500 300 520]",
        "/FT/Tx/F 2/V(unseen)/Rect[72 400 300 420]",
    ]
    document = written(page, annotations=[f"<</Subtype/Widget{field}>>" for field in fields])
    [(_, body)] = bodies(document)
    assert " ".join(body.split()) == "Tenant: Mira Holt [x] Has pets Town: Oslo Deposit: 900"


def test_a_table_without_rules_keeps_its_columns_also_on_the_next_page():
    first = text(72, 730, "Table 1. Stock") + rows(700, "Item|Ordered|Delivered", "Nails|40|", "Screws||25")
    assert bodies(written(first, rows(700, "Bolts||10"))) == [
        (1, "Table 1. Stock\nItem: Nails; Ordered: 40\nItem: Screws; Delivered: 25"),
        (2, "Table 1. Stock\nItem: Bolts; Delivered: 10"),
    ]


@pytest.mark.parametrize("first", ["Site|Q1|Q2|Q3", "Site|Q1|Q2"])
def test_a_new_table_on_the_next_page_does_not_take_the_last_one_s_header(first):
    earlier = rows(700, first, *("|".join([site, *"123"[: first.count("|")]]) for site in ("Farm", "Mill")))
    found = bodies(written(earlier, rows(700, "Crop|Euros", "Barley|190", "Oats|150")))
    assert found[1] == (2, "Crop: Barley; Euros: 190\nCrop: Oats; Euros: 150")


def test_figures_that_may_belong_to_either_of_two_names_get_neither():
    # Names at the left of their columns and figures at the right, with nothing under "Night".
    page = "".join(text(x, 700, name) for x, name in ((100, "Peak"), (220, "Night"), (340, "Total")))
    for y, cells in ((684, ("May", 15, 16)), (668, ("June", 14, 17))):
        page += "".join(text(x, y, cell) for x, cell in zip((40, 180, 420), cells, strict=True))
    assert bodies(written(page)) == [(1, "Peak Night Total\nMay 15 16\nJune 14 17")]


def test_amounts_stay_on_the_lines_of_their_labels_where_columns_are_unclear():
    page = rows(700, "Power|52|0.96|49.92", "Lighting|||8.60", "Rebate|||-7.15")
    page += text(400, 700, "kWh")
    assert bodies(written(page)) == [(1, "Power 52 0.96 kWh 49.92\nLighting 8.60\nRebate -7.15")]


def test_text_far_to_the_left_is_no_part_of_a_header():
    page = (
        text(10, 732, "the tape.") + rows(732, "|Remarks") + rows(700, "|Thread|Torque", "|M20|8", "|M25|11")
    )
    assert bodies(written(page))[-1][1].endswith("\nThread: M20; Torque: 8\nThread: M25; Torque: 11")


def test_the_boxes_of_a_diagram_are_no_table():
    page = "72 660 100 40 re 172 650 100 60 re 72 600 100 60 re S "
    page += text(80, 675, "Order", "B") + text(180, 692, "Invoice", "B") + text(80, 610, "Parcel")
    assert {type(block) for block in read(pdf, written(page))} == {Passage}


def test_the_lines_of_a_formula_are_no_table():
    page = rows(700, "f|= a + b|mod p", "g|= c + d|mod q", "h|= e + k|mod r")
    assert {type(block) for block in read(pdf, written(page))} == {Passage}


def test_words_that_are_cropped_off_the_page_are_left_out_and_reported():
    page = text(72, 900, "Above") + text(72, 700, "Shown") + text(620, 600, "Beside") + text(72, -30, "Below")
    assert read(pdf, written(page)) == [
        Passage("Shown", 1),
        Omission("It has words outside the page's edges that were not read, on page 1."),
    ]


def test_stacked_tables_have_their_own_titles_and_headers():
    page = rows(700, "Harvest", font="B") + rows(684, "Field|Tonnes", "North|12", "South|15")
    page += rows(628, "Prices", font="B") + rows(612, "Crop|Euros", "Barley|190")
    assert bodies(written(page)) == [
        (1, "Harvest\nField: North; Tonnes: 12\nField: South; Tonnes: 15"),
        (1, "Prices\nCrop: Barley; Euros: 190"),
    ]


@pytest.mark.parametrize("borders", ["ALL", "NONE", "HORIZONTAL_LINES", "INTERNAL"])
def test_grouped_names_and_wrapped_cells_stay_with_their_columns(borders):
    note = "Closed for most of the spring"

    def page(document):
        options = {"line_height": 4.5, "padding": 2, "text_align": "CENTER", "num_heading_rows": 2}
        with document.table(borders_layout=borders, **options) as table:
            top = table.row()
            top.cell("Site", rowspan=2)
            top.cell("Sales", colspan=2)
            top.cell("Costs", colspan=2)
            for cells in (["Q1", "Q2", "Q1", "Q2"], [note, "1", "", "3", "4"], ["Mill", "5", "6", "7", "8"]):
                table.row(cells)

    expected = (
        f"Site: {note}; Sales / Q1: 1; Costs / Q1: 3; Costs / Q2: 4\n"
        "Site: Mill; Sales / Q1: 5; Sales / Q2: 6; Costs / Q1: 7; Costs / Q2: 8"
    )
    assert bodies(drawn([page])) == [(1, expected)]


@pytest.mark.parametrize("is_drawn_across", [False, True])
def test_columns_of_prose_are_read_one_after_the_other(is_drawn_across):
    lines = [
        f"and the {side} column goes on in line {number}" for side in ("left", "right") for number in range(7)
    ]
    order = sorted(range(14), key=lambda at: at % 7) if is_drawn_across else range(14)
    page = "".join(text(72 + 250 * (at // 7), 700 - 13 * (at % 7), lines[at]) for at in order)
    assert read(pdf, written(page)) == [Passage(" ".join(lines), 1)]


def test_a_numbered_list_is_no_table():
    found = read(pdf, written(rows(700, "1.|Open it.", "2.|Fill it.", "3.|Shut it.")))
    assert found == [Passage(step, 1) for step in ("1. Open it.", "2. Fill it.", "3. Shut it.")]


def test_a_scan_with_a_stamp_is_reported():
    def page(document):
        document.image(picture(), 0, 0, 210, 297)
        document.text(20, 100, "Received")

    assert read(pdf, drawn([page])) == [
        Passage("Received", 1),
        Omission("It has pictures that were not read, on page 1."),
    ]


def test_a_page_that_expands_hugely_is_refused():
    with pytest.raises(LimitExceeded, match="page 1 expands"):
        read(pdf, written(text(72, 700, "a") * 400_000))


def test_forms_that_multiply_each_other_are_refused():
    writer, name, inner = PdfWriter(clone_from=io.BytesIO(written("/X Do"))), NameObject, DictionaryObject()
    for _ in range(8):
        form = StreamObject()
        form.set_data(b"/X Do " * 20)
        form.update({name("/Subtype"): name("/Form"), name("/Resources"): inner})
        inner = DictionaryObject({name("/XObject"): DictionaryObject({name("/X"): writer._add_object(form)})})
    writer.pages[0][name("/Resources")] = inner
    writer.write(file := io.BytesIO())
    with pytest.raises(LimitExceeded, match="page 1 expands"):
        read(pdf, file.getvalue())
