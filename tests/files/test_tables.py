import io
import re
import zipfile

import openpyxl
import pytest

from reticent import InvalidInput
from reticent.files.source import Source
from reticent.files.tables import tables


def read(content):
    source = Source("a", io.BytesIO(content.encode() if isinstance(content, str) else content))
    return [(table.title, table.columns, list(table.rows)) for table in tables(source)]


def cells(content):
    return [row for _, row in read(content)[0][2]]


def workbook(*sheets, edit=lambda xml: xml):
    book, saved, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if "worksheets/" in name else old.read(name))
    return edited.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        'who,what\nAna,"a, b, c"\nBen,d\n',
        "who;what\nAna;a, b, c\nBen;d",
        "who\twhat\nAna\ta, b, c\nBen\td\n",
        "sep=|\nwho|what\nAna|a, b, c\nBen|d\n",
        "Roof, north\n\nwho;what\nAna;a, b, c\n;\nBen;d\n\n",
        ";Roof;;\n;;;\n;who;;what\n;Ana;;a, b, c\n;Ben;;d\n",
        'who, what\nAna, "a, b, c"\nBen, d\n',
    ],
)
def test_saved_forms_give_the_same_table(content):
    assert read(content)[0][1] == ["who", "what"]
    assert cells(content) == [{"who": "Ana", "what": "a, b, c"}, {"who": "Ben", "what": "d"}]


def test_workbook_and_its_csv_agree_down_to_row_numbers():
    rows = [["Roof"], [], ["who", "what"], ["Ana", "x"], [], ["Ben", "y"]]
    expected = [
        ("Roof", ["who", "what"], [(4, {"who": "Ana", "what": "x"}), (6, {"who": "Ben", "what": "y"})])
    ]
    assert read(workbook(rows)) == read("\n".join(map(",".join, rows))) == expected


def test_dated_caption_is_no_header():
    assert read("Exported,2026-05-03\na,b,c\n1,2,3\n4,5,6\n")[0][:2] == (
        "Exported 2026-05-03",
        ["a", "b", "c"],
    )


def test_repeated_missing_and_extra_columns_lose_nothing():
    assert cells("a,a,,b\n1,2,3,4,5\n") == [
        {"a": "1", "a (2)": "2", "Column 3": "3", "b": "4", "Column 5": "5"}
    ]


def test_huge_cell_of_many_lines_is_whole():
    text = 'He said "go",\n' * 30_000 + "end"
    assert cells('a,b\n1,"' + text.replace('"', '""') + '"\n') == [{"a": "1", "b": text}]


@pytest.mark.parametrize("row", ['1,"cut', '1,"cut\noff\n', '1,"stray\n2,"next"\n'])
def test_unclosed_quote_names_its_row(row):
    with pytest.raises(InvalidInput, match=r"Row 2 .* not closed"):
        read("a,b\n" + row)


def test_every_sheet_is_read_past_its_declared_size():
    rows = [["a", "b"], [1, 2.5]]
    content = workbook(rows, rows, edit=lambda xml: re.sub(rb'ref="A1:B2"', b'ref="A1:A1"', xml))
    assert [table[2] for table in read(content)] == [[(2, {"a": 1, "b": 2.5})]] * 2


def test_formula_gives_its_result_or_else_itself():
    rows = [["a", "b"], [1, "=A2*7"], [2, "=A3*7"]]
    content = workbook(rows, edit=lambda xml: re.sub(rb"(A2\*7</f>)<v ?(/>|></v>)", rb"\1<v>7</v>", xml))
    assert cells(content) == [{"a": 1, "b": 7}, {"a": 2, "b": "=A3*7"}]


def test_unreadable_workbooks_say_why():
    rows = [["a", "b"], [1, 2]]
    for content in (workbook(rows)[:-200], workbook(rows, edit=lambda xml: xml[:-150])):
        with pytest.raises(InvalidInput, match="damaged"):
            read(content)
    with pytest.raises(InvalidInput, match="encrypted"):
        read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(512))


@pytest.mark.parametrize(
    "header",
    [
        "Site,Sales,,Costs,\n,Q1,Q2,Q1,Q2",
        ",Sales,,Costs,\nSite,Q1,Q2,Q1,Q2",
        "Site,Sales,Sales,Costs,Costs\nSite,Q1,Q2,Q1,Q2",
        "Report\n\nSite,Sales,,Costs,\n,Q1,Q2,Q1,Q2",
    ],
)
def test_header_of_two_rows_names_each_column_by_both(header):
    names = ["Site", "Sales / Q1", "Sales / Q2", "Costs / Q1", "Costs / Q2"]
    assert cells(f"{header}\nFarm,1,2,3,4\nVilla,5,6,7,8\n") == [
        dict(zip(names, row, strict=True)) for row in (["Farm", *"1234"], ["Villa", *"5678"])
    ]


def test_column_may_have_a_word_in_each_row_of_the_header():
    content = "Sales,,Costs,,Weight\nQ1,Q2,Q1,Q2,kg\n1,2,3,4,5\n"
    assert read(content)[0][1][-2:] == ["Costs / Q2", "Weight / kg"]


@pytest.mark.parametrize(
    "content",
    ["id,name,\n,Ana,Li\n2,Bo,Wu", "name,,note\nAna,Li,x\nBo,Wu,y", "low,,high,\n1,2,3,4\n5,6,7,8"],
)
def test_row_under_unnamed_columns_is_no_second_header(content):
    assert len(cells(content)) == 2
