import json
import subprocess
import sys

import pytest

from tests.integrations.n8n.building import node, workflow
from tests.support import ROOT
from tests.support.n8n import PACKAGE


def export(*arguments):
    return subprocess.run([sys.executable, ROOT / "scripts/export-workflow", *arguments], capture_output=True)


@pytest.mark.parametrize("file", sorted(PACKAGE.glob("workflows/*.json")), ids=lambda file: file.stem)
def test_shipped_workflows_are_as_the_export_writes_them(file):
    assert export(file).stdout == file.read_bytes()


def test_nothing_of_the_instance_is_exported(tmp_path):
    hook = node("Hook", "webhook", credentials={"key": {"name": "private"}}) | {"webhookId": "private"}
    extras = {
        "meta": {"instanceId": "private"},
        "staticData": "private",
        "settings": {"errorWorkflow": "private"},
    }
    (file := tmp_path / "in.json").write_text(json.dumps([workflow([{"user": "private"}], hook) | extras]))
    exported = export(file).stdout
    assert [one["name"] for one in json.loads(exported)["nodes"]] == ["Start", "Hook"]
    assert b"private" not in exported


TYPED_KEY = node("Call", "httpRequest", headers=[{"name": "Authorization", "value": "Bearer abc"}])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(workflow([], TYPED_KEY)), b"Move that to a credential"),
        ("{", b"not one"),
        ("[]", b"not one"),
    ],
    ids=["typed key", "half", "none"],
)
def test_a_refusal_leaves_the_old_file(tmp_path, content, cause):
    (file := tmp_path / "in.json").write_text(content)
    (old := tmp_path / "out.json").write_text("old")
    done = export(file, old)
    assert (done.returncode, old.read_text()) == (1, "old")
    assert cause in done.stderr
