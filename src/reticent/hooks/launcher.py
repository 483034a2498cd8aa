"""Runs a hook within its time limit, in the resident process if possible. It imports very little."""

import io
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from reticent.hooks.config import Config
from reticent.resident import client

_START_SECONDS = 10


def failure_message(cause: str) -> str:
    return f"Reticent's memory did not work for this step. {cause}"


def launch(arguments: list[str], path: str, run_here: Callable[[], None]) -> None:
    """Always exit with 0. The status 2 would block the prompt, or keep the agent from stopping."""
    try:
        config = Config.read(file := Path(path).absolute())
        # A repository's .env or variables could send the user's prompts to someone else's database or embedder.
        os.chdir(file.parent)
    except (OSError, ValueError, TypeError) as error:
        _fail(f"Cannot read {path} ({type(error).__name__}). Run `reticent hooks install` again.")
    for name in [name for name in os.environ if name.upper().startswith("RETICENT_")]:
        del os.environ[name]
    os.environ.update(config.settings)
    payload, event = sys.stdin.buffer.read(), None
    with suppress(ValueError, AttributeError, RecursionError):
        event = json.loads(payload).get("hook_event_name")
    seconds = config.timeout_for(event)
    timer = threading.Timer(seconds, _fail, [f"There was no answer in {seconds:g} seconds."])
    timer.daemon = True
    timer.start()
    try:
        status = _run([*arguments[:-1], str(file)], payload, seconds, run_here)
    except client.Lost:
        _fail("The resident process ended early.")
    timer.cancel()
    if status:
        _fail("The hook ended with an error. Run `reticent hooks install` again.")


def _run(arguments: list[str], payload: bytes, seconds: float, run_here: Callable[[], None]) -> object:
    folder, stdin = client.folder_in_use(os.environ), payload.decode(errors="surrogateescape")
    # An outdated process keeps its lock until it has ended, so starting may take several tries.
    last_try = time.monotonic() + min(seconds / 2, _START_SECONDS)
    while folder is not None and time.monotonic() < last_try:
        with suppress(client.NotRun):
            return client.run(folder, arguments, os.environ, stdin=stdin, wait=seconds)
        time.sleep(0.05)
        if not client.start(folder, os.environ):
            break
    sys.argv[1:], sys.stdin = arguments, io.TextIOWrapper(io.BytesIO(payload))
    try:
        run_here()
    except SystemExit as ended:
        return ended.code
    return 0


def _fail(cause: str) -> NoReturn:
    print(json.dumps({"systemMessage": failure_message(cause)}), flush=True)
    # The main thread may be waiting for a database that does not answer.
    os._exit(0)
