import json
import os
import subprocess
import uuid

import pytest

from tests.support import resident


class ClaudeCode:
    """Runs the installed hooks as Claude Code's hook reference describes: by a shell, with JSON on standard input."""

    def __init__(self, settings, folder):
        self.settings, self.folder, self.session = settings, folder, str(uuid.uuid4())

    def new_session(self, folder=None):
        return ClaudeCode(self.settings, folder or self.folder)

    def send(self, event, stdin, **env):
        hook = json.loads(self.settings.read_text())["hooks"][event][-1]["hooks"][0]
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(self.folder), **env}
        done = subprocess.run(
            hook["command"], shell=True, input=stdin, capture_output=True, cwd=self.folder, env=env
        )
        # Any other status is an error, and 2 would block the agent. So would these two fields.
        assert done.returncode == 0, done.stderr
        output = json.loads(done.stdout)
        assert not {"decision", "continue"} & set(output)
        assert output.get("hookSpecificOutput", {"hookEventName": event})["hookEventName"] == event
        return Output(output)

    def fire(self, event, env=None, **fields):
        common = {
            "session_id": self.session,
            "transcript_path": str(self.folder / "transcript.jsonl"),
            "cwd": str(self.folder),
            "permission_mode": "default",
            "hook_event_name": event,
        }
        return self.send(event, json.dumps(common | fields).encode(), **env or {})

    def start(self):
        return self.fire("SessionStart", source="startup", model="claude-sonnet")

    def prompt(self, text, **fields):
        return self.fire("UserPromptSubmit", **{"prompt": text, "prompt_id": str(uuid.uuid4())} | fields)

    def stop(self, answer, **fields):
        return self.fire("Stop", stop_hook_active=False, last_assistant_message=answer, **fields)

    def turn(self, text, answer):
        output = self.prompt(text)
        assert self.stop(answer).notice == ""
        return output


class Output:
    def __init__(self, output):
        self.context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
        self.notice = output.get("systemMessage", "")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    with resident.home_in(tmp_path_factory.mktemp("hooks")) as home:
        yield home


@pytest.fixture
def repository(tmp_path):
    def create(name, remote=None):
        subprocess.run(["git", "init", "-q", folder := tmp_path / name], check=True)
        if remote:
            subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)
        return folder

    return create


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    return tmp_path / "claude/settings.json"


@pytest.fixture
def install(cli, home, settings, repository, monkeypatch):
    monkeypatch.setenv("RETICENT_HOME", str(home))
    monkeypatch.delenv("RETICENT_RESIDENT")
    monkeypatch.setenv("no_proxy", "*")
    folder = repository("shop", "git@example.org:acme/shop.git")

    def install(*flags):
        cli("hooks", "install", "claude-code", "--user", "ana", "--timeout", "300", *flags)
        return ClaudeCode(settings, folder)

    return install


@pytest.fixture
def claude(install):
    return install()
