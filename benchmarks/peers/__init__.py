"""Each system under test, in a process and an environment of its own."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from benchmarks.peers.environments import RELEASE, ROOT, python_of


@dataclass(frozen=True)
class Kind:
    """`adapter` names the file `<adapter>_system.py`, whose class takes a database URL and the `options`."""

    label: str
    environment: str
    adapter: str
    options: tuple[str, ...] = ()

    @property
    def builds_prompts(self) -> bool:
        return self.adapter == "reticent"


SYSTEMS = {
    "reticent": Kind("Reticent", "reticent", "reticent"),
    RELEASE: Kind(f"Reticent {RELEASE}", RELEASE, "reticent"),
    "hindsight-reranked": Kind("Hindsight, reranked", "hindsight", "hindsight", ("cross_encoder",)),
    "hindsight": Kind("Hindsight, no reranker", "hindsight", "hindsight", ("rrf",)),
    "langgraph": Kind("LangGraph", "langgraph", "langgraph"),
    "mem0": Kind("mem0", "mem0", "mem0"),
}
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "MEM0_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HINDSIGHT_API_OTEL_TRACES_ENABLED": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
# Hindsight reads these on import. Its adapter supplies the embedder and the reranker.
_HINDSIGHT = {
    "HINDSIGHT_API_LLM_PROVIDER": "none",
    "HINDSIGHT_API_EMBEDDINGS_PROVIDER": "custom",
    "HINDSIGHT_API_RERANKER_PROVIDER": "custom",
}


def variables_of(name: str) -> dict[str, str]:
    """Return the environment variables of a system's process. The release must not import today's source."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("HINDSIGHT_")}
    source = "" if name == RELEASE else str(ROOT / "src")
    return {**inherited, **_NO_TELEMETRY, **_HINDSIGHT, "PYTHONPATH": source}


def database_name(name: str, part: str) -> str:
    return re.sub(r"\W", "_", f"{part}_{name}")


class System:
    """Calls the methods of a system's adapter. The process times each call itself."""

    def __init__(self, name: str, url: str, folder: Path) -> None:
        self.name = name
        kind = SYSTEMS[name]
        self._process = subprocess.Popen(
            [
                python_of(kind.environment),
                Path(__file__).with_name("worker.py"),
                kind.adapter,
                url,
                *kind.options,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**variables_of(name), "MEM0_DIR": str(folder)},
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
