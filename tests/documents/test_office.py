import copy

import docx
import pptx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from reticent.documents.readers import slides, word
from reticent.documents.readers.blocks import Heading, Omission, Passage, Row, Title
from reticent.errors import InvalidInput
from tests.support import office_files
from tests.support.office_files import picture, read

SPACES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text):
    return f'<r><t xml:space="preserve">{text}</t></r>'


def written(xml):
    document = docx.Document()
    document.element.body[:0] = list(parse_xml(f"<body {SPACES}>{xml}</body>"))
    return document


def fill(table, rows):
    for down, cells in enumerate(rows):
        for across, text in enumerate(cells):
            if text:
                table.cell(down, across).text = text


def test_word_gives_its_title_headings_and_lists_without_furniture():
    document = docx.Document()
    document.core_properties.title = "Handbook"
    document.sections[0].header.paragraphs[0].text = "Confidential"
    for style in ("toc 1", "Überschrift 2", "Clause"):
        document.styles.add_style(style, 1)
    document.styles["Clause"].base_style = document.styles["Heading 3"]
    styles = ["toc 1", "Heading 1", "Überschrift 2", "Clause", "List Bullet", "List Number", "List Number"]
    for text, style in zip("abcdefg", styles, strict=True):
        document.add_paragraph(text, style)
    assert read(word, document) == [
        *(Title("Handbook"), Heading(1, "b"), Heading(2, "c"), Heading(3, "d")),
        *(Passage("- e"), Passage("1. f"), Passage("2. g")),
    ]


def test_word_reads_insertions_controls_and_text_boxes_but_not_deletions():
    box = f"<txbxContent><p>{run('Boxed')}</p></txbxContent>"
    document = written(
        f"<p>{run('Pay in ')}<del><r><delText>60</delText></r></del><ins>{run('30')}</ins>"
        f"<moveFrom>{run('moved')}</moveFrom><hyperlink>{run(' days')}</hyperlink></p>"
        f"<sdt><sdtContent><p>{run('Filled')}</p></sdtContent></sdt>"
        f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent><p>{run('Click here')}</p></sdtContent></sdt>"
        f"<p><r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
        "</mc:AlternateContent></r></p>"
    )
    assert read(word, document) == [Passage("Pay in 30 days"), Passage("Filled"), Passage("Boxed")]


def test_word_keeps_the_meaning_of_raised_struck_and_ticked_text():
    def styled(properties, text):
        return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"

    raised = styled('<vertAlign w:val="superscript"/>', "1")
    document = written(
        f"<p>{run('10')}{raised}{raised}{run(' for ')}{styled('<dstrike/>', '400')}{run('250')}"
        + styled('<rStyle w:val="Gone"/>', "0")
        + '<r><sym w:font="Symbol" w:char="F0B0"/></r></p>'
        + f"<p><r><fldChar><ffData><checkBox><checked/></checkBox></ffData></fldChar></r>{run('Pets')}</p>"
    )
    document.styles.add_style("Gone", 2).font.strike = True
    assert read(word, document) == [Passage("10^11 for 250°"), Passage("[x] Pets")]


def test_a_struck_item_keeps_the_numbers_of_those_after_it():
    document = docx.Document()
    for text in "abc":
        document.add_paragraph(text, "List Number").runs[0].font.strike = text == "b"
    assert read(word, document) == [Passage("1. a"), Passage("3. c")]


def test_a_word_equation_keeps_its_structure():
    def part(name, text):
        return f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>"

    formulas = {
        f"<m:r><m:t>2</m:t></m:r><m:f>{part('num', 1)}{part('den', 4)}</m:f>": "2 1/4",
        f"<m:f>{part('num', 'a+b')}{part('den', 2)}</m:f>": "(a+b)/2",
        f"<m:sSup>{part('e', 10)}{part('sup', 3)}</m:sSup>": "10^3",
        f"<m:rad><m:deg/>{part('e', 'x+1')}</m:rad>": "√(x+1)",
        f"<m:d>{part('e', 'a')}</m:d>": "(a)",
    }
    document = written("".join(f"<p><m:oMath>{xml}</m:oMath></p>" for xml in formulas))
    assert [block.text for block in read(word, document)] == list(formulas.values())


def test_word_reports_its_pictures_and_comments():
    document = docx.Document()
    document.add_comment(document.add_paragraph("Pay now.").runs, "Too soon")
    document.add_picture(picture())
    _, pictures, comments = read(word, document)
    assert "pictures" in pictures.text
    assert "comments" in comments.text


def test_slides_keep_raised_and_struck_text_apart_and_report_a_hidden_one():
    deck = pptx.Presentation()
    for _ in range(2):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = "Tank"
    paragraph = deck.slides[0].placeholders[1].text_frame.paragraphs[0]
    for text, properties in [("99", {"strike": "sngStrike"}), ("10", {}), ("3", {"baseline": "30000"})]:
        (added := paragraph.add_run()).text = text
        added.font._element.attrib.update(properties)
    slide.element.set("show", "0")
    *shown, hidden = read(slides, deck)
    assert shown == [Heading(1, "Tank"), Passage("10^3", 1)]
    assert "Slide 2 is hidden" in hidden.text


def test_a_footnote_follows_its_paragraph():
    document = written(f'<p>{run("Net")}<r><footnoteReference w:id="2"/></r></p>')
    xml = f'<footnotes {SPACES}><footnote w:id="2"><p>{run("Before tax")}</p></footnote></footnotes>'
    part = Part(
        PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, xml.encode(), document.part.package
    )
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert read(word, document) == [Passage("Net[1]"), Passage("[1] Before tax")]


def test_a_page_break_recorded_twice_counts_once():
    turn = "<r><lastRenderedPageBreak/></r>"
    document = written(
        f'<p>{run("a")}<r><br w:type="page"/></r></p><p>{turn}{run("b")}</p><p>{turn}{run("c")}</p>'
    )
    assert read(word, document) == [Passage("a", 1), Passage("b", 2), Passage("c", 3)]


def test_typed_breaks_give_no_pages_where_the_text_overflows():
    document = written(f'<p>{run("word " * 2000)}<r><br w:type="page"/></r></p><p>{run("b")}</p>')
    assert [block.page for block in read(word, document)] == [None, None]


def test_merged_and_nested_cells_keep_their_column_names():
    document = docx.Document()
    table = document.add_table(5, 3)
    for first, last in (((0, 0), (0, 2)), ((1, 0), (2, 0)), ((1, 1), (1, 2)), ((3, 0), (4, 0))):
        table.cell(*first).merge(table.cell(*last))
    fill(table, [["Prices"], ["Item", "Cost"], ["", "Net", "Gross"], ["Pump", "5", "5"], ["", "7"]])
    fill(table.cell(4, 2).add_table(2, 2), [["EU", "US"], ["8", "9"]])
    assert read(word, document) == [
        Passage("Prices"),
        Row([("Item", "Pump"), ("Cost / Net", "5"), ("Cost / Gross", "5")]),
        Row([("Item", "Pump"), ("Cost / Net", "7"), ("Cost / Gross", "EU: 8, US: 9")]),
    ]


def test_slides_give_titles_groups_tables_charts_and_notes_without_furniture():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(layout := deck.slide_layouts[5])
    slide.shapes.title.text = "Plan"
    for placeholder in list(layout.placeholders)[1:]:
        placeholder.text = "Furniture"
        slide.shapes.element.append(copy.deepcopy(placeholder.element))
    table = slide.shapes.add_table(3, 2, 0, 500, 900, 900).table
    table.cell(1, 0).merge(table.cell(2, 0))
    fill(table, [["Who", "What"], ["Ann", "Build"], ["", "Ship"]])
    slide.shapes.add_group_shape().shapes.add_textbox(0, 100, 9, 9).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Speak up"
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(picture(), 0, 0)
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Sales", [12])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    assert read(slides, deck) == [
        *(Heading(1, "Plan"), Passage("Grouped", 1)),
        *(Row([("Who", "Ann"), ("What", "Build")], 1), Row([("Who", "Ann"), ("What", "Ship")], 1)),
        Passage("Speaker notes: Speak up", 1),
        Omission("Slide 2 is a picture with no text. Add speaker notes to include it."),
        *(Heading(1, "Slide 3"), Row([("Category", "May"), ("Sales", "12")], 3)),
    ]


@pytest.fixture(params=[word, slides], ids=["word", "slides"])
def sample(request, tmp_path):
    if request.param is word:
        return word, office_files.docx(tmp_path / "a.docx", ["# Plan", "Build it."]).read_bytes()
    return slides, office_files.pptx(tmp_path / "a.pptx", [("Plan", "Build it.")]).read_bytes()


def test_unreadable_files_are_refused_with_the_cause():
    scan = docx.Document()
    scan.add_picture(picture())
    ole = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(512)
    for reader, document, cause in [
        *((word, b"", "empty"), (word, docx.Document(), "empty"), (slides, pptx.Presentation(), "empty")),
        *((word, ole, "encrypted"), (slides, ole, "encrypted"), (word, scan, "scanned")),
        *((word, pptx.Presentation(), "not a .docx"), (slides, scan, "not a .pptx")),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            read(reader, document)


def test_a_file_cut_off_anywhere_is_refused(sample):
    reader, data = sample
    for length in range(1, len(data), 499):
        with pytest.raises(InvalidInput, match="cut off"):
            read(reader, data[:length])


def test_a_flipped_byte_is_refused_or_harmless(sample):
    reader, data = sample
    whole = read(reader, data)
    for at in range(0, len(data), 397):
        try:
            found = read(reader, data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        except InvalidInput:
            continue
        assert found == whole
