import io

import pytest

from reticent.files import json_lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_files_that_were_joined_are_read_past_each_byte_order_mark(encoding):
    joined = '"Zoë"\r\n'.encode(encoding) + '"記憶"\n'.encode(encoding)
    values = [value for _, value in json_lines.read(io.BufferedReader(io.BytesIO(joined)), "both")]
    assert values == ["Zoë", "記憶"]


def test_legacy_encoding_is_read_with_a_warning(caplog):
    text = "屋根の修理は来週です。明日、職人が見に来ます。"
    lines = json_lines.read(io.BufferedReader(io.BytesIO(f'"{text}"\n'.encode("euc_jp"))), "notes")
    assert list(lines) == [("notes, line 1", text)]
    assert "notes: It is not UTF-8" in caplog.text
