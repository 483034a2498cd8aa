import json

import pytest


@pytest.fixture
def post(api):
    """Sends ASCII JSON, which is how a lone surrogate can travel."""
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    return lambda path, body: api.post(path, content=json.dumps(body), headers=headers)


@pytest.fixture
def tool(post):
    """Calls an MCP tool as Ana, and returns its result."""

    def call(name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        response = post("/mcp?user=ana", message | {"params": {"name": name, "arguments": arguments}})
        assert response.status_code == 200, response.text
        return response.json()["result"]

    return call
