"""What the command line prints to a terminal."""

import csv
import io
import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.interfaces import RETICENT

TEXT = "Hello \x1b]0;title\x07\x1b[2J \x9b31m \u202eevil\rover"
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def on_terminal(*command):
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        # Linux reports the terminal's closing as an error.
        with suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.slow
def test_csv_export_is_escaped_on_a_terminal_and_exact_in_a_pipe(cli, ana):
    ana.remember(TEXT)
    export = ("privacy", "export", "--user", "ana", "--format", "csv")
    shown = on_terminal(*RETICENT, *export)
    assert r"Hello \x1b]0;title\x07" in shown
    assert not CONTROLS.search(shown)
    assert TEXT in [row["text"] for row in csv.DictReader(io.StringIO(cli(*export), newline=""))]


@pytest.mark.slow
@pytest.mark.usefixtures("cli")
def test_json_export_on_a_terminal_is_escaped_and_stays_the_same_json(ana):
    ana.remember(TEXT)
    shown = on_terminal(*RETICENT, "privacy", "export", "--user", "ana")
    assert not CONTROLS.search(shown)
    assert json.loads(shown)["memories"][0]["text"] == TEXT


@pytest.mark.slow
def test_command_that_prints_raw_text_or_a_warning_is_escaped_too():
    program = f"""
import logging
from reticent.cli import main, memories

@memories.commands.standalone("raw")
def raw():
    print({TEXT!r})
    logging.getLogger("other").warning({TEXT!r})

main()
"""
    shown = on_terminal(sys.executable, "-c", program, "raw")
    assert shown.count(r"Hello \x1b") == 2
    assert not CONTROLS.search(shown)
