import json
import tomllib

import pytest

from tests.support import ROOT, node


@pytest.mark.slow
def test_workflows_pass_actionlint():
    assert node.run("actionlint", *ROOT.glob(".github/workflows/*.yml"), cwd=ROOT) == ""


@pytest.mark.parametrize("package", ["n8n", "typescript"])
def test_npm_package_has_the_wheels_version(package):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((ROOT / "integrations" / package / "package.json").read_text())["version"] == version
