"""The peers' virtual environments. Each is built on first use and kept in the user's cache folder."""

import importlib.metadata
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import platformdirs

from benchmarks.bench import say

ROOT = Path(__file__).parents[2]

RELEASE = "0.1.0"
_RELEASE_COMMIT = "2c3e942f253ca737d5183eb5b8f18ca21574f3e3"
_PEERS = {
    "langgraph": ["langgraph-checkpoint-postgres==3.2.0"],
    "mem0": ["mem0ai==2.2.1"],
    # The makers' package without PyTorch. It has the same engine as hindsight-api.
    # Its search by date fails on dateparser 1.5.
    "hindsight": ["hindsight-api-slim==1.1.0", "dateparser==1.4.2"],
}
# Peers call Reticent's own embedder on the same runtime, so that the model and its speed are the same for all.
_SHARED = (
    "huggingface-hub",
    "lazy-loader",
    "numpy",
    "onnxruntime",
    "platformdirs",
    "psycopg",
    "psycopg-binary",
    "psycopg-pool",
    "pydantic-settings",
    "regex",
    "safetensors",
    "tokenizers",
)


def python_of(name: str) -> Path:
    """Return the interpreter of `reticent` (this one), of the release or of a peer."""
    if name == "reticent":
        return Path(sys.executable)
    folder = platformdirs.user_cache_path("reticent") / "peers" / name
    python, record = folder / "bin/python", folder / "installed"
    shared = [f"{package}=={importlib.metadata.version(package)}" for package in _SHARED]
    wanted = [_RELEASE_COMMIT] if name == RELEASE else [*_PEERS[name], *shared]
    if not (python.exists() and record.exists() and record.read_text().split() == wanted):
        say(f"Installing {name} in {folder} ...")
        venv.create(folder, clear=True, symlinks=True)
        if name == RELEASE:
            source = _export_release(folder / "source")
            _install(python, f"{source}[server]", "--constraint", str(source / "requirements-dev.txt"))
        else:
            # In two steps, because Hindsight's LiteLLM, which it never imports here, asks for an older `tokenizers`.
            _install(python, *_PEERS[name])
            _install(python, *shared)
        record.write_text(" ".join(wanted))
    return python


def _export_release(source: Path) -> Path:
    archive = subprocess.run(["git", "-C", ROOT, "archive", _RELEASE_COMMIT], capture_output=True)
    if archive.returncode:
        raise SystemExit(
            f"This copy of the project has no git history with release {RELEASE}. Use a full clone, or choose "
            "other systems with --system."
        )
    source.mkdir()
    subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
    return source


def _install(python: Path, *arguments: str) -> None:
    # Hindsight has about 200 dependencies, which take pip minutes and uv seconds.
    if uv := shutil.which("uv"):
        command = [uv, "pip", "install", "--python", str(python)]
    else:
        command = [
            sys.executable,
            "-m",
            "pip",
            "--disable-pip-version-check",
            "--python",
            str(python),
            "install",
        ]
    subprocess.run([*command, "--quiet", *arguments], check=True, stdout=sys.stderr)
