"""The official client, on either transport, for tests that are not async."""

import json
import os
import sys
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass

import httpx2
import pytest
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


@dataclass
class Session:
    portal: BlockingPortal
    client: Client
    log: object

    def tools(self):
        listed = self.portal.call(self.client.list_tools)
        return {tool.name: tool for tool in listed.tools}

    def result(self, tool, /, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def __call__(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def texts(self, query, **filters):
        return [hit["text"] for hit in self("recall", query=query, **filters)["hits"]]


@pytest.fixture
def enter():
    with start_blocking_portal() as portal, ExitStack() as stack:

        def entered(transport, log, mode):
            client = Client(transport, mode=mode, cache=None, read_timeout_seconds=600)
            return Session(portal, stack.enter_context(portal.wrap_async_context_manager(client)), log)

        yield entered


@pytest.fixture
def over_stdio(enter, url, tenant, tmp_path):
    with (log := tmp_path / "stderr").open("w") as errors:

        def connect(*flags, key=None, mode="auto", env=(), **scope):
            named = [f"--{name}={value}" for name, value in scope.items()]
            given = {"RETICENT_DATABASE_URL": url, "RETICENT_TENANT": tenant, **dict(env)}
            given |= {"RETICENT_KEY": key} if key else {}
            arguments = ["-m", "reticent", "mcp", *flags, *named]
            command = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | given)
            return enter(stdio_client(command, errors), log, mode)

        yield connect


@asynccontextmanager
async def _streamable(address, key, transport):
    headers = {"Authorization": f"Bearer {key}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, transport=transport) as http,
        streamable_http_client(address, http_client=http) as streams,
    ):
        yield streams


@pytest.fixture
def over_http(enter, server, store):
    def connect(*, key=None, mode="auto", transport=None, **scope):
        address = str(httpx2.URL(f"{server.address}/mcp", params=scope))
        return enter(
            _streamable(address, key or store.keys.create("mcp").secret, transport), server.log, mode
        )

    return connect


@pytest.fixture(params=[pytest.param("over_stdio", marks=pytest.mark.slow), "over_http"])
def open_mcp(request):
    return request.getfixturevalue(request.param)
