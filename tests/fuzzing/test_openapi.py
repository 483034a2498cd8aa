"""Schemathesis calls each route in the server's own OpenAPI document. FUZZ_REQUESTS=200 calls each more often."""

import os
import random
from collections import Counter
from contextlib import suppress
from pprint import pformat
from unittest import SkipTest

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from reticent import Reticent
from reticent.model.credentials import RIGHTS
from tests.support import chat_model, faces, postgres

pytestmark = pytest.mark.slow

REQUESTS = int(os.environ.get("FUZZ_REQUESTS", "6"))
ENDLESS = "/v1/changes/stream"
NAMES = {
    **dict.fromkeys(("user", "users", "into", "userId", "members", "participants"), "ana"),
    **dict.fromkeys(("project", "projects", "projectId"), "villa"),
    **dict.fromkeys(("agent", "agents", "crewId"), "bot"),
    **dict.fromkeys(("chat", "chats"), "owners"),
    **dict.fromkeys(("branch", "branches"), "plan"),
    **dict.fromkeys(("session", "sessions"), "s1"),
    **dict.fromkeys(("template", "templates"), "short"),
    **dict.fromkeys(("model", "prices"), "plain"),
    **dict.fromkeys(("text", "content", "query", "prompt"), "When do the roofers come?"),
    "documents": "manual.md",
    "tags": "payroll",
    "to": "farm",
}


@pytest.fixture(scope="module")
def served(url):
    with (
        postgres.database(url) as own,
        chat_model.serving() as model,
        faces.serving(
            own, RETICENT_LLM_URL=model.url, RETICENT_LLM_MODEL="plain", RETICENT_MODEL_RATE_LIMIT="1000000"
        ) as server,
    ):
        yield own, server


def furnished(api):
    """Fill a tenant, and return the name or id of one thing of each kind. No id is the caller's own key."""

    def made(method, path, **fields):
        response = api.request(method, f"/v1/{path}", json=fields)
        assert response.is_success, response.text
        return response.json()

    made("PUT", "users/ana", role="admin")
    made("PUT", "agents/bot")
    for project in ("villa", "farm"):
        made("PUT", f"projects/{project}", members=["ana", "ben"])
    made("PUT", "chats/owners", participants=["ana", "ben"], project="villa")
    made("PUT", "templates/short", text="Today is {{ today }}.")
    made("POST", "branches", name="plan", user="ana", project="villa")
    made("POST", "messages", user="ana", session="s1", messages=[{"content": "Is the roof done?"}])
    api.post("/v1/documents", files={"file": ("manual.md", b"# Roof\nIt is slate.")}).raise_for_status()
    note = made("POST", "memories", text="The roofers come in May", agent="bot", visibility="public")
    return NAMES | {
        **dict.fromkeys(("memories", "supersedes", "derived_from"), note["id"]),
        "keys": made("POST", "keys", name="spare")["id"],
        "erasures": made("POST", "erasures", user="ben", reason="asked", legal_basis="consent")["id"],
    }


def grounded(value, known, chance, name=""):
    """Random names are of nothing, and would stop nearly each call at its first look-up."""
    if isinstance(value, dict):
        return {key: grounded(item, known, chance, key) for key, item in value.items()}
    if isinstance(value, list):
        return [grounded(item, known, chance, name) for item in value]
    return known[name] if isinstance(value, str) and name in known and chance.random() < 0.9 else value


def aimed(case, known, chance):
    parts = case.operation.path.split("/")
    for name in case.path_parameters or {}:
        kind = name if name in known else parts[parts.index(f"{{{name}}}") - 1]
        if kind in known and chance.random() < 0.85:
            case.path_parameters[name] = known[kind]
    case.query = grounded(case.query, known, chance)
    if case.media_type == "multipart/form-data" and isinstance(case.body, dict) and chance.random() < 0.8:
        case.body["file"] = b"user,text\nAna,The roof is slate\n"
    case.body = grounded(case.body, known, chance)
    return case


def cases_for(operation):
    """All are drawn before any is sent, so that the server's state has no say in them."""
    cases = []
    for mode, count in ((GenerationMode.POSITIVE, REQUESTS), (GenerationMode.NEGATIVE, REQUESTS // 3)):

        @settings(max_examples=count + 1, phases=[Phase.generate])
        @given(operation.as_strategy(mode))
        def draw(case):
            cases.append(case)

        # A route that takes nothing cannot be called wrongly.
        with suppress(Unsatisfiable, SkipTest):
            draw()
    return cases


def test_no_route_fails_whatever_it_is_sent(served):
    url, server = served
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    with faces.client(server) as anyone:
        schema = schemathesis.openapi.from_dict(anyone.get("/openapi.json").json(), config=config)
    operations = [one.ok() for one in schema.get_all_operations() if one.ok().path != ENDLESS]
    statuses, faults = Counter(), {}
    # Some calls merge a user away or empty a chat, so each few routes get a new tenant.
    for start in range(0, len(operations), 10):
        with Reticent(url, tenant=f"from-{start}") as store:
            key = store.keys.create("fuzz", rights=RIGHTS).secret
        with faces.client(server, key) as api, requests.Session() as session:
            session.trust_env, known = False, furnished(api)
            for operation in operations[start : start + 10]:
                chance, cases = random.Random(operation.label), cases_for(operation)
                assert cases, operation.label
                for case in cases:
                    response = aimed(case, known, chance).call(
                        server.address, session, {"Authorization": f"Bearer {key}"}, timeout=120
                    )
                    statuses[response.status_code] += 1
                    # The database and the model are up, so not even a 503 is due.
                    if response.status_code >= 500:
                        faults[operation.label] = (case.path_parameters, case.query, case.body, response.text)
            assert api.get("/v1/keys").is_success
    print(len(operations), "routes", statuses)
    assert not faults, f"{pformat(faults)}\n{server.log.read_text()[-20_000:]}"
    assert sum(count for status, count in statuses.items() if status < 300) > statuses.total() / 5, statuses
