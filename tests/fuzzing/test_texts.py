"""Cursors, filters, templates, escaping and redaction."""

import html
import json
import operator
import re
from contextlib import suppress
from datetime import UTC

from hypothesis import example, given
from hypothesis import strategies as st

from reticent import InvalidInput, ReticentError
from reticent.answers import rendering
from reticent.core import escaping
from reticent.core.fields import make_storable
from reticent.core.paging import Cursors
from reticent.redaction import Redactor
from tests.fuzzing.strategies import JSON, WORDS, altered, soup

CURSORS = Cursors("T", "q")
HOSTILE = soup(*'</\uff1c>[:\uff1a\n\r\u2028 #\\"3é', "</", "user_text", "[INST]", "system", "User")
PRIVATE = ["mia.berg@example.org", "4111 1111 1111 1111", "DE89 3704 0044 0532 0130 00", "+44 20 7946 0958"]
ORDERINGS = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
    "$eq": operator.eq,
}


@given(st.datetimes(timezones=st.just(UTC)), st.integers(-(2**63), 2**63 - 1))
def test_cursor_gives_its_position_back(at, number):
    assert CURSORS.decode(CURSORS.encode(at, number)) == [at, number]


@given(st.text() | st.text("0F78", min_size=32, max_size=32))
def test_any_text_is_a_cursor_of_one_position_or_is_refused(text):
    with suppress(InvalidInput):
        assert CURSORS.encode(*CURSORS.decode(text)) == text


def test_where_keeps_what_python_would(ana):
    floors = [-2, 0, 1, 1.5, 2, 10, 10**20]
    ana.remember_many(
        {"text": str(floor), "metadata": {"floor": floor}} for floor in [*floors, "3", None, {"a": 2}]
    )

    @given(
        st.dictionaries(st.sampled_from(list(ORDERINGS)), st.sampled_from(floors) | st.integers(), min_size=1)
    )
    def check(conditions):
        kept = [one for one in floors if all(ORDERINGS[name](one, to) for name, to in conditions.items())]
        assert [note.metadata["floor"] for note in ana.memories(where={"floor": conditions})] == kept

    check()


def test_any_where_is_applied_or_is_refused(ana):
    note = ana.remember("A desk", metadata={"floor": 2, "wing": "east"})

    @given(altered({"floor": {"$gte": 2, "$in": [2], "$ne": 3}, "wing": "east"}))
    def check(where):
        with suppress(InvalidInput):
            assert [one.id for one in ana.memories(where=where)] in ([], [note.id])

    check()


_EXPRESSIONS = soup(
    *"1()|.*",
    *("today", "user_goal", "range", "self", "'a'", "'\\N{x}'", "none"),
    *("default", "upper", "trim", "==", " if ", " else ", " or ", " not ", "x="),
    most=6,
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["{{ %s }}", "{%% if %s %%}a{%% endif %%}", "{%% %s %%}"]), _EXPRESSIONS)
    )
)
@example([("{{ %s }}", "9" * 5_000)])
@example([("{{ %s }}", "0x" + "f" * 5_000)])
@example([("{{ %s }}", "today and (1 if none) | trim(x=1)")])
@example([("{{ %s }}", "today and today | default(*1)")])
def test_template_that_is_taken_can_be_filled_in_and_stays_small(parts):
    text = "".join(frame % expression for frame, expression in parts)
    try:
        template = rendering.compile_template(text)
    except ReticentError:
        return
    assert len(template.render(today="a", user_goal="b")) <= len(text)


@given(HOSTILE)
def test_escaped_text_says_the_same_and_has_no_tag_or_role(text):
    escaped = escaping.escape_text(text)
    assert html.unescape(escaped) == html.unescape(escaping.escape_text(escaped))
    assert re.findall("[^\\W\\d]+", html.unescape(escaped)) == re.findall("[^\\W\\d]+", text)
    assert not re.search(r"[<\uff1c]/?memory|\[INST\]", escaped)
    assert not any(re.match(r"(?i) ?(system|user) ?[:\uff1a]", line) for line in escaped.splitlines())
    assert len(escaping.escape_line(text).splitlines()) <= 1
    assert '"' not in escaping.escape_line(text)


@given(st.dictionaries(HOSTILE, HOSTILE | JSON))
def test_escaped_json_is_the_same_json(value):
    escaped = escaping.escape_json_text(json.dumps(value, ensure_ascii=False))
    assert json.loads(escaped) == value
    assert not any(f"</{tag}>" in escaped for tag in escaping.PROMPT_TAGS)


@given(soup("\0", "\ud83d", "\ude00", "\ufeff", "\ufffe", "a", "😀"))
def test_storable_text_is_utf8_and_keeps_the_rest(text):
    stored = make_storable(text)
    assert b"\0" not in stored.encode()
    assert re.findall("[a\ufeff\ufffe]", stored) == re.findall("[a\ufeff\ufffe]", text)


@given(WORDS, st.sampled_from(PRIVATE), st.sampled_from([" {} ", " ({}) ", "\n{}\n", ' "{}", ']), WORDS)
def test_redaction_takes_the_private_part_and_no_other(before, private, frame, after):
    hidden = Redactor().text(before + frame.format(private) + after)
    assert re.sub(r"\[[a-z]+\]", "{}", hidden) == before + frame + after


@given(
    JSON, soup(*PRIVATE, "password=", "Bearer ", "://", "@", ":", "+", "1", "²", "٣", "-", " ", "\ud800", "İ")
)
def test_redaction_reaches_any_depth_of_any_value(value, noise):
    hidden = Redactor(["Mia"]).value({"a": [value, {PRIVATE[0]: [f"{noise}\n\n{PRIVATE[0]}"]}]})
    assert PRIVATE[0] not in json.dumps(hidden)
