"""Each reader of exports gives back what was written, and meets damage with nothing but a refusal."""

import csv
import io
import json
import zipfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent import ReticentError
from reticent.imports import export_format
from reticent.imports.drafting import Drafter
from reticent.imports.models import ImportRequest
from reticent.imports.own_export import parsing
from reticent.imports.readers import formats
from reticent.imports.readers.records import MessageRecord, NoteRecord
from reticent.privacy import export_files
from tests.fuzzing.strategies import EDGES, JSON, TEXT, WORDS, altered, damaged, places, replaced, source

START = datetime(2023, 5, 13, 9, tzinfo=UTC)
OPTIONS = ImportRequest(timezone="America/New_York")


def timed(texts):
    return [(number, START + timedelta(minutes=number), text) for number, text in enumerate(texts, 1)]


def whatsapp(texts):
    return "".join(f"{at:%d/%m/%Y, %H:%M} - Ana: {text}\n" for _, at, text in timed(texts))


def telegram(texts):
    same = {"type": "message", "from": "Ana", "from_id": "user1", "edited_unixtime": "1700000000"}
    messages = [
        {"id": number, "date": f"{at:%FT%T}", "text": [text[:1], {"type": "bold", "text": text[1:]}], **same}
        for number, at, text in timed(texts)
    ]
    return {"name": "Villa", "type": "private_group", "id": 7, "messages": messages}


def chatgpt(texts):
    def message(at, text):
        content = {"content_type": "text", "parts": [text]}
        return {"author": {"role": "assistant"}, "create_time": at.timestamp(), "content": content}

    nodes = {f"n{n}": {"parent": f"n{n - 1}", "message": message(at, text)} for n, at, text in timed(texts)}
    return [{"id": "c", "title": "Roof", "mapping": nodes, "current_node": f"n{len(texts)}"}]


def claude(texts):
    messages = [
        {
            "uuid": f"m{n}",
            "parent_message_uuid": f"m{n - 1}",
            "sender": "human",
            "content": [{"type": "text", "text": text}],
            "created_at": at.isoformat(),
        }
        for n, at, text in timed(texts)
    ]
    return [{"uuid": "c", "name": "Roof", "account": {"uuid": "a"}, "chat_messages": messages}]


def messenger(texts):
    messages = [
        {"sender_name": "Ana", "timestamp_ms": int(at.timestamp() * 1000), "content": text}
        for _, at, text in reversed(timed(texts))
    ]
    return {"participants": [{"name": "Ana"}], "messages": messages, "thread_path": "inbox/ana_1"}


def discord(texts):
    same = {
        "type": "Default",
        "author": {"id": "1", "name": "ana"},
        "mentions": [{"id": "2"}],
        "embeds": [{}],
    }
    messages = [
        {"id": str(n), "timestamp": at.isoformat(), "content": text, **same} for n, at, text in timed(texts)
    ]
    return {
        "guild": {"id": "1", "name": "Villa"},
        "channel": {"id": "2", "name": "roof"},
        "messages": messages,
    }


def slack(texts):
    same = {
        "type": "message",
        "user": "U1",
        "user_profile": {"real_name": "Ana"},
        "edited": {"ts": "1700000000.1"},
    }
    return [{"ts": f"{at.timestamp():.6f}", "text": text, **same} for _, at, text in timed(texts)]


def nested(texts):
    messages = [
        {"role": "user", "author": {"name": "Ana"}, "content": [{"type": "text", "text": text}]}
        for text in texts
    ]
    return [{"id": "c", "created_at": START.isoformat(), "messages": messages}]


def mem0(texts):
    same = {"user_id": "ana", "categories": ["home"], "metadata": {"a": 1}, "expiration_date": "2999-01-01"}
    return {
        "results": [{"memory": text, "created_at": at.isoformat(), **same} for _, at, text in timed(texts)]
    }


def n8n(texts):
    same = {"type": "ai", "tool_calls": [{"id": "1", "name": "look", "args": {}}]}
    return [{"id": n, "session_id": "s", "message": {"content": text, **same}} for n, _, text in timed(texts)]


def jsonl(texts):
    return [
        {"speaker": "Ana", "role": "user", "at": at.isoformat(), "text": text} for _, at, text in timed(texts)
    ]


def table(texts):
    csv.writer(file := io.StringIO()).writerows([jsonl(texts)[0], *(row.values() for row in jsonl(texts))])
    return file.getvalue()


AS_JSON = [telegram, chatgpt, claude, messenger, discord, slack, nested, mem0, n8n, jsonl]
WRITERS = [*AS_JSON, whatsapp, table]


def file_of(value):
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")


def read(content):
    """The texts that an import would store."""
    with formats.unpack(source(content)) as (part, *_):
        form = formats.format_of(part, OPTIONS)
        drafter, drafts = Drafter(form, OPTIONS, False), []
        for record in formats.READERS[form](part, OPTIONS):
            if isinstance(record, MessageRecord | NoteRecord):
                drafts.append(
                    drafter.message(record) if isinstance(record, MessageRecord) else drafter.note(record)
                )
    return [draft["text"] for draft in drafts]


def is_storable_or_refused(content):
    with suppress(ReticentError):
        return all(b"\0" not in text.encode() for text in read(content))
    return True


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("é/_chat.txt"), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


@pytest.mark.parametrize("write", WRITERS)
@given(st.lists(st.lists(WORDS, min_size=1, max_size=3).map('", and:\n'.join), min_size=1, max_size=5))
def test_each_text_comes_back_in_its_order(write, texts):
    assert read(file_of(write(texts))) == texts


@pytest.mark.slow
@pytest.mark.parametrize("write", AS_JSON)
def test_any_edge_value_in_any_place_is_read_or_refused(write):
    sample = write(["Hello"])
    for path in places(sample):
        for edge in EDGES:
            assert is_storable_or_refused(file_of(replaced(sample, path, edge))), path


@pytest.mark.slow
@pytest.mark.parametrize("write", WRITERS)
@given(st.data())
def test_damaged_export_is_read_or_refused(write, data):
    sample = write(["Hello", "Zoë is here"])
    files = damaged(file_of(sample))
    assert is_storable_or_refused(
        data.draw(files | altered(sample).map(file_of) if write in AS_JSON else files)
    )


def test_zip_file_with_any_byte_wrong_is_read_or_refused():
    whole = zipped(whatsapp(["Hello"]))
    assert read(whole) == ["Hello"]
    for at in range(len(whole)):
        for wrong in (b"\x0c", b"\x0e", b"\xff"):
            assert is_storable_or_refused(whole[:at] + wrong + whole[at + 1 :]), at


@pytest.mark.parametrize(
    "content",
    [
        "31/12/9999, 23:59 - Ana: Hello",
        'sep="\nuser"text\nAna"Hello',
        '[{"text": "a", "n": 1e99999999999999999999}]',
        '[{"text": "a", "n": ' + "9" * 5_000 + "}]",
        '[{"text": ' + "[" * 900 + "]" * 900 + "}]",
        '{"text": "a"}\n{"text": ' + "[" * 900 + "]" * 900 + "}",
        "text," + "a," * 20_000 + "\nHello",
        chatgpt(["\ue200entity\ue202" + "[" * 100_000 + "\ue201"]),
    ],
    ids=["last day", "delimiter", "exponent", "digits", "depth", "depth of a line", "columns", "widget"],
)
def test_extreme_export_is_read_or_refused(content):
    assert is_storable_or_refused(file_of(content))


_HEAD = (
    "export",
    {"format": export_format.FORMAT, "version": export_format.VERSION, "subject": {"user": "ana"}},
)
_FORMS = pytest.mark.parametrize("form", ["json", "jsonl", "csv"])
_TEXTS = st.text(min_size=1) | st.text("'=+ \r\n\"é", min_size=1, max_size=5).map(lambda text: text * 4_001)
_VERSIONS = st.lists(
    st.fixed_dictionaries({"text": _TEXTS, "user": TEXT.filter(bool), "metadata": JSON}), max_size=3
)


def own_export(versions, form):
    return b"".join(export_files.encode([_HEAD, *(("memory", one) for one in versions)], form))


def versions_in(content):
    return [fields for kind, fields in parsing.records(source(content)) if kind == "memory"]


@_FORMS
@given(_VERSIONS)
def test_own_export_comes_back_exactly(form, versions):
    assert versions_in(own_export(versions, form)) == versions


@_FORMS
@given(_VERSIONS, st.data())
def test_own_export_that_is_cut_off_never_passes_for_whole(form, versions, data):
    whole = own_export(versions, form).rstrip()
    with pytest.raises(ReticentError):
        versions_in(whole[: data.draw(st.integers(1, len(whole) - 1))])


@_FORMS
@pytest.mark.parametrize("number", [b"1e99999999999999999999", b"9" * 5_000], ids=["exponent", "digits"])
def test_own_export_with_an_extreme_number_is_read_or_refused(form, number):
    with suppress(ReticentError):
        assert len(versions_in(own_export([{"metadata": 777}], form).replace(b"777", number))) == 1
