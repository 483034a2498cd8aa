"""The two inputs that ijson's C backend cannot be given directly."""

import io

import ijson
import pytest

from reticent import InvalidInput
from reticent.core.fields import make_storable
from reticent.files import json_stream
from reticent.files.source import Source


def items(content):
    return list(json_stream.items(Source("a.json", io.BytesIO(content))))


def test_lone_surrogate_is_replaced_where_ijson_alone_fails():
    content = rb'["a\ude00 b"]'
    assert make_storable(items(content)[0]) == make_storable("a\ude00 b")
    with pytest.raises(UnicodeDecodeError):
        list(ijson.get_backend("yajl2_c").items(content, "item"))


def test_integer_that_would_crash_the_process_is_refused():
    with pytest.raises(InvalidInput, match="too large"):
        items(b"[" + b"9" * 5_000 + b", 1]")
