"""What the properties draw from. Damaged samples get further into a reader than noise does."""

import copy
import io

from hypothesis import strategies as st

from reticent.files.source import Source

EDGES = [
    *("", " ", "\0", "\ud800", "a" * 300, "²", "٣", "NaN", "1e999", "9" * 5_000, "[", "{}", "[" * 2_000),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "9999-12-31T23:59:59", "31/12/9999 23:59"),
    *(
        0,
        -1,
        2**31,
        2**63,
        10**400,
        1e308,
        -1e308,
        5e-324,
        True,
        None,
        [],
        {},
        [None],
        [[]],
        [{}],
        {"": None},
    ),
]
TEXT = st.text(max_size=40)
WORDS = st.lists(st.text("abcxyzéßжλ火", min_size=1, max_size=9), min_size=1, max_size=12).map(" ".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


def source(content, name="file"):
    return Source(name, io.BytesIO(content if isinstance(content, bytes) else content.encode()))


def soup(*pieces, most=30):
    """Text made of a grammar's own pieces, in any order."""
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def places(value, path=()):
    """Yield the path of each part of a JSON value."""
    yield path
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(inner, (*path, step))


def replaced(value, path, new):
    if not path:
        return new
    changed = copy.copy(value)
    changed[path[0]] = replaced(value[path[0]], path[1:], new)
    return changed


@st.composite
def altered(draw, sample):
    """The JSON value with other values in one or two places."""
    for _ in range(draw(st.integers(1, 2))):
        path = draw(st.sampled_from(list(places(sample))))
        sample = replaced(sample, path, draw(st.sampled_from(EDGES) | JSON))
    return sample


@st.composite
def damaged(draw, sample):
    """The bytes with a few stretches cut out or written over."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(sample)))
        new = draw(st.binary(max_size=4))
        sample = sample[:start] + new + sample[start + draw(st.sampled_from([len(new), 0, 7, len(sample)])) :]
    return sample
