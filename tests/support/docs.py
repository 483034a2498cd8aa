"""The examples in the docs."""

import re

from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def promised_output(code):
    """A line that starts with `# >` says what the example prints."""
    return re.findall(r"^\s*# > (.*)$", code, re.MULTILINE)
