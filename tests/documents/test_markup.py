import io
from datetime import datetime

import openpyxl
import pytest

from reticent.documents.readers import chunks
from reticent.documents.readers.blocks import Omission
from reticent.errors import InvalidInput
from reticent.files.source import Source


def read(name, content, encoding=None):
    return list(
        chunks(
            Source(name, io.BytesIO(content.encode() if isinstance(content, str) else content), encoding), 600
        )
    )


def texts(name, content):
    return [item.text for item in read(name, content)]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("---\ntitle: Setup: one\nby: Ada\n---\nUse\n===\nRun *it*.", "Setup: one > Use\nby: Ada\n\nRun it."),
        ("```sh\n# no heading\n  a < b\n```", "f\n# no heading\n  a < b"),
        ("|Plan|Cost|\n|-|-|\n|Pro|9|\n|Max|a|b|", "f\nPlan: Pro; Cost: 9\nPlan: Max; Cost: a |b"),
        ("<div>Hi<script>x()</script><!-- no --></div>\n\n3. a\n4. b", "f\nHi\n\n3. a\n\n4. b"),
        ("A <script> tag and List<String>.\n\nMore", "f\nA <script> tag and List<String>.\n\nMore"),
        ("<div>\n<![odd[ x", "f\n<![odd[ x"),
        ("> " * 40 + "deep\n\n[^1]: Ibid.", "f\ndeep\n\n[^1]: Ibid."),
    ],
)
def test_markdown_keeps_its_words_and_structure(written, expected):
    assert texts("f.MD", written) == [expected]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.md", "# Café\n\nUn été à Orléans.\n"),
        ("f.txt", "Café\n\nUn été à Orléans.\n"),
        ("f.rst", "Café\n====\n\nUn été à Orléans.\n"),
        (
            "f.html",
            '<meta charset="utf-8"><h1>Café</h1>\n<p>Un été à Orléans, où nous avons déjà passé un mois.',
        ),
        ("f.json", '{"Café":\n"Un été à Orléans, où nous avons déjà passé un mois."}'),
    ],
)
def test_encoding_and_line_endings_change_nothing(name, text, encoding):
    assert read(name, text.replace("\n", "\r\n").encode(encoding)) == read(name, text)


def test_html_leaves_out_navigation_and_hidden_elements():
    page = """<html><head><title>Help</title><style>p{}</style></head><body><header>Logo</header><nav>Home</nav>
    <article><header><h1>Refunds</h1></header><p>With<b>in</b> 30&nbsp;days.<p hidden>no<p style="display: none">no
    </article><script>no()</script><footer>Legal</footer></body></html><p>Late"""
    assert texts("f.html", page) == ["Help > Refunds\nWithin 30 days.\n\nLate"]


@pytest.mark.parametrize("name", ["f.html", "f.md"])
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("10<sup>3</sup> l, 1,200<sup><a>4</a></sup>5", "10^3 l, 1,200^4 5"),
        ("H<sub>2</sub>O, 101<sub>2</sub>, 1<sup>st</sup>, 7<sup>[2]</sup>", "H2O, 101_2, 1st, 7[2]"),
        ("2<sup>1</sup>/<sub>4</sub> and 2<sup>n+1</sup>", "2 1/4 and 2^(n+1)"),
        ("Dogs are <s>not</s> in. Pay <del>400</del><ins>250</ins>.", "Dogs are in. Pay 250."),
        ('Pay <span style="text-decoration: line-through">9</span>5', "Pay 5"),
        (
            "<style>.a{text-decoration:line-through}.b{vertical-align:super}</style>2<i class=a>0</i><i class=b>3</i>",
            "2^3",
        ),
        (
            "Take <math><mn>2</mn><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>",
            "Take 2 1/(x^2)",
        ),
        ('<p>Name <input value="Mira"> <input type=checkbox checked> Pets</p>', "Name Mira [x] Pets"),
        ('<ol type="a" start="2"><li>x</li><li value="5">y</li></ol>', "b. x\n\ne. y"),
    ],
)
def test_raised_struck_and_typed_text_keeps_its_meaning(name, written, expected):
    assert texts(name, written) == [f"f\n{expected}"]


def test_markdown_leaves_out_struck_words():
    assert texts("f.md", "Dogs are ~~not~~ allowed.") == ["f\nDogs are allowed."]


def test_a_nested_table_stays_in_its_cell():
    inner = "<table><tr><th>EU<th>US<tr><td>8<td>9</table>"
    page = f"<table><tr><th>Item<th>Cost<tr><td>Pump<td>{inner}<tr><td>Seal<td>2</table>"
    assert texts("f.html", page) == ["f\nItem: Pump; Cost: EU: 8, US: 9\nItem: Seal; Cost: 2"]


@pytest.mark.parametrize("padding", [0, 200_000])
def test_html_declares_its_encoding_however_late_its_first_accent(padding):
    page = f'<meta charset="iso-8859-2"><!--{" " * padding}--><p>Łódź'
    assert texts("f.html", page.encode("iso-8859-2")) == ["f\nŁódź"]


def test_html_saved_again_as_utf8_is_read_despite_its_old_declaration():
    assert texts("f.html", '<meta charset="iso-8859-1"><p>Un été à Orléans') == ["f\nUn été à Orléans"]


def test_html_honours_its_declared_encoding():
    assert texts("f.htm", '<meta charset="koi8-r"><p>Привет'.encode("koi8-r")) == ["f\nПривет"]


def test_html_nested_deeply_is_read_to_the_end():
    assert texts("f.html", "<div>" * 5000 + "deep" + "</div>" * 5000 + "<p>after") == ["f\ndeep\n\nafter"]


def test_html_that_stops_short_is_reported():
    assert any(isinstance(item, Omission) for item in read("f.html", "<html><body><p>Half a sen"))


def test_merged_cells_stay_under_their_columns():
    table = """<table><tr><th rowspan=2>Team<th colspan=2>Sales<tr><th>Q1<th>Q2
    <tr><td rowspan=2>North<td>1<td>2<tr><td><td>4</table>"""
    assert texts("f.html", table) == [
        "f\nTeam: North; Sales / Q1: 1; Sales / Q2: 2\nTeam: North; Sales / Q2: 4"
    ]


def test_second_header_row_renames_the_columns():
    table = "<table><tr><th>A<th>B<tr><td>1<td>2<tr><th>C<th>D<tr><td>3<td>4</table>"
    assert texts("f.html", table) == ["f\nA: 1; B: 2\nC: 3; D: 4"]


def test_unclosed_script_in_markdown_is_reported():
    omission, chunk = read("f.md", "Before\n\n<script>\n\nAfter")
    assert "<script> is never closed" in omission.text
    assert chunk.text == "f\nBefore"


def test_table_that_lays_out_a_page_keeps_its_headings():
    assert texts("f.html", "<table><tr><td><h1>News</h1><p>One<td>Two</table>") == ["News\nOne\n\nTwo"]


def test_rst_keeps_the_text_of_sphinx_directives_and_roles():
    text = """Guide
=====

Use
---

Call :func:`~app.run`, see :ref:`the rules <rules>`.

.. a comment

.. versionadded:: 2.0
   Now *faster*.

.. code-block:: python
   :caption: Demo

   run(*args)

==== ====
Plan Cost
==== ====
Pro  9
==== ====
"""
    assert texts("f.rst", text) == [
        "Guide > Use\nCall app.run, see the rules.\n\nversionadded: 2.0\n\nNow faster.\n\n"
        ":caption: Demo\n\nrun(*args)\nPlan: Pro; Cost: 9"
    ]


def test_rst_reads_no_other_file(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("elsewhere")
    (tmp_path / "docutils.conf").write_text("[general]\nfile_insertion_enabled: yes\n")
    text = f"Hi\n\n.. include:: {other}\n\n.. raw:: html\n   :file: {other}\n\n.. csv-table::\n   :file: {other}\n"
    *omissions, chunk = read("f.rst", text)
    assert (len(omissions), chunk.text) == (3, "f\nHi")


def test_json_gives_key_paths_and_a_row_for_each_object_of_an_array():
    found = read(
        "f.json", '{"a": {"b": 1.50, "c": ["x", "y"]}, "staff": [{"n": "Ada", "on": true}, {"n": "Bo"}]}'
    )
    assert [(chunk.text, chunk.metadata.get("row")) for chunk in found] == [
        ("f\na.b: 1.50\n\na.c: x, y", None),
        ("f\nstaff.n: Ada; staff.on: true", 1),
        ("f\nstaff.n: Bo", 2),
    ]


def test_json_lines_are_cited_by_line():
    found = read("f.jsonl", '{"n": "Ada"}\n\n{"n": [{"k": 2}]}\n')
    assert [(c.text, c.metadata["row"]) for c in found] == [("f\nn: Ada", 1), ("f\nn[1].k: 2", 3)]


def test_each_csv_row_is_a_chunk():
    found = read("f.csv", "name;city\nAda;Rome\nBo;Oslo\n")
    assert [(c.text, c.metadata["row"]) for c in found] == [
        ("f\nname: Ada; city: Rome", 2),
        ("f\nname: Bo; city: Oslo", 3),
    ]


@pytest.mark.parametrize("name", ["f.xlsx", "f", "f.csv", "f.xls"])
def test_workbook_is_known_by_its_content(name):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Q1"
    book.active.append(["due", "sum"])
    book.active.append([datetime(2024, 3, 1), 0.1 + 0.2])
    book.save(file)
    [chunk] = read(name, file.getvalue())
    assert chunk.text == "f > Q1\ndue: 2024-03-01 0:00:00; sum: 0.3"
    assert chunk.metadata == {"title": "f", "headings": ["Q1"], "sheet": "Q1", "row": 2}


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".md", "", "empty"),
        (".txt", " \n\n", "no text"),
        (".html", "<script>x()</script>", "no text"),
        (".txt", bytes(range(256)), "not text"),
        (".doc", "x", "save it as .docx"),
        (".gsheet", "{}", "download it as .xlsx"),
        (".png", "x", "not supported"),
        (".json", '{"a": [1, ', "cut off"),
        (".json", "[" * 5000, "nests"),
        (".md", ">" * 5000 + " x", "nests"),
        (".jsonl", '{"a": 1}\n{"a', "Line 2"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_unreadable_file_is_refused_with_the_cause(suffix, content, cause):
    with pytest.raises(InvalidInput, match=cause) as caught:
        read(f"quarterly{suffix}", content)
    assert "quarterly" not in str(caught.value)
