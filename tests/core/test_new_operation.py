"""A new operation needs only its function and a typed method. Every interface follows from those."""

import asyncio
import inspect
import socket
import threading
import typing
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
import uvicorn
from fastapi.testclient import TestClient
from pydantic import Field

import reticent
from reticent import AsyncReticent, AsyncScope, Forbidden, InvalidInput, Scope
from reticent.core.call import Call
from reticent.core.client import Client, calls, transport_of
from reticent.core.fields import Label
from reticent.core.operations import OPERATIONS, operation
from reticent.core.validation import Input
from reticent.server.app import create_app
from tests.support import interfaces

ANA = {"user": "ana", "project": "villa"}


class OpenPlans(Input):
    topic: Label = Field(description="What the plans are about.")
    variants: list[Label] = Field(["a"], description="Open a branch for each of these.")


@pytest.fixture
def plans(store):
    """Declares the operation and its method for one test."""
    has_begun, may_finish = threading.Event(), threading.Event()
    may_finish.set()

    @operation("POST /plans/{topic}", right="write", envelope="opened")
    def open_plans(call: Call, request: OpenPlans) -> int:
        has_begun.set()
        may_finish.wait(60)
        for variant in request.variants:
            call.rows("create_branch", name=f"{request.topic}-{variant}")
        return len(request.variants)

    class Plans(Client):
        @calls(OPERATIONS["open_plans"])
        def open_plans(self, topic: str, *, variants: list[str] = ...) -> int:
            """Open a branch for each variant of a plan."""

    class PlanScope(Scope, Plans):
        pass

    class AsyncPlanScope(AsyncScope, Plans):
        pass

    store.users.put("ana", role="employee")
    store.projects.put("villa", members=["ana"])
    yield SimpleNamespace(
        on=lambda scope: PlanScope(transport_of(scope)),
        on_async=lambda scope: AsyncPlanScope(transport_of(scope), None),
        has_begun=has_begun,
        may_finish=may_finish,
        opened=lambda: [branch.name for branch in store.scope(**ANA).branches()],
    )
    del OPERATIONS["open_plans"]


@pytest.fixture
def server(plans, store):
    """A server in this process, which alone knows the operation."""
    running = uvicorn.Server(uvicorn.Config(create_app(store), log_config=None))
    with closing(socket.create_server(("127.0.0.1", 0))) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        interfaces.wait_for(lambda: running.started)
        yield SimpleNamespace(address=f"http://127.0.0.1:{listener.getsockname()[1]}")
        running.should_exit = True
        thread.join()


def test_it_is_validated_and_logged(plans, store):
    assert plans.on(store.scope(**ANA)).open_plans("roof", variants=["tin", "slate"]) == 2
    assert sorted(plans.opened()) == ["roof-slate", "roof-tin"]
    assert len(store.audit.log(user="ana", operation="open_plans").items) == 1
    with pytest.raises(InvalidInput, match="topic must not be empty"):
        plans.on(store.scope(**ANA)).open_plans("")


@pytest.mark.slow
def test_it_has_a_documented_route(plans, api):
    assert api.post("/v1/plans/roof", json=ANA).json() == {"opened": 1}
    assert plans.opened() == ["roof-a"]
    route = api.get("/openapi.json").json()["paths"]["/v1/plans/{topic}"]["post"]
    assert route["description"] == "Open a branch for each variant of a plan."


@pytest.mark.slow
def test_remote_client_has_it(plans, store, open_remote):
    assert plans.on(open_remote(store).scope(**ANA)).open_plans("roof", variants=["tin"]) == 1
    assert plans.opened() == ["roof-tin"]


def test_async_client_has_it(plans, url, tenant):
    async def open_plans():
        async with AsyncReticent(url, tenant=tenant) as store:
            return await plans.on_async(store.scope(**ANA)).open_plans("roof")

    assert asyncio.run(open_plans()) == 1
    assert plans.opened() == ["roof-a"]


@pytest.mark.slow
def test_it_has_a_command(plans, cli):
    as_ana = ("--user", "ana", "--project", "villa")
    assert cli("open-plans", "roof", "--variant", "tin", "--variant", "slate", *as_ana) == "2\n"
    assert cli.json("open-plans", "gate", *as_ana) == {"opened": 1}
    assert sorted(plans.opened()) == ["gate-a", "roof-slate", "roof-tin"]
    assert "Open a branch for each variant of a plan." in cli("--help")
    assert "Open a branch for each of these." in cli("open-plans", "--help")
    assert "--variant must not be empty" in cli.run("open-plans", "wall", "--variant", "", *as_ana).err


@pytest.mark.slow
def test_it_needs_its_right(plans, store, open_remote):
    with pytest.raises(Forbidden, match="write"):
        plans.on(open_remote(store, rights=["read"]).scope(**ANA)).open_plans("roof")
    assert plans.opened() == []


@pytest.mark.slow
def test_full_server_does_not_admit_it(plans, open_store, store):
    headers = {"Authorization": f"Bearer {store.keys.create('tests').secret}"}
    with (
        TestClient(create_app(open_store(max_requests=1)), headers=headers) as api,
        ThreadPoolExecutor() as threads,
    ):
        plans.may_finish.clear()
        first = threads.submit(api.post, "/v1/plans/roof", json=ANA)
        assert plans.has_begun.wait(60)
        second = api.post("/v1/plans/gate", json=ANA)
        plans.may_finish.set()
        assert (first.result().status_code, second.status_code) == (200, 503)
    assert plans.opened() == ["roof-a"]


@pytest.mark.slow
def test_repeat_with_an_idempotency_key_is_replayed(plans, api):
    first, again = (
        api.post("/v1/plans/roof", json=ANA, headers={"Idempotency-Key": "once"}) for _ in range(2)
    )
    assert first.json() == again.json() == {"opened": 1}
    assert again.headers["Idempotent-Replayed"] == "true"
    assert plans.opened() == ["roof-a"]


def client_classes(base=Client):
    for subclass in base.__subclasses__():
        if subclass.__module__.startswith(reticent.__name__):
            yield subclass
            yield from client_classes(subclass)


# unlink shares the request of link.
ONLY_OVER_HTTP = {"ScopeMethods.unlink": {"read_at"}}
METHODS = {
    method.__qualname__: method
    for client in client_classes()
    for method in vars(client).values()
    if hasattr(method, "operation")
}


def means_the_same(request_type, name, default):
    """The models of uploads read None as their own default."""
    return getattr(request_type.model_construct(), name) == default or (
        default is None and request_type.of({name: None}) == request_type.of({})
    )


@pytest.mark.parametrize("name", sorted(METHODS))
def test_signature_matches_its_request_model(name):
    request_type = METHODS[name].operation.request_type
    fields = request_type.model_fields if request_type else {}
    names = set()
    for parameter in list(inspect.signature(METHODS[name]).parameters.values())[1:]:
        if parameter.kind is parameter.VAR_KEYWORD:
            names |= typing.get_args(parameter.annotation)[0].__annotations__.keys()
            continue
        names.add(parameter.name)
        field = fields[parameter.name]
        assert parameter.default is parameter.empty or not field.is_required(), parameter.name
        # The method sends only what its caller gave, so the model's default is the one that applies.
        if parameter.default not in (parameter.empty, ...):
            assert means_the_same(request_type, parameter.name, parameter.default), parameter.name
    assert names == fields.keys() - ONLY_OVER_HTTP.get(name, set())


def test_every_service_that_a_handler_names_exists(store):
    services = transport_of(store).caller.environment.services
    missing = {name: set(declared.service_names) - services.keys() for name, declared in OPERATIONS.items()}
    assert {name: names for name, names in missing.items() if names} == {}
