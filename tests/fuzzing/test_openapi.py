"""Schemathesis calls each route in the server's own OpenAPI document. FUZZ_REQUESTS=200 calls each more often."""

import json
import os
import random
from collections import Counter
from contextlib import suppress
from pprint import pformat
from unittest import SkipTest
from urllib.parse import urlencode

import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from reticent import Reticent
from reticent.core.credentials import RIGHTS
from reticent.core.principal import ScopeFields
from tests.support import chat_model, interfaces, postgres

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
        interfaces.serving(
            own,
            RETICENT_LLM_URL=model.url,
            RETICENT_LLM_MODEL="plain",
            RETICENT_MODEL_RATE_LIMIT="1000000",
            RETICENT_LOG_LEVEL="error",
        ) as server,
    ):
        # It does for an answer, and is what extraction asks for.
        model.says = '{"facts": []}'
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
    api.post(
        "/v1/documents", data={"service": "true"}, files={"file": ("manual.md", b"# Roof\nIt is slate.")}
    ).raise_for_status()
    note = made(
        "POST", "memories", text="The roofers come in May", agent="bot", visibility="public", service=True
    )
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


def kind_of(name, path):
    """What a part of the path names."""
    parts = path.split("/")
    return name if name in NAMES else parts[parts.index(f"{{{name}}}") - 1]


def service_field_of(operation):
    """Return whether `service` goes in the query or the body, or None if the route has no scope."""
    if any(parameter.name == "service" for parameter in operation.query):
        return "query"
    return "body" if any("'service'" in str(body.definition) for body in operation.body) else None


def aimed(case, known, chance):
    for name in case.path_parameters or {}:
        kind = kind_of(name, case.operation.path)
        if kind in known and chance.random() < 0.85:
            case.path_parameters[name] = known[kind]
    case.query = grounded(case.query, known, chance)
    if case.media_type == "multipart/form-data" and isinstance(case.body, dict) and chance.random() < 0.8:
        case.body["file"] = b"user,text\nAna,The roof is slate\n"
    case.body = grounded(case.body, known, chance)
    # A call that names no one is refused at once, and would test nothing further.
    if (place := service_field_of(case.operation)) and chance.random() < 0.9:
        fields = getattr(case, place) or {}
        if isinstance(fields, dict):
            setattr(case, place, fields | {"service": "false" if fields.get("user") else "true"})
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
    with interfaces.client(server) as anyone:
        schema = schemathesis.openapi.from_dict(anyone.get("/openapi.json").json(), config=config)
    operations = [one.ok() for one in schema.get_all_operations() if one.ok().path != ENDLESS]
    statuses, faults = Counter(), {}
    # Some calls merge a user away or empty a chat, so each few routes get a new tenant.
    for start in range(0, len(operations), 10):
        with Reticent(url, tenant=f"from-{start}") as store:
            key = store.keys.create("fuzz", rights=RIGHTS).secret
        with interfaces.client(server, key) as api, requests.Session() as session:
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
    assert not faults, f"{pformat(faults)}\n{server.log.read_text()[-20_000:]}"
    assert sum(count for status, count in statuses.items() if status < 300) > statuses.total() / 5, statuses


# An ordinary value first. Chance seldom comes upon the others, and Schemathesis sends no lone surrogate.
VALUES = {
    "date-time": ["2020-01-01", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"],
    "string": ["word", "a\0\ud800"],
    "integer": [1, 2**31 - 1, 10**30],
    "number": [1, 1e308, 5e-324],
    "boolean": [True],
    "object": [{}, {"\0\ud800": "\0\ud800"}],
}


def values_of(schema, name, document, known):
    """Return an ordinary value, and then each that differs from it by one extreme."""
    schema = schema.get("anyOf", [schema])[0]
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    if "properties" in schema:
        fields = {key: values_of(one, key, document, known) for key, one in schema["properties"].items()}
        plain = {key: fields[key][0] for key in schema.get("required", ())}
        plain |= {"user": "ana"} if "user" in fields else {}
        # The scope's fields are the same on each route.
        own = [key for key in fields if key not in ScopeFields.model_fields]
        return [plain, *(plain | {key: value} for key in own for value in fields[key][1:])]
    if "items" in schema:
        return [[value] for value in values_of(schema["items"], name, document, known)]
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[:1]
    first, *extremes = VALUES.get(schema.get("format")) or VALUES.get(schema.get("type"), VALUES["string"])
    return [known.get(name, first) if first == "word" else first, *extremes]


def calls_of(path, described, document, known):
    """Yield the path, the query string and the body."""
    parameters = described.get("parameters", [])
    in_query = [one for one in parameters if one["in"] == "query"]
    shape = {
        "properties": {one["name"]: one["schema"] for one in in_query},
        "required": [one["name"] for one in in_query if one["required"]],
    }
    query, *queries = values_of(shape, "", document, known)
    content = described.get("requestBody", {}).get("content", {}).get("application/json")
    body, *bodies = values_of(content["schema"], "", document, known) if content else [None]
    ids = {
        one["name"]: known.get(kind_of(one["name"], path), "a") for one in parameters if one["in"] == "path"
    }
    yield from ((path.format_map(ids | {name: "%00%ED%A0%80"}), query, body) for name in ids)
    yield from ((path.format_map(ids), other, body) for other in queries)
    yield from ((path.format_map(ids), query, other) for other in bodies)


def test_no_route_fails_on_an_extreme_value_in_any_one_field(served):
    url, server = served
    with interfaces.client(server) as anyone:
        document = anyone.get("/openapi.json").json()
    faults, statuses = [], Counter()
    for number, (path, methods) in enumerate(document["paths"].items()):
        if number % 10 == 0:
            with Reticent(url, tenant=f"extremes-{number}") as store:
                key = store.keys.create("fuzz", rights=RIGHTS).secret
            with interfaces.client(server, key) as api:
                known = furnished(api)
        with interfaces.client(server, key) as api:
            api.headers["Content-Type"] = "application/json"
            for method, described in methods.items() if path != ENDLESS else ():
                for target, query, body in calls_of(path, described, document, known):
                    response = api.request(
                        method,
                        f"{target}?{urlencode(query, doseq=True, errors='surrogatepass')}",
                        content=None if body is None else json.dumps(body),
                    )
                    statuses[response.status_code // 100] += 1
                    if response.is_server_error:
                        faults.append(ascii((response.status_code, method, target, query, body)))
    assert not faults, "\n".join([*faults, server.log.read_text()[-20_000:]])
    assert statuses[2] > statuses.total() / 5, statuses
