"""What an n8n workflow costs, by the header with which its calls come."""

import pytest
from starlette.testclient import TestClient

from reticent.server.app import create_app
from tests.support import embedders


@pytest.mark.slow
def test_workflows_header_gives_its_costs_a_figure(open_asking):
    with embedders.endpoint(embedders.like_openai(embedders.Wrapped())) as (url, _):
        store = open_asking(embedder="text-embedding-3-small", embedder_url=url)
        store.prices.put("text-embedding-3-small", input=100)
        store.prices.put("plain", input=2, output=10)
        # A new embedder is calibrated by its first use, which would be put down to a workflow.
        store.scope().remember("The gate is green")
        store.scope().recall("gate")
        key = store.keys.create("n8n", rights=["read", "write", "admin"]).secret
        with TestClient(create_app(store), headers={"Authorization": f"Bearer {key}"}) as client:
            for workflow, route, body in (
                ("Review", "/memories/write", {"crewId": "data", "content": "Use bound parameters"}),
                ("Review", "/memories/read", {"crewId": "data", "query": "How to write SQL?"}),
                ("Stories", "/v1/ask", {"prompt": "Write a story", "store": False, "service": True}),
            ):
                assert client.post(route, json=body, headers={"X-Workflow": workflow}).is_success
            costs = client.get("/v1/costs", params={"by": "workflow"}).json()["items"]

    assert {(one["name"], one["kind"]): one["cost"] for one in costs if one["name"]} == pytest.approx(
        {("Review", "embedding"): 0.001, ("Stories", "embedding"): 0.0005, ("Stories", "model"): 0.003}
    )
