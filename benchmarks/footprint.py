"""Loading against the embedder's own rate, the memory of a server, and the size of an install."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.bench import Server, say
from benchmarks.peers import ROOT
from reticent import Reticent
from reticent.evaluation import measure
from reticent.evaluation.cases import Case
from reticent.providers.embedding import EmbeddingModel
from reticent.settings import Settings


def loading(server: Server, cases: list[Case]) -> dict[str, float]:
    """Case by case, in turns: the embedder alone on the same parts and all cores, then add_messages."""
    say("Loading beside the embedder alone")
    embedding = EmbeddingModel(Settings.of({}))
    alone = whole = 0.0
    with Reticent(server.database("loading"), tenant="default") as store:
        store.scope(user="warm").remember("Load the model before the clock starts.")
        for number, case in enumerate(cases):
            parts = [
                part for message in case.messages for part in embedding.parts(message.text, message.speaker)
            ]
            began = time.perf_counter()
            embedding.texts(parts)
            between = time.perf_counter()
            measure.load(store.scope(user=f"user{number}"), case)
            alone, whole = alone + between - began, whole + time.perf_counter() - between
    count = sum(len(case.messages) for case in cases)
    return {"embedder_per_second": count / alone, "per_second": count / whole}


def serving_megabytes(url: str, user: str, cases: list[Case]) -> float:
    """Return the peak resident memory of a server that answered every question, eight at a time."""
    say("Serving")
    with Reticent(url, tenant="default") as store:
        key = store.keys.create("benchmark").secret
    env = {**os.environ, "RETICENT_DATABASE_URL": url, "RETICENT_LOG_LEVEL": "warning"}
    command = [sys.executable, "-m", "reticent", "serve", "--port", "0"]
    with subprocess.Popen(
        command, env=env, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as process:
        assert process.stderr
        address = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def post(route: str, body: dict[str, Any]) -> None:
            headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
            request = urllib.request.Request(f"{address}/v1/{route}", json.dumps(body).encode(), headers)
            opener.open(request).close()

        try:
            with ThreadPoolExecutor(9) as pool:
                messages = [{"content": message.text} for message in cases[0].messages]
                calls = [pool.submit(post, "messages", {"user": "writer", "messages": messages})]
                calls += [
                    pool.submit(post, "recall", {"user": user, "query": question.text})
                    for case in cases
                    for question in case.questions
                ]
                for call in calls:
                    call.result()
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.terminate()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def install_megabytes() -> float:
    say("Installing")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [
            sys.executable,
            "-m",
            "pip",
            "--python",
            f"{folder}/bin/python",
            "install",
            "--quiet",
            str(ROOT),
        ]
        subprocess.run(pip, check=True, capture_output=True)
        return sum(file.lstat().st_size for file in Path(folder, "lib").rglob("*")) / 1e6
