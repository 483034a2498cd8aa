"""Each system under test, in a process and an environment of its own."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any, Self

import platformdirs

ROOT = Path(__file__).parents[2]

# Peers call Reticent's own embedder, so that the model and its speed are the same for all.
_EMBEDDER = ["onnxruntime", "tokenizers", "huggingface-hub", "numpy", "platformdirs", "psycopg[binary,pool]"]
PACKAGES = {"langgraph": ["langgraph-checkpoint-postgres==3.2.0"], "mem0": ["mem0ai==2.2.1"]}
_NO_TELEMETRY = {
    "MEM0_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


class System:
    """Calls the methods of the class in `<name>_system.py`. The process times each call itself."""

    def __init__(self, name: str, url: str, folder: Path) -> None:
        self.name = name
        env = {**os.environ, **_NO_TELEMETRY, "MEM0_DIR": str(folder), "PYTHONPATH": str(ROOT / "src")}
        self._process = subprocess.Popen(
            [_python(name), Path(__file__).with_name("worker.py"), name, url],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env=env,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def each(self, method: str, calls: list[list[Any]]) -> list[tuple[float, Any]]:
        """Return the seconds and the result of each call."""
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps([method, calls]), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"{self.name} failed, for the reason above.")
        return [(seconds, result) for seconds, result in json.loads(line)]


def _python(name: str) -> Path:
    if name not in PACKAGES:
        return Path(sys.executable)
    folder = platformdirs.user_cache_path("reticent") / "peers" / name
    python, mark, wanted = folder / "bin/python", folder / "installed", PACKAGES[name] + _EMBEDDER
    if not (python.exists() and mark.exists() and mark.read_text().split() == wanted):
        print(f"Installing {name} in {folder} ...", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", str(python)]
        subprocess.run([*pip, "install", "--quiet", *wanted], check=True, stdout=sys.stderr)
        mark.write_text(" ".join(wanted))
    return python
