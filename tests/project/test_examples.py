import re
import runpy

import pytest

from tests.support import ROOT, docs


@pytest.mark.parametrize("name", ["property", "journal", "planning"])
def test_example_prints_what_its_readme_says(name, url, monkeypatch, capsys):
    monkeypatch.setenv("RETICENT_DATABASE_URL", url)
    (shown,) = docs.blocks(ROOT / "examples" / name / "README.md", "sh")
    runpy.run_path(str(ROOT / shown.split()[1]), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(".*".join(map(re.escape, docs.promised_output(shown))), printed, re.DOTALL), printed
    assert "sourdough" not in printed
