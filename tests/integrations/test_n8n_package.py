"""The packed n8n package, without n8n."""

import json
import tarfile

import pytest

from tests.support import node
from tests.support.n8n import PACKAGE

pytestmark = pytest.mark.slow

# The scanner's own command reads only published packages. These are the two analyses that it runs on one.
_SCAN = """
const [scanner, source, packed] = process.argv.slice(1);
const { analyzePackage, SOURCE_FILE_PATTERNS } = await import(scanner);
const ofSource = await analyzePackage(source, SOURCE_FILE_PATTERNS);
console.log(JSON.stringify([ofSource, await analyzePackage(packed, ['**/*.js', 'package.json'])]));
"""
# n8n's part: a request that gets no answer. The interval stands for its open socket.
_UNANSWERED = """
const socket = setInterval(() => {}, 1000);
const context = {
  getCredentials: () => ({ baseUrl: 'unused' }),
  getWorkflow: () => ({}),
  getExecutionId: () => 1,
  helpers: { httpRequestWithAuthentication: () => new Promise(() => setImmediate(gc)) },
};
require('./dist/lib/request').request(context, { path: '/', timeout: 20.5 })
  .catch((error) => console.log(error.message))
  .finally(() => clearInterval(socket));
"""


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("n8n")
    source = node.copy_package(PACKAGE, folder / "source")
    # The release workflow names the author in this way.
    node.run("npm", "pkg", "set", "author.name=Tests", "author.email=tests@example.org", cwd=source)
    node.run("npm", "pack", "--offline", "--pack-destination", folder, cwd=source)
    with tarfile.open(next(folder.glob("*.tgz"))) as tarball:
        tarball.extractall(folder, filter="data")
    return folder / "package"


def test_sources_and_tarball_pass_n8ns_linter(packed):
    # The scanner pins older rules, and a TypeScript that its parser does not support.
    overrides = {"@n8n/eslint-plugin-community-nodes": "0.36.0", "typescript": "5.9.3"}
    tools = node.modules("n8n-scanner", {"@n8n/scan-community-package": "0.32.0"}, overrides=overrides)
    scanner = tools / "@n8n/scan-community-package/scanner/scanner.mjs"
    source = packed.with_name("source")
    printed = node.run("node", "--input-type=module", "-e", _SCAN, scanner, source, packed, cwd=packed)
    assert json.loads(printed) == [{"passed": True}] * 2, printed


def test_tarball_has_the_files_that_it_declares(packed):
    declared = json.loads((packed / "package.json").read_text())["n8n"]
    files = [*declared["credentials"], *declared["nodes"], "dist/nodes/reticent.svg"]
    assert [name for name in files if not (packed / name).is_file()] == []


def test_unanswered_request_ends_at_its_deadline(packed):
    assert "did not answer within 20.5 ms" in node.run("node", "--expose-gc", "-e", _UNANSWERED, cwd=packed)
