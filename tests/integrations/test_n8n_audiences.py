"""The n8n node's Audience and Other Chats, in Node alone."""

import json
import shutil
import subprocess

import pytest

from tests.support import ROOT, texts

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed"),
]

# n8n's part: it reads the options as they were typed, and sends the operation's request.
_RUN = """
const [library, baseUrl, key, operation, scope, typed] = JSON.parse(process.argv[1]);
const { OPTIONS } = require(`${library}/fields`);
const { OPERATIONS } = require(`${library}/operations`);
async function call({ path, body, headers }) {
  const sent = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json', ...headers };
  const request = { method: 'POST', headers: sent, body: headers ? body : JSON.stringify(body) };
  const response = await fetch(baseUrl + path, request);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
const offered = Object.entries(typed).filter(([name]) => OPERATIONS[operation].options.includes(name));
const options = Object.fromEntries(offered.map(([name, value]) => [name, OPTIONS[name].read(value, name)]));
const text = 'The lease ends in May';
const file = () => ({ bytes: Buffer.from(text), name: 'lease.txt' });
OPERATIONS[operation].run({ call, scope, options, required: () => text, file })
  .then((result) => console.log(JSON.stringify(result)));
"""


@pytest.fixture
def run(villa, server):
    def run_operation(operation, scope, **options):
        key = villa.keys.create("n8n").secret
        given = [str(ROOT / "integrations/n8n/lib"), server.address, key, operation, scope, options]
        return subprocess.run(["node", "-e", _RUN, json.dumps(given)], capture_output=True, text=True)

    return run_operation


@pytest.mark.parametrize("operation", ["write", "addMessage", "ingest"])
def test_audience_reaches_those_whom_it_names(run, villa, operation):
    villa.groups.put("hr", members=["eli"])
    assert "takes user:ID, group:ID or staff" in run(operation, {"user": "ana"}, audience="hr").stderr
    done = run(operation, {"user": "ana"}, audience="user:ben, group:hr")
    assert done.returncode == 0, done.stderr
    assert [user.id for user in villa.users if texts(villa.scope(user=user.id).memories())] == [
        "ana",
        "ben",
        "eli",
    ]


def test_other_chats_are_searched(run, villa):
    villa.chats.add("owners", "eli")
    villa.scope(user="ben", chat="owners").remember("The lease is signed")
    room = {"user": "ana", "chat": "staff"}
    counts = [json.loads(run("search", room, **more).stdout)["resultsCount"] for more in ({}, {"chats": "*"})]
    assert counts == [0, 1]
