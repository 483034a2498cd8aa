"""Input past each stated limit, sent to a server whose memory is capped."""

import http.client
import io
import json
import re
import resource
import select
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from reticent import Reticent
from reticent.core import limits
from reticent.core.credentials import RIGHTS
from tests.support import interfaces, platforms

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")]

MB = 2**20
# The cap counts threads' stacks and reserved address space too, so use is held to a tighter bound.
CAP_HEADROOM, USE_HEADROOM = 2048 * MB, 200 * MB
ANA = {"user": "ana"}
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
UPLOAD = {"Content-Type": "multipart/form-data; boundary=edge"}
FILE_START = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'


def measured(server, name):
    return (
        int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) * 1024
    )


@pytest.fixture(scope="module")
def capped(url):
    secrets = {f"RETICENT_{name}_SECRET": platforms.SECRET for name in ("TELEGRAM", "WHATSAPP")}
    with interfaces.serving(url, **secrets) as server, Reticent(url, tenant="limits") as store:
        key = store.keys.create("tests", rights=RIGHTS).secret
        with interfaces.client(server, key) as api:
            api.post(
                "/v1/documents", data=ANA, files={"file": ("a.md", b"Load the model.")}
            ).raise_for_status()
            api.post("/ui/sign-in", data={"key": key})
            cap = measured(server, "VmSize") + CAP_HEADROOM
            resource.prlimit(server.process.pid, resource.RLIMIT_AS, (cap, cap))
            yield server, api, measured(server, "VmHWM")


@pytest.fixture
def api(capped):
    server, api, at_first = capped
    yield api
    assert api.get("/readyz").is_success
    assert measured(server, "VmHWM") < at_first + USE_HEADROOM


def flooded(api, route, headers, size, is_declared):
    """Send until the server answers. Return its status, its text and how much had gone by then."""
    headers = headers | {
        "Authorization": api.headers["Authorization"],
        "Cookie": f"reticent_session={api.cookies['reticent_session']}",
        **({"Content-Length": str(size)} if is_declared else {"Transfer-Encoding": "chunked"}),
    }
    with closing(http.client.HTTPConnection(api.base_url.host, api.base_url.port, timeout=120)) as connection:
        connection.request(*route.split(), headers=headers)
        sent, block = 0, FILE_START if "multipart" in headers["Content-Type"] else b"a"
        # A length that is declared must be refused with none of the body.
        while not is_declared and sent < size and not select.select([connection.sock], [], [], 0)[0]:
            connection.send(b"%x\r\n%s\r\n" % (len(block), block))
            sent, block = sent + len(block), b"a" * MB
        response = connection.getresponse()
        return response.status, response.read().decode(), sent


@pytest.mark.parametrize("is_declared", [True, False], ids=["with a length", "chunked"])
@pytest.mark.parametrize(
    ("route", "headers", "most"),
    [
        ("POST /v1/memories", JSON, limits.HTTP_BODY_BYTES),
        ("GET /v1/memories", JSON, limits.HTTP_BODY_BYTES),
        ("POST /v1/chat/completions", JSON, limits.HTTP_BODY_BYTES),
        ("POST /v1/documents", UPLOAD, limits.UPLOAD_BYTES),
        ("POST /v1/imports", UPLOAD, limits.UPLOAD_BYTES),
        ("POST /memories/write", JSON, limits.HTTP_BODY_BYTES),
        ("DELETE /memories/expired", JSON, limits.HTTP_BODY_BYTES),
        ("POST /mcp", JSON, limits.HTTP_BODY_BYTES),
        ("POST /webhooks/telegram", JSON | {"X-Telegram-Bot-Api-Secret-Token": platforms.SECRET}, 4 * MB),
        ("POST /webhooks/whatsapp", JSON, 4 * MB),
        ("POST /ui/sign-in", FORM, limits.HTTP_BODY_BYTES),
        ("POST /ui/sign-out", FORM, limits.UPLOAD_BYTES),
        ("POST /ui/sign-out", UPLOAD, limits.UPLOAD_BYTES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_body_past_its_limit_is_refused_before_it_is_all_sent(api, route, headers, most, is_declared):
    status, text, sent = flooded(api, route, headers, most + 1 if is_declared else 1024 * MB, is_declared)
    if headers is FORM and status == 400:
        # One field meets its own, lower limit first.
        assert re.search(r"maximum size of \d+KB", text)
    else:
        assert status == 413
        assert f"limit of {most // MB} MB" in text
    # The rest was in the sockets' buffers.
    assert sent < most + 64 * MB


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


LONG_TEXT, LONG_QUERY = "a" * (limits.TEXT_CHARACTERS + 1), "a" * (limits.QUERY_CHARACTERS + 1)


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/v1/memories", {"text": LONG_TEXT}, "1,000,000"),
        ("/v1/memories", {"text": "a", "user": "a" * (limits.ID_CHARACTERS + 1)}, "256"),
        ("/v1/memories", {"text": "a", "metadata": {"a": "a" * limits.METADATA_BYTES}}, "64 KB"),
        ("/v1/memories", {"text": "a", "metadata": nested(limits.METADATA_LEVELS + 1)}, "16 levels"),
        ("/v1/memories/batch", {"notes": ["a"] * (limits.HTTP_BATCH_ITEMS + 1)}, "1,000"),
        ("/v1/messages", {"messages": [{"content": "a"}] * (limits.HTTP_BATCH_ITEMS + 1)}, "1,000"),
        ("/v1/recall", {"query": LONG_QUERY}, "50,000"),
        ("/v1/recall", {"query": "a", "limit": limits.RESULTS + 1}, "200"),
        ("/v1/recall", {"query": "a", "neighbours": limits.NEIGHBOURS + 1}, "20"),
        ("/v1/recall", {"query": [1.0] * (limits.DIMENSIONS + 1)}, "16,000"),
        ("/memories/write", {"crewId": "a", "content": LONG_TEXT}, "1,000,000"),
        ("/memories/read", {"crewId": "a", "query": LONG_QUERY}, "50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_field_past_its_limit_is_refused_by_name(api, path, body, named):
    response = api.post(path, json=body)
    assert response.status_code == (422 if path.startswith("/v1") else 400)
    assert re.search(f"limit (is|of) {named}", response.text)


def test_tool_argument_past_its_limit_is_refused_by_name(api):
    call = {"name": "remember", "arguments": {"text": LONG_TEXT}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    assert (
        "limit is 1,000,000"
        in api.post("/mcp?user=ana", json=message, headers={"Accept": "application/json"}).text
    )


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("/v1/recall", "types"),
        ("/v1/memories", "tags"),
        ("/v1/memories", "derived_from"),
        ("/v1/apply", "users"),
        ("/v1/chat/completions", "messages"),
    ],
)
def test_list_of_a_million_mistakes_costs_no_more_than_one(api, path, field):
    assert api.post(path, json={field: [0] * 1_000_000}).is_client_error


@pytest.fixture(scope="module")
def bomb():
    with (
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("_chat.txt", "w") as member,
    ):
        for _ in range(limits.EXPANDED_BYTES // MB + 1):
            member.write(b" " * MB)
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "name", "part"),
    [
        ("/v1/imports", "chat.zip", "photo.jpg"),
        ("/v1/imports", "a.xlsx", "[Content_Types].xml"),
        ("/v1/documents", "a.xlsx", "xl/workbook.xml"),
        ("/v1/documents", "a.docx", "word/document.xml"),
        ("/v1/documents", "a.pptx", "ppt/presentation.xml"),
    ],
)
def test_archive_that_expands_past_the_limit_is_refused_unopened(api, bomb, path, name, part):
    with zipfile.ZipFile(file := io.BytesIO(bomb), "a") as archive:
        archive.writestr(part, "<a/>")
    response = api.post(path, data=ANA, files={"file": (name, file.getvalue())})
    assert response.status_code == 422
    assert "limit is 500 MB" in response.text


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_archive_whose_expansion_cannot_be_bounded_is_refused(api, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("_chat.txt", "13/05/2023, 09:00 - Ana: Hello")
    assert (
        "other than Deflate"
        in api.post("/v1/imports", data=ANA, files={"file": ("a.zip", file.getvalue())}).text
    )


@pytest.mark.parametrize("path", ["/v1/imports", "/v1/documents"])
def test_deep_json_file_is_refused_by_name(api, path):
    response = api.post(path, data=ANA, files={"file": ("a.json", b'[{"text": "a", "b": ' + b"[" * 100_000)})
    assert "200 levels" in response.text


def test_json_file_with_a_long_key_is_refused_by_name(api):
    content = json.dumps([{"text": "a", "k" * MB: dict.fromkeys(range(2_000))}])
    assert "10,000 characters" in api.post("/v1/imports", data=ANA, files={"file": ("a.json", content)}).text
