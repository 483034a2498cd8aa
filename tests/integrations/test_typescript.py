"""The TypeScript package: its sources, and its packed tarball in an application, against a real server."""

import json
import random
import re
import shutil
import tarfile

import pytest

import reticent
from tests.support import ROOT, chat_model, docs, interfaces, node, typescript

pytestmark = pytest.mark.slow

GUIDE = "\n".join(docs.blocks(ROOT / "docs/guides/typescript.md", "ts"))
APPLICATION = {
    **typescript.MANIFEST["dependencies"],
    **{name: typescript.MANIFEST["devDependencies"][name] for name in ("ai", "zod")},
    "@ai-sdk/openai-compatible": "3.0.103",
    "@types/node": "22.20.8",
    "deno": "2.9.6",
    "esbuild": "0.28.2",
    "workerd": "1.20261217.1",
}
WORKER = """using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "internet", network = (allow = ["local"])),
  (name = "main", worker = (
    compatibilityDate = "2025-01-01",
    modules = [(name = "worker.js", esModule = embed "worker.js")],
    bindings = [%s])),
]);
"""
EVERY_PART = '["All is well.",["All ","is well."],true,4]'


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return typescript.checkout(tmp_path_factory.mktemp("typescript"))


@pytest.fixture(scope="module")
def app(package, tmp_path_factory):
    """A project that has the tarball in its own node_modules, and other packages in its parent's."""
    parent = tmp_path_factory.mktemp("application")
    (parent / "node_modules").symlink_to(node.modules("application", APPLICATION))
    folder = shutil.copytree(package / "test", parent / "app")
    node.run("npm", "pack", "--offline", "--pack-destination", parent, cwd=package)
    with tarfile.open(next(parent.glob("reticent-*.tgz"))) as packed:
        packed.extractall(parent, filter="data")
    (folder / "node_modules").mkdir()
    (parent / "package").rename(folder / "node_modules/reticent")
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "guide.ts").write_text(GUIDE)
    return folder


@pytest.fixture(scope="module")
def served(url):
    with (
        chat_model.serving() as model,
        interfaces.serving(url, RETICENT_LLM_URL=model.url, RETICENT_LLM_MODEL="my-model") as server,
    ):
        yield server, model


@pytest.fixture
def model(served):
    served[1].reset()
    return served[1]


@pytest.fixture
def env(served, model, open_store):
    key = open_store().keys.create("typescript", rights=["read", "write", "admin"]).secret
    with interfaces.client(served[0], key) as api:
        # The first call loads the embedder, which on a busy machine outlasts the middleware's time-out.
        api.post("/v1/context", json={"query": "anything", "service": True}).raise_for_status()
    return {"RETICENT_URL": served[0].address, "RETICENT_KEY": key, "LLM_URL": model.url}


def test_generated_types_match_the_openapi_document(package, tmp_path):
    typescript.generate(package, tmp_path)
    stale = [
        f.name for f in tmp_path.iterdir() if f.read_text() != (typescript.GENERATED / f.name).read_text()
    ]
    assert not stale, "The HTTP API has changed. Run: scripts/types"


def test_sources_pass_eslint(package):
    assert node.run("node_modules/.bin/eslint", "--max-warnings=0", cwd=package) == ""


def test_tests_guide_and_stock_generated_types_compile(package, app):
    tools = package / "node_modules/.bin"
    node.run(tools / "openapi-typescript", "openapi.json", "-o", app / "stock-types.ts", cwd=package)
    assert node.run(tools / "tsc", cwd=app) == ""


@pytest.mark.parametrize("name", ["client", "ai"])
def test_in_node(app, env, name):
    assert "# fail 0" in node.run("node", "--test", "--test-reporter=tap", f"{name}.test.ts", cwd=app, **env)


def test_window_in_node(app):
    chance, words = (
        random.Random(1),
        ["Hello", "größer", "東京", "4711", "<|endoftext|>", "🙂", "\n", "a && b"],
    )
    cases = []
    for _ in range(200):
        messages = [{"role": "system", "content": "Be brief."}] + [
            {"role": role, "content": " ".join(chance.choices(words, k=chance.randint(1, 30)))}
            for role in chance.choices(["user", "assistant"], k=chance.randint(0, 12))
        ]
        max_tokens = chance.randint(10, 400)
        cases.append([messages, max_tokens, reticent.window(messages, max_tokens=max_tokens)])
    (app / "windows.json").write_text(json.dumps(cases))
    assert "# fail 0" in node.run("node", "--test", "--test-reporter=tap", "window.test.ts", cwd=app)


def test_guide_prints_what_it_says(app, env, model):
    printed = node.run("node", "guide.ts", cwd=app, **env)
    assert printed.splitlines() == re.findall(r"^// > (.*)$", GUIDE, re.MULTILINE)
    assert "peanuts" in model.requests[1]["messages"][0]["content"]


def test_on_deno(app, env, model, tmp_path):
    (app / "deno.js").write_text(
        "import main from './runtimes.ts'; await main.test(null, Deno.env.toObject());"
    )
    deno = [
        app.parent / "node_modules/.bin/deno",
        "run",
        "--no-remote",
        "--allow-env",
        "--allow-sys=hostname",  # The AI SDK reads it.
        "--allow-net=127.0.0.1",
    ]
    assert EVERY_PART in node.run(*deno, "deno.js", cwd=app, DENO_DIR=str(tmp_path), NO_PROXY="*", **env)
    assert "serviced in March" in str(model.requests[0])


def test_on_workerd_without_node_compatibility(app, env, model):
    tools = app.parent / "node_modules/.bin"
    bundle = ["--bundle", "--format=esm", "--conditions=workerd", "--outfile=worker.js"]
    node.run(tools / "esbuild", "runtimes.ts", *bundle, cwd=app)
    bindings = ", ".join(f'(name = "{name}", text = "{value}")' for name, value in env.items())
    (app / "worker.capnp").write_text(WORKER % bindings)
    assert EVERY_PART in node.run(tools / "workerd", "test", "worker.capnp", cwd=app)
    assert "serviced in March" in str(model.requests[0])
