"""Whole commands, from the start of the process to its end: `reticent recall` beside release 0.1.0's, and the hooks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bench import in_turns, say, summary
from reticent.evaluation.cases import Case

_QUESTIONS, _WARM_UPS = 20, 3
# A coding agent's closing message is longer than a chat's.
_ANSWER_CHARACTERS = 1_500

Command = Callable[..., None]


def run(cases: list[Case]) -> dict[str, Any]:
    """Each release has a home of its own, with default settings, and the first case's messages."""
    # It imports pytest, which the other parts do without.
    from tests.release.releases import RELEASES

    say("Commands, beside release 0.1.0")
    case = cases[0]
    with tempfile.TemporaryDirectory(prefix="reticent-shell-") as name, ExitStack() as stack:
        folder = Path(name)
        pythons = {"0.1.0": RELEASES[0].install(folder).python, "now": sys.executable}
        commands = {release: _command(python, folder, release) for release, python in pythons.items()}
        lines = [
            json.dumps({"content": m.text, "speaker": m.speaker, "session": str(m.session)})
            for m in case.messages
        ]
        for reticent in commands.values():
            stack.callback(reticent, "db", "stop")
            reticent("add-messages", "-", "--user", "ana", stdin="\n".join(lines))
            for number in range(_WARM_UPS):
                reticent("recall", f"warm up {number}", "--user", "ana")
        recalls = {
            release: partial(lambda run, question: run("recall", question.text, "--user", "ana"), reticent)
            for release, reticent in commands.items()
        }
        timed = in_turns(recalls, case.questions[:_QUESTIONS])
        recall = {release: summary(seconds for seconds, _ in rows) for release, rows in timed.items()}
        return {
            "messages": len(lines),
            "recall": recall,
            "recall_ratio": recall["now"]["median_ms"] / recall["0.1.0"]["median_ms"],
            "hooks": _hooks(commands["now"], folder, case),
        }


def _command(python: str | Path, folder: Path, release: str) -> Command:
    env = {name: value for name, value in os.environ.items() if not name.startswith("RETICENT_")}
    env["RETICENT_HOME"] = str(folder / f"home-{release}")
    if python != sys.executable:
        env.pop("PYTHONPATH", None)
    # Run by root, PostgreSQL has another user id, which must reach its folder.
    folder.chmod(0o711)

    def reticent(*arguments: str, stdin: str = "") -> None:
        command = [str(python), "-m", "reticent", *arguments]
        subprocess.run(
            command, input=stdin, env=env, cwd=folder, text=True, check=True, stdout=subprocess.PIPE
        )

    return reticent


def _hooks(reticent: Command, folder: Path, case: Case) -> dict[str, dict[str, float]]:
    settings = folder / "settings.json"
    reticent(
        "hooks", "install", "claude-code", "--user", "ana", "--settings", str(settings), "--timeout", "60"
    )
    command = json.loads(settings.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    prose = " ".join(message.text for message in case.messages)
    times: dict[str, list[float]] = {}
    for number, question in enumerate(case.questions[: _WARM_UPS + _QUESTIONS]):
        events = {
            "SessionStart": {"source": "startup"},
            "UserPromptSubmit": {"prompt": question.text},
            "Stop": {"last_assistant_message": prose[number * _ANSWER_CHARACTERS :][:_ANSWER_CHARACTERS]},
        }
        for event, fields in events.items():
            payload = json.dumps(
                {"hook_event_name": event, "session_id": "one", "cwd": str(folder), **fields}
            )
            began = time.perf_counter()
            output = subprocess.check_output(command, shell=True, input=payload, text=True)
            times.setdefault(event, []).append(time.perf_counter() - began)
            if "did not work" in json.loads(output).get("systemMessage", ""):
                raise SystemExit(output)
    return {event: summary(seconds[_WARM_UPS:]) for event, seconds in times.items()}
