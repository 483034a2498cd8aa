"""Decoding, JSON streams, tables and chunks."""

import csv
import io
import json
import re
from contextlib import suppress

import ijson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent import InvalidInput, ReticentError
from reticent.core.fields import make_storable
from reticent.documents.models import Chunk
from reticent.documents.readers import chunks
from reticent.files import json_stream
from reticent.files.tables import tables
from tests.fuzzing.strategies import JSON, WORDS, soup, source

SIZES = st.integers(100, 600)
# Each writes a heading, a paragraph and an item of a list.
LAYOUTS = {
    ".md": "## {}\n\n*{}*\n\n- {}\n\n",
    ".txt": "{}\n\n{}\n\n- {}\n\n",
    ".html": "<h2>{}</h2><p><b>{}</b></p><ul><li>{}</li></ul>",
    ".rst": "{}\n" + "=" * 250 + "\n\n*{}*\n\n- {}\n\n",
    ".jsonl": '{{"a": "{}", "b": {{"c": ["{}", "{}"]}}}}\n',
    ".json": '[{{"a": "{}", "b": {{"c": ["{}", "{}"]}}}}]\n',
}
PIECES = {
    ".md": "#,# ,```,---,===,|,|-|,> ,- ,1. ,[,](,),![,<div>,</div>,<!--,*,\\,&#0;,&#xD800;,title: ,[^1]",
    ".txt": "\f,\t,\x1b[0m,\0,. ,\r,\u2028,\xa0",
    ".html": "<table>,</table>,<tr>,<td>,<th rowspan=99999999>,<td colspan=²>,<td colspan=0>,<h1>,</h1>,<pre>,<li>,"
    "<ol start=x>,<title>,<script>,<!--,<![,&#0;,&#xD800;,<meta charset=hex>,<meta charset=utf-16>,<img alt=a>,<br>",
    ".rst": "====,----,.. ,::,note,table,list-table,code,|a|,replace,`,_,* ,+--+,:a: ,[1]_,>>> ,unicode:: 0xD800",
    ".json": '[,],{,},"a":,"\\ud800","\\u0000",1e99999999999999999999,null,"',
    ".jsonl": '[,],{,},"a":,"\\ud800","\\u0000",1e999,NaN,null,"',
    ".csv": '",;,\t,|,sep=,1,\r,\0',
}


def decoded(content):
    with source(content).text() as text:
        return text.read()


def cut(content, suffix, size):
    found = [one.text for one in chunks(source(content, f"file{suffix}"), size) if isinstance(one, Chunk)]
    assert all(0 < len(text.encode()) <= size and "\0" not in text for text in found)
    return found


@given(st.text(st.characters(codec="utf-8", min_codepoint=1)))
def test_any_utf8_is_decoded_exactly(text):
    assert decoded(f"\ufeffa{text}".encode()) == re.sub("\r\n?", "\n", f"a{text}")


@given(WORDS, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_text_with_a_mark_is_decoded_exactly(text, encoding):
    assert decoded(f"\ufeffa{text}".encode(encoding)) == re.sub("\r\n?", "\n", f"a{text}")


@given(WORDS)
def test_utf8_is_never_taken_for_a_code_page(text):
    assert decoded(text.encode()) == text


@given(st.binary())
def test_any_bytes_are_unicode_or_are_refused(content):
    with suppress(InvalidInput):
        assert b"\r" not in decoded(content).encode()


@given(st.lists(JSON), st.sampled_from(["utf-8", "utf-16"]), st.sampled_from([None, 2]))
def test_json_stream_agrees_with_reading_it_whole(values, encoding, indent):
    text = json.dumps(values, indent=indent)
    assert list(json_stream.items(source(text.encode(encoding)))) == json.loads(text)
    assert [event[:2] for event in json_stream.events(source(text))] == [
        event[:2] for event in ijson.parse(text.encode())
    ]


@given(soup("\ud83d", "\ude00", "😀", "\\", '"', "ud800", "a", "9" * 5_000, most=8), st.integers(0, 30))
def test_lone_surrogate_in_json_is_replaced_also_where_a_block_ends(text, before_end):
    written = " " * (65_536 - before_end) + json.dumps([text])
    assert list(map(make_storable, json_stream.items(source(written)))) == [make_storable(text)]


@given(st.lists(JSON), st.data())
def test_json_that_is_cut_off_is_refused(values, data):
    text = json.dumps(values)
    with pytest.raises(InvalidInput):
        list(json_stream.items(source(text[: data.draw(st.integers(1, len(text) - 1))])))


_CELLS = st.tuples(WORDS, st.sampled_from(["", '"', ", ", "; ", "\n", "|"]), WORDS).map("".join)


@pytest.mark.slow
@given(st.lists(st.tuples(_CELLS, _CELLS, _CELLS), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_table_gives_its_cells_back(rows, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([("one", "two", "three"), *rows])
    found = [tuple(row.values()) for table in tables(source(file.getvalue())) for _, row in table.rows]
    assert found == rows


# Chinese has no spaces, and may be cut between any two characters.
_SPACED = WORDS.map(lambda words: words.replace("火", "ж"))


@pytest.mark.parametrize("suffix", LAYOUTS)
@given(st.lists(st.tuples(_SPACED, _SPACED, _SPACED), min_size=1, max_size=4), SIZES)
def test_chunks_fit_and_lose_no_word(suffix, sections, size):
    # Each word is numbered, so that none can stand in for another.
    numbers = iter(range(1000))
    sections = [
        [re.sub(r"\w+", lambda word: f"{word[0]}{next(numbers)}", part) for part in one] for one in sections
    ]
    content = "".join(LAYOUTS[suffix].format(*section) for section in sections)
    words = {word for section in sections for part in section for word in part.split()}
    assert words <= set(re.findall(r"\w+", " ".join(cut(content, suffix, size))))


@pytest.mark.parametrize("suffix", PIECES)
@given(st.data(), SIZES)
def test_any_markup_gives_chunks_that_fit_or_is_refused(suffix, data, size):
    content = data.draw(soup(*PIECES[suffix].split(","), ",", "\n", "\n\n", " ", "    ", "word", "火" * 70))
    with suppress(ReticentError):
        assert cut(content, suffix, size)
