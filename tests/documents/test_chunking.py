import pytest

from reticent.documents.readers.blocks import Heading, Omission, Passage, Row, Title
from reticent.documents.readers.chunking import chunked


def cut(*blocks):
    return list(chunked(blocks, "stem", 600))


def texts(*blocks):
    return [chunk.text for chunk in cut(*blocks)]


def words(chunk):
    return chunk.text.split("\n", 1)[1]


def test_title_is_the_documents_own_then_a_leading_top_heading_then_the_stem():
    assert texts(Title("Own"), Heading(1, "Top"), Passage("x")) == ["Own > Top\nx"]
    assert texts(Heading(1, "Top"), Passage("x")) == ["Top\nx"]
    assert texts(Heading(2, "Low"), Passage("x")) == ["stem > Low\nx"]
    assert texts(Passage("x"), Heading(1, "Top"), Passage("y")) == ["stem\nx", "stem > Top\ny"]


def test_small_passages_are_packed_but_never_across_a_page_or_a_heading():
    found = cut(Passage("a", 1), Passage("b", 1), Passage("c", 2), Heading(1, "H"), Passage("d", 2))
    assert [(words(c), c.metadata["page"]) for c in found] == [("a\n\nb", 1), ("c", 2), ("d", 2)]


@pytest.mark.parametrize("unit", ["plain words. ", "記憶の断片。", "слово ", "👩‍👩‍👧", "x", "\u0301"])
def test_any_script_fits_and_loses_nothing(unit):
    found = cut(Title(unit * 300), Heading(2, "Inner"), Passage(unit * 900))
    assert all(len(chunk.text.encode()) <= 600 for chunk in found)
    assert "".join("".join(words(chunk).split()) for chunk in found) == "".join((unit * 900).split())


def test_very_long_passage_is_split_between_words():
    written = [f"wörd{n}" for n in range(20_000)]
    assert " ".join(map(words, cut(Passage(" ".join(written))))).split() == written


def test_colour_codes_and_hard_spaces_are_not_words():
    assert texts(Passage("\x1b[32mall\xa0well\x1b[0m")) == ["stem\nall well"]


def test_long_path_keeps_its_innermost_headings_and_metadata_keeps_all():
    names = [f"Heading number {level} of a rather deep manual" for level in range(1, 7)]
    [chunk] = cut(Title("Manual"), *(Heading(n, name) for n, name in enumerate(names, 1)), Passage("x"))
    assert chunk.text == " > ".join(["Manual", "…", *names[-3:]]) + "\nx"
    assert chunk.metadata == {"title": "Manual", "headings": names}


def test_heading_with_nothing_under_it_is_kept():
    found = texts(Heading(1, "T"), Heading(2, "Bare"), Heading(2, "Full"), Passage("x"), Heading(2, "Last"))
    assert found == ["T > Bare\nBare", "T > Full\nx", "T > Last\nLast"]


def test_heading_too_long_for_the_first_line_is_among_the_words():
    heading = " ".join(f"w{n}" for n in range(300))
    assert " ".join(map(words, cut(Heading(1, heading), Passage("x")))).split() == [*heading.split(), "x"]


def test_edit_leaves_other_sections_alone():
    def version(middle):
        long = Passage("Some words here. " * 90)
        found = cut(Heading(1, "A"), long, Heading(2, "B"), Passage(middle), Heading(2, "C"), long)
        return [chunk for chunk in found if "B" not in chunk.metadata["headings"]]

    assert version("short") == version("much longer " * 200) != []


def test_long_row_keeps_its_column_names_in_each_part():
    first, *rest = cut(Row([("id", "7"), ("notes", "word " * 400)], sheet="Q1", number=2))
    assert words(first).startswith("id: 7")
    assert all(words(chunk).startswith("notes: word") for chunk in rest)
    assert sum(chunk.text.count("word") for chunk in (first, *rest)) == 400
    assert {(c.metadata["sheet"], c.metadata["row"]) for c in rest} == {("Q1", 2)}
    assert all(len(chunk.text.encode()) <= 600 for chunk in rest)


def test_omissions_pass_through_and_unstorable_characters_are_marked():
    omission, chunk = cut(Omission("Page 2 is a scan."), Passage("a\0b\ud800"))
    assert (omission.text, words(chunk)) == ("Page 2 is a scan.", "a\ufffdb\ufffd")
