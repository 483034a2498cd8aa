"""Adds the hooks to Claude Code's settings file, and removes them. All else in the file stays as it is."""

import hashlib
import json
import math
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from reticent.errors import InvalidInput
from reticent.hooks.config import Config

_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")
_ARGUMENTS = ("-m", "reticent", "hooks", "run", "claude-code")
_OWN_COMMAND = re.compile(rf" {' '.join(_ARGUMENTS)} (.+) \|\| exit 1$")
_CONFIG_NAME = re.compile(r"claude-code-[0-9a-f]{12}\.json")
# Claude Code's own limit is a little later than ours, so that ours can say what happened.
_SPARE_SECONDS = 5


def default_settings_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "settings.json"


def install(file: Path, home: Path, config: Config) -> None:
    settings, text = _read(file)
    name = hashlib.sha256(os.fsencode(file.resolve())).hexdigest()[:12]
    config_file = home / "hooks" / f"claude-code-{name}.json"
    # -P keeps the repository's modules from being imported. The status 2 would block the agent.
    command = f"{shlex.join([sys.executable, '-P', *_ARGUMENTS, str(config_file)])} || exit 1"
    earlier = _remove_hooks(settings)
    for event in _EVENTS:
        timeout = math.ceil(config.timeout_for(event)) + _SPARE_SECONDS
        hook = {"type": "command", "command": command, "timeout": timeout}
        settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})
    _write(config_file, json.dumps(config._asdict(), indent=2), folder_mode=0o700)
    _write(file, _formatted_like(text, settings))
    _remove_configs(earlier - {config_file})


def uninstall(file: Path) -> bool:
    """Return whether the file had the hooks."""
    settings, text = _read(file)
    if configs := _remove_hooks(settings):
        _write(file, _formatted_like(text, settings))
        _remove_configs(configs)
    return bool(configs)


def _read(file: Path) -> tuple[dict[str, Any], str]:
    try:
        text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
        settings = json.loads(text) if text.strip() else {}
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read {file}, so it was not changed: {error}.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not (isinstance(hooks, dict) and all(isinstance(hooks.get(event, []), list) for event in _EVENTS)):
        raise InvalidInput(f"{file} is not laid out as Claude Code's settings are, so it was not changed.")
    return settings, text


def _remove_hooks(settings: dict[str, Any]) -> set[Path]:
    """Remove our hooks, and each container that this empties. Return the config files that they named."""
    configs, hooks = set(), settings.get("hooks", {})
    for event in _EVENTS:
        for group in list(hooks.get(event, [])):
            for hook in list(group.get("hooks") or ()) if isinstance(group, dict) else ():
                if isinstance(hook, dict) and (own := _OWN_COMMAND.search(str(hook.get("command")))):
                    configs.add(Path(shlex.split(own[1])[0]))
                    group["hooks"].remove(hook)
                    if not group["hooks"]:
                        hooks[event].remove(group)
                    if not hooks[event]:
                        del hooks[event]
    if configs and not hooks:
        del settings["hooks"]
    return configs


def _remove_configs(files: set[Path]) -> None:
    for file in files:
        if _CONFIG_NAME.fullmatch(file.name):
            file.unlink(missing_ok=True)
            shutil.rmtree(file.with_suffix(".sessions"), ignore_errors=True)


def _formatted_like(original: str, settings: dict[str, Any]) -> str:
    """Keep the indentation and the line ends, so that a file under version control shows only our change."""
    indent = re.search(r"^[ \t]+", original, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
    text += "" if original.endswith("}") else "\n"
    return text.replace("\n", "\r\n") if "\r\n" in original else text


def _write(file: Path, text: str, folder_mode: int = 0o777) -> None:
    """Replace the file in one step. A link stays a link, and a new file is its owner's alone."""
    file = file.resolve()
    try:
        file.parent.mkdir(folder_mode, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            (new := Path(folder, file.name)).touch(0o600)
            new.write_bytes(text.encode(errors="backslashreplace"))
            if file.exists():
                shutil.copymode(file, new)
            new.replace(file)
    except OSError as error:
        raise InvalidInput(f"Cannot write {file}: {error.strerror}.") from None
