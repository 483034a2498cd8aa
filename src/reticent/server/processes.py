"""Runs several servers on one socket, because a Python process uses about one core."""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from reticent.errors import ReticentError, Unavailable
from reticent.telemetry import metrics

# Serves on the socket until SIGINT or SIGTERM, and calls its second argument once it answers.
Serve = Callable[[socket.socket, Callable[[], object]], None]


def run_all(count: int, serve: Serve, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Run `serve`, which must be picklable, in each process. They start and end together, as one server would."""
    context = multiprocessing.get_context("spawn")
    processes: list[BaseProcess] = []
    reports = []
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="reticent-metrics-") as folder:
        os.environ[metrics.SHARED_FOLDER] = folder
        try:
            for _ in range(count):
                report, sender = context.Pipe(duplex=False)
                with sender:
                    process = context.Process(target=_run_one, args=(serve, listener, sender))
                    process.start()
                processes.append(process)
                reports.append(report)
            # Otherwise connections would still be accepted, and left waiting, while the servers stop.
            listener.close()
            with suppress(EOFError):
                for report in reports:
                    if (error := report.recv()) is not None:
                        raise error
                on_ready()
            wait([process.sentinel for process in processes])
        finally:
            _stop(processes)
    if failed := [process.exitcode for process in processes if process.exitcode]:
        raise Unavailable(
            f"A server process ended with the status {failed[0]}, so all stopped. Start it again."
        )


def _stop(processes: list[BaseProcess]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        process.join()


def _run_one(serve: Serve, listener: socket.socket, report: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        serve(listener, lambda: report.send(None))
    except KeyboardInterrupt:
        pass
    except ReticentError as error:
        report.send(error)
        sys.exit(1)
    except Exception as error:  # noqa: BLE001 - multiprocessing would print it unredacted
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
