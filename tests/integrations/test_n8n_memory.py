"""The n8n package's memory, in Node alone. `tests/integrations/n8n` runs it in n8n."""

import json
import shutil
import subprocess

import pytest

from tests.support import ROOT, texts

# n8n's part: it sends a request with the credential, loads the memory, and saves the turn.
_TURN = """
const [library, baseUrl, key, place, message] = JSON.parse(process.argv[1]);
async function send(_, { method, url, qs, body }) {
  const headers = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' };
  const response = await fetch(`${url}?${new URLSearchParams(qs)}`, { method, headers, body: JSON.stringify(body) });
  return { statusCode: response.status, body: await response.json() };
}
const context = {
  getCredentials: () => ({ baseUrl }),
  getWorkflow: () => ({}),
  getExecutionId: () => 1,
  helpers: { httpRequestWithAuthentication: send },
};
const fail = (error) => { throw error; };
const { Conversation } = require(library);
const memory = new Conversation(context, { readTurns: () => [{ place, message }], window: 20, recall: 0, fail });
memory.loadMessages().then(() => memory.saveTurn(message, 'As I said'));
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_answer_rests_on_every_earlier_message_that_it_was_shown(open_store, server):
    store = open_store()
    store.users.put("ana", role="employee")
    store.users.put("eli", role="employee")
    store.chats.put("staff", participants=["ana", "eli"])
    note, room = store.scope().remember("The margin is 30%"), store.scope(user="ana", chat="staff")
    question, earlier, others = room.add_messages(
        [{"content": "Margin?"}, {"role": "assistant", "content": "30%", "derived_from": [note.id]}]
    ) + store.scope(user="eli", chat="staff").add_messages([{"content": "Good"}])
    place = {"user": "ana", "chat": "staff", "session": "default"}
    library = str(ROOT / "integrations/n8n/lib/conversation.js")
    given = [library, server.address, store.keys.create("n8n").secret, place, "Again?"]

    subprocess.run(["node", "-e", _TURN, json.dumps(given)], check=True)

    assert set(room.messages()[-1].derived_from) == {question.id, earlier.id, others.id}
    store.chats.add("staff", "ben", history=True)
    assert texts(room.messages()) == ["Margin?", "Good", "Again?"]
