import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import reticent


def test_each_public_name_is_the_one_that_type_checkers_are_shown():
    shown = {
        alias.name: getattr(import_module("." * node.level + node.module, "reticent"), alias.name)
        for node in ast.walk(ast.parse(Path(reticent.__file__).with_suffix(".pyi").read_text()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    assert {name: getattr(reticent, name) for name in reticent.__all__} == shown


@pytest.mark.slow
def test_local_store_does_not_load_the_remote_one():
    code = "from reticent import Reticent; import sys; print('reticent.remote' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"
