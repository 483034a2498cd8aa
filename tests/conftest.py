"""Every test runs on a real PostgreSQL, in a tenant or a database of its own."""

import gc
import os
import shutil
import tempfile
import uuid
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psycopg
import pytest

import reticent
from reticent import Reticent
from reticent.db import private
from tests.remote import both_ways
from tests.support import clusters, interfaces, postgres
from tests.support.warm_connections import close_keeping_connections

_HOME = "TESTS_RETICENT_HOME"


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("RETICENT_")]:
        del os.environ[name]
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1", RETICENT_RESIDENT="false")
    if not hasattr(config, "workerinput"):
        home = Path(tempfile.mkdtemp(prefix="reticent-tests-"))
        config.add_cleanup(lambda: (private.stop(home), shutil.rmtree(home)))
        os.environ[_HOME] = str(home)
        clusters.start_chosen(home)
        postgres.make_supabase_roles(private.ensure_running(home))
        with Reticent(home=home, tenant="first", database_url=private.ensure_running(home)) as store:
            store.scope().recall("Get the model before the workers race for it.")
    os.environ["RETICENT_HOME"] = os.environ[_HOME]


def pytest_collection_finish():
    # Otherwise each full collection walks all the modules and collected tests again.
    gc.freeze()


def pytest_report_header():
    with psycopg.connect(private.ensure_running(Path(os.environ[_HOME]))) as connection:
        versions = (
            "SELECT current_setting('server_version'), extversion FROM pg_extension WHERE extname = 'vector'"
        )
        return "PostgreSQL {}, pgvector {}".format(*connection.execute(versions).fetchone())


@pytest.fixture(autouse=True)
def _away_from_any_dotenv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def url():
    """The shared, migrated database."""
    return private.ensure_running(Path(os.environ[_HOME]))


@pytest.fixture
def tenant():
    return f"tenant-{uuid.uuid4()}"


@pytest.fixture
def open_store(url, tenant, request):
    opened, reusable = [], []

    def open_one(database_url=url, **settings):
        opened.append(Reticent(database_url, **{"tenant": tenant, **settings}))
        if database_url == url and not settings and not request.node.get_closest_marker("slow"):
            reusable.append(opened[-1])
        return opened[-1]

    yield open_one
    for store in opened:
        if store in reusable[:1]:
            close_keeping_connections(store)
        else:
            store.close()


def pytest_generate_tests(metafunc):
    if "way" in metafunc.fixturenames and both_ways.includes(metafunc.definition.nodeid):
        metafunc.parametrize("way", ["local", pytest.param("remote", marks=pytest.mark.slow)])


@pytest.fixture
def way():
    return "local"


@pytest.fixture
def store(open_store, way, request):
    """The remote way, its scopes go over HTTP. Its users, projects and so on stay local, for setting up."""
    store = open_store()
    if way == "remote":
        store.scope = request.getfixturevalue("open_remote")(store).scope
    return store


@pytest.fixture
def open_remote(server, monkeypatch):
    """Connects to a store's tenant with a new key."""
    monkeypatch.setenv("no_proxy", "*")
    with ExitStack() as stack:
        yield lambda store, at=server, **key: stack.enter_context(
            reticent.connect(at.address, store.keys.create("remote", **key).secret)
        )


@pytest.fixture
def ana(store):
    return store.scope(user="ana")


@pytest.fixture
def villa(store):
    """Ana and Eli are employees and Max is an admin. Ben and Cat are clients, and Cat is in no project."""
    store.tags.restrict("payroll")
    store.users.put("ana", role="employee", clearances=["payroll"])
    store.users.put("eli", role="employee")
    store.users.put("max", role="admin")
    store.users.put("cat")
    store.projects.put("villa", members=["ana", "eli", "ben"])
    store.projects.put("farm", members=["ana"])
    store.chats.put("owners", participants=["ana", "ben"], project="villa")
    store.chats.put("staff", participants=["ana", "eli"], project="villa")
    return store


@pytest.fixture
def empty_database(url):
    with postgres.database(url) as fresh:
        yield fresh


@pytest.fixture(scope="session")
def hosted_url(url):
    """A database laid out as a host's is: its owner is no superuser, and pgvector is in `extensions`."""
    with postgres.hosted_database(url) as hosted:
        yield hosted


@pytest.fixture(scope="session")
def server(url):
    with interfaces.serving(url) as running:
        yield running


@pytest.fixture
def api(server, store):
    with interfaces.client(
        server, store.keys.create("tests", rights=["read", "write", "admin"]).secret
    ) as client:
        yield client


@pytest.fixture
def connect():
    """Opens a connection that lasts for the test."""
    with ExitStack() as stack:
        yield lambda url: stack.enter_context(psycopg.connect(url, autocommit=True))


@pytest.fixture
def sql(store, connect):
    """Calls a public SQL function through a login that is bound to nothing."""
    return partial(postgres.call, connect(store.keys.create_login("tests").secret))


@pytest.fixture
def cli(url, tenant, monkeypatch, capsys):
    monkeypatch.setenv("RETICENT_DATABASE_URL", url)
    monkeypatch.setenv("RETICENT_TENANT", tenant)
    return interfaces.Cli(monkeypatch, capsys)
