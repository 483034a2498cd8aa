"""Names the project that a folder belongs to."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

# The path of https://token@host/acme/shop.git or of git@host:acme/shop.git. A remote on disk does not match.
_REMOTE_PATH = re.compile(r"(?:(?!file:)\w[\w+]*://[^/]+/|[^/]+:(?!//))/*([^?#]+?)(?:\.git)?/*(?:[?#].*)?")


def project_of(folder: Path) -> str:
    """Clones, worktrees and subfolders of one repository get one name. Unrelated folders never share one."""
    lines = _git(folder, "config", "--local", "--get-regexp", r"^(reticent\.project|remote\.origin\.url)$")
    config = {name: value for name, _, value in (line.partition(" ") for line in lines)}
    if name := config.get("reticent.project"):
        return name
    if remote := _REMOTE_PATH.fullmatch(config.get("remote.origin.url", "")):
        return remote[1].lower()
    root = folder.resolve()
    for line in _git(folder, "rev-parse", "--git-common-dir"):
        root = (folder / line).resolve()
    root = root.parent if root.name == ".git" else root
    name = os.fsencode(root.name).decode(errors="replace")[:100]
    return f"{name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def _git(folder: Path, *arguments: str) -> list[str]:
    """Return no lines if git is missing, or the folder is in no repository."""
    # GIT_DIR, which is set when the agent runs inside a git hook, would override the folder.
    environment = {name: value for name, value in os.environ.items() if name != "GIT_DIR"}
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], env=environment, capture_output=True)
    except FileNotFoundError:
        return []
    return os.fsdecode(done.stdout).splitlines()
