"""Examples marked `python` or `bash` run. Those marked `sh` install things or need an outside service."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, chat_model, docs, interfaces


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in docs.PAGES if docs.blocks(p, language)], ids=lambda p: p.name
    )


@pytest.fixture
def _configured(url, tenant, monkeypatch):
    monkeypatch.setenv("RETICENT_DATABASE_URL", url)
    monkeypatch.setenv("RETICENT_TENANT", tenant)


@pytest.fixture
def server_with_model(url, monkeypatch):
    with chat_model.serving() as model:
        monkeypatch.setenv("RETICENT_LLM_URL", model.url)
        monkeypatch.setenv("RETICENT_LLM_MODEL", "my-model")
        with interfaces.serving(url) as running:
            yield running


@pytest.mark.slow
@pages_with("python")
@pytest.mark.usefixtures("_configured")
def test_python_examples_print_what_they_say(page, capsys, request):
    code = "\n".join(docs.blocks(page, "python"))
    if ".ask(" in code:
        code = code.replace("http://127.0.0.1:8470", request.getfixturevalue("server_with_model").address)
    names = {"__name__": "example"}
    exec(compile(code, str(page), "exec"), names)
    if "store" in names and not names["store"].__class__.__name__.startswith("Async"):
        names["store"].close()
    assert capsys.readouterr().out.splitlines() == docs.promised_output(code)


@pages_with("bash")
@pytest.mark.usefixtures("_configured")
@pytest.mark.slow
def test_shell_examples_print_what_they_say(page, server):
    code = "\n".join(docs.blocks(page, "bash")).replace("http://127.0.0.1:8470", server.address)
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [line for line in docs.promised_output(code) if line not in done.stdout] == []


def links(page):
    """Yield the file and the anchor of each link within the repository."""
    prose = re.sub(r"(?s)```.*?```|`[^`]+`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text().lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_a_heading():
    pages = [*docs.PAGES, *ROOT.glob("*.md"), *ROOT.glob("examples/*/*.md"), ROOT / "benchmarks/README.md"]
    broken = [
        (page.name, target.name, anchor)
        for page in pages
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(ROOT.glob("docs/**/*.md")) - {target for target, _ in links(index)} == {index}
