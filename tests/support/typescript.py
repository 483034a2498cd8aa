"""Builds the TypeScript package. Run as a program, it regenerates the package's types."""

import json
import tempfile
from pathlib import Path

from reticent.server.app import create_app
from reticent.store import create_unopened
from tests.support import ROOT, node

PACKAGE = ROOT / "integrations/typescript"
MANIFEST = json.loads((PACKAGE / "package.json").read_text())
GENERATED = PACKAGE / "src/generated"


def checkout(folder):
    """Return a copy of the package with its tools installed, and today's OpenAPI document as `openapi.json`."""
    copy = node.copy_package(PACKAGE, folder / "package")
    tools = node.modules("typescript", MANIFEST["dependencies"] | MANIFEST["devDependencies"])
    (copy / "node_modules").symlink_to(tools)
    with create_unopened("tests", {}) as store:
        (copy / "openapi.json").write_text(json.dumps(create_app(store).openapi()))
    return copy


def generate(copy, target):
    node.run("node", "scripts/generate.js", "openapi.json", target, cwd=copy)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        generate(checkout(Path(temporary)), GENERATED)
