import csv
import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from reticent import LimitExceeded
from reticent.documents.readers import chunks
from reticent.documents.readers.number_formats import displayed
from reticent.files.source import Source


def sheet(rows, *merged):
    made = openpyxl.Workbook().active
    for row in rows:
        made.append(row)
    for area in merged:
        made.merge_cells(area)
    return made


def saved(made):
    made.parent.save(file := io.BytesIO())
    return file.getvalue()


def read(content, name="f.xlsx"):
    return list(
        chunks(Source(name, io.BytesIO(content if isinstance(content, bytes) else saved(content))), 600)
    )


def texts(content, name="f.xlsx"):
    """Each chunk without the names of its file and sheet."""
    return [re.sub(r"^f( > Sheet)?( > |\n)", "", one.text) for one in read(content, name)]


LAYOUTS = {
    "stacked": (
        "Harvest|field,tonnes|North,12|||Prices|crop,euros|Barley,190",
        ["Harvest\nfield: North; tonnes: 12", "Prices\ncrop: Barley; euros: 190"],
    ),
    "stacked with no gap": (
        "Harvest|field,tonnes|North,12|Prices|crop,euros|Barley,190",
        ["Harvest\nfield: North; tonnes: 12", "Prices\ncrop: Barley; euros: 190"],
    ),
    "second untitled": (
        "Harvest|field,tonnes|North,12||crop,euros,unit|Barley,190,t",
        ["Harvest\nfield: North; tonnes: 12", "Table 2\ncrop: Barley; euros: 190; unit: t"],
    ),
    "all text": (
        "Staff|name,role|Ana,cook||Rooms|room,view|Loft,sea",
        ["Staff\nname: Ana; role: cook", "Rooms\nroom: Loft; view: sea"],
    ),
    "same header": (
        "North|crop,2023,2024|Oats,1,2||South|crop,2023,2024|Oats,3,4",
        ["North\ncrop: Oats; 2023: 1; 2024: 2", "South\ncrop: Oats; 2023: 3; 2024: 4"],
    ),
    "side by side": (
        "Harvest,,,Prices|field,tonnes,,crop,euros|North,12,,Barley,190|South,15",
        [
            "Harvest\nfield: North; tonnes: 12",
            "Harvest\nfield: South; tonnes: 15",
            "Prices\ncrop: Barley; euros: 190",
        ],
    ),
    "spacer column": (
        "site,Q1,,Q2,Q3|Farm,1,,2,3|Mill,4,,5,6",
        ["site: Farm; Q1: 1; Q2: 2; Q3: 3", "site: Mill; Q1: 4; Q2: 5; Q3: 6"],
    ),
    "spacer row": (
        "site,sum|Farm,1||Mill,n/a|Loft,3",
        ["site: Farm; sum: 1", "site: Mill; sum: n/a", "site: Loft; sum: 3"],
    ),
    "fields above": (
        "Client,Acme|Invoice,1042||item,count,price|Bolt,2,5",
        ["Client: Acme", "Invoice: 1042", "item: Bolt; count: 2; price: 5"],
    ),
    "note below": (
        "site,sum|Farm,1|Mill,2||Source: audit",
        ["site: Farm; sum: 1", "site: Mill; sum: 2", "Source: audit"],
    ),
    "wide gap": (
        "id,who|A-1,Ana|||A-2,Bo|A-3,Cy",
        ["id: A-1; who: Ana", "id: A-2; who: Bo", "id: A-3; who: Cy"],
    ),
    "sparse row": (
        "who,days|Ana,5|Bo|Cy,away|Di,7" + "|Ed,1" * 10,
        [
            "who: Ana; days: 5",
            "who: Bo",
            "who: Cy; days: away",
            "who: Di; days: 7",
            *["who: Ed; days: 1"] * 10,
        ],
    ),
    "no header": ("Rent,1200|Food,300", ["Rent: 1200", "Food: 300"]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_table_has_its_own_title_and_header_in_a_workbook_and_its_csv(layout):
    written, expected = LAYOUTS[layout]
    rows = list(csv.reader(written.split("|")))
    assert texts(sheet(rows)) == expected
    assert texts(written.replace("|", "\n").encode(), "f.csv") == expected


def test_merged_cells_head_their_columns_and_label_their_rows():
    rows = [
        ["Budget"],
        ["Site", "Sales", None, None],
        [None, "Home", None, "Abroad"],
        [None, "Q1", "Q2", "Q1"],
    ]
    made = sheet([*rows, ["Farm", 1, 2, 3], [None, 4, 5, 6]], "A1:D1", "A2:A4", "B2:D2", "B3:C3", "A5:A6")
    line = "Budget\nSite: Farm; Sales / Home / Q1: {}; Sales / Home / Q2: {}; Sales / Abroad / Q1: {}"
    assert texts(made) == [line.format(1, 2, 3), line.format(4, 5, 6)]


def test_a_label_over_a_group_of_rows_goes_with_each():
    made = sheet([["crop", "sum"], ["Oats", 1], ["Organic"], ["Oats", 2], ["Rye", 3]], "A3:B3")
    assert texts(made) == ["crop: Oats; sum: 1", "Organic; crop: Oats; sum: 2", "Organic; crop: Rye; sum: 3"]


def test_a_bold_label_with_no_values_labels_no_other_row():
    made = sheet([["crop", "low", "high"], ["Oats"], ["Rye", 3, 4]])
    made["A2"].font = made["A3"].font = Font(bold=True)
    assert texts(made) == ["crop: Oats", "crop: Rye; low: 3; high: 4"]


def test_what_is_hidden_is_left_out_and_reported_and_rows_keep_their_numbers():
    made = sheet([["who", "pay", "desk"], ["Ana", 9, "A"], ["Bo", 8, "B"], ["Cy", 7, "C"]])
    made.row_dimensions[3].hidden = made.column_dimensions["B"].hidden = True
    made["A2"].comment = Comment("Leaving", "Di")
    made.parent.create_sheet("Old").sheet_state = "hidden"
    rows, columns, old, comments, ana, cy = sorted(read(made), key=lambda one: hasattr(one, "metadata"))
    assert [(one.text, one.metadata["row"]) for one in (ana, cy)] == [
        ("f > Sheet\nwho: Ana; desk: A", 2),
        ("f > Sheet\nwho: Cy; desk: C", 4),
    ]
    assert "hidden rows (1)" in rows.text
    assert "hidden columns (1)" in columns.text
    assert "'Old' is hidden" in old.text
    assert "comments" in comments.text


def test_struck_and_raised_text_in_cells_keeps_its_meaning():
    volume = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    made = sheet(
        [
            ["tank", "size", "fee"],
            [CellRichText(TextBlock(InlineFont(strike=True), "old "), "new"), volume, 400],
        ]
    )
    made["C2"].font = Font(strike=True)
    assert texts(made) == ["tank: new; size: 10^3"]


def test_an_empty_sheet_gives_no_chunk():
    made = sheet([["a", "b"], [1, 2]])
    made.parent.create_sheet("Sheet2")
    assert texts(made) == ["a: 1; b: 2"]


def test_a_formula_with_no_result_is_reported():
    report, row = texts(sheet([["a", "b"], [1, "=A2*2"]]))
    assert "no saved result" in report
    assert row == "a: 1; b: =A2*2"


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (0.155, "0%", "16%"),
        (-0.0125, "0.0%", "-1.3%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(5.00)"),
        (0, '_(* #,##0_);_(* \\(#,##0\\);_(* "-"??_);_(@_)', "-"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (2500000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (5551234567, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(555) 123-4567"),
        (2.25, "# ?/?", "2 1/4"),
        (0.5, "# ?/8", "4/8"),
        (12345.678, "0.00E+00", "1.23E+04"),
        (12, 'General" kg"', "12 kg"),
        (1, '"Yes";;"No"', "Yes"),
        (7, ";;;", ""),
        (0.1 + 0.2, "General", "0.3"),
        (date(2024, 3, 1), "mmm\\-yy", "Mar-24"),
        (date(2024, 3, 4), "dddd", "Monday"),
        (date(1900, 1, 2), "ddd", "Mon"),
        (date(2024, 3, 4), "d-mmm", "4-Mar"),
        (date(2024, 3, 4), "DD", "04"),
        (date(2024, 3, 4), '"Season "yyyy', "Season 2024"),
        (date(2024, 3, 4), "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "Monday, March 04, 2024"),
        (date(2024, 3, 4), 'yyyy"年"m"月"d"日";@', "2024年3月4日"),
        (date(2024, 3, 4), "General", "2024-03-04"),
        (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (date(2024, 3, 1), "yy/mm/dd", "2024-03-01"),
        (date(2024, 3, 4), "ddd dd/mm/yy", "Mon 2024-03-04"),
        (date(2024, 3, 4), "m/d", "4 Mar"),
        (date(2004, 3, 4), "mm/yy", "03/2004"),
        (datetime(2024, 3, 1, 9, 30), "dd/mm/yyyy", "2024-03-01"),
        (datetime(2024, 3, 1, 9, 30), "m/d/yy h:mm", "2024-03-01 9:30"),
        (datetime(2024, 3, 4, 9, 29, 59, 999000), "dddd hh:mm", "Monday 09:30"),
        (datetime(9999, 12, 31, 23, 59, 59, 999000), "d mmm yyyy", "31 Dec 9999"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (time(0, 5), "h AM/PM", "12 AM"),
        (time(0, 5, 7, 260000), "mm:ss.0", "05:07.3"),
        (timedelta(minutes=-90, seconds=-5), "[mm]:ss", "-90:05"),
        (timedelta(days=9_000_000), "[h]:mm", "9000000 days, 0:00:00"),
        (timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
    ],
)
def test_a_value_reads_as_it_is_displayed(value, number_format, expected):
    assert displayed(value, number_format) == expected


@pytest.mark.parametrize(
    ("number_format", "names"),
    [("mmm-yy", ("Mar-24", "Apr-24")), ("d-mmm", ("4-Mar", "5-Apr")), ("dddd", ("Monday", "Friday"))],
)
def test_dates_name_their_columns_as_they_are_displayed(number_format, names):
    made = sheet([["who", date(2024, 3, 4), date(2024, 4, 5)], ["Ana", "early", "late"]])
    made["B1"].number_format = made["C1"].number_format = number_format
    assert texts(made) == ["who: Ana; {}: early; {}: late".format(*names)]


def test_an_old_workbook_is_read_like_a_new_one():
    old = (book := xlwt.Workbook()).add_sheet("Sheet")
    old.write_merge(0, 0, 0, 2, "Rates")
    for at, (name, value, form) in enumerate(
        [("item", "Loan", "General"), ("rate", 0.05, "0%"), ("due", date(2024, 3, 1), "d/m/yy")]
    ):
        old.write(1, at, name)
        old.write(2, at, value, xlwt.easyxf(num_format_str=form))
    book.save(file := io.BytesIO())
    assert texts(file.getvalue(), "f.xls") == ["Rates\nitem: Loan; rate: 5%; due: 2024-03-01"]


def rewritten(made, part, edit):
    with (
        zipfile.ZipFile(io.BytesIO(saved(made))) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if part in name else old.read(name))
    return file.getvalue()


def test_a_far_cell_and_a_vast_merge_are_read():
    made = sheet([["who", "what"], ["Ana", "x"]])
    made["A1000000"] = "End"
    merge = b'</sheetData><mergeCells><mergeCell ref="A1000000:XFD1048576"/></mergeCells>'
    found = read(rewritten(made, "sheet1", lambda xml: xml.replace(b"</sheetData>", merge)))
    assert [one.metadata["row"] for one in found] == [2, 1_000_000]


@pytest.mark.slow
def test_one_long_text_in_many_rows_is_refused_by_the_limit():
    def repeat(xml):
        row = re.sub(rb' r="\w+"', b"", re.search(rb"<row.*?</row>", xml)[0])
        return xml.replace(b"</sheetData>", row * 20_000 + b"</sheetData>")

    with pytest.raises(LimitExceeded, match="the limit"):
        read(rewritten(sheet([["word " * 6000]]), "sheet1", repeat))


def test_a_part_that_expands_hugely_is_refused_unopened():
    with pytest.raises(LimitExceeded, match="100 times its packed size"):
        read(rewritten(sheet([["a"]]), "sheet1", lambda xml: xml + b" " * 11_000_000))
