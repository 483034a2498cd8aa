import io

import pytest

from reticent.files import json_lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_files_that_were_joined_are_read_past_each_byte_order_mark(encoding):
    joined = '"Zoë"\r\n'.encode(encoding) + '"記憶"\n'.encode(encoding)
    values = [value for _, value in json_lines.read(io.BufferedReader(io.BytesIO(joined)), "both")]
    assert values == ["Zoë", "記憶"]
