"""Keeps a scope's documents in step with a folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reticent.core.client import Client, invoke
from reticent.documents.models import IngestReport, IngestRequest
from reticent.documents.operations import sync_folder
from reticent.errors import InvalidInput
from reticent.files import paths

_POLL_SECONDS = 1.0


def watch_folder(
    scope: Client,
    path: Path,
    options: dict[str, Any],
    rules_file: Path | None,
    read_rules: Callable[[Path], object],
) -> Iterator[IngestReport]:
    """Ingest a folder with the `options` of `ingest`, and again whenever it or its rules change, without end."""
    rules = IngestRequest.of(options).rules
    if (folder := paths.folder_of(path)) is None:
        raise InvalidInput(f"{path} is not a folder, and only a folder can be watched.")
    signatures: dict[str, tuple[int, ...]] = {}
    for walk in _walks_after_changes(folder, rules_file):
        # A pipe can be read only once. A rules file that is gone or invalid ends the watch, with its error.
        if rules_file and not rules_file.is_fifo():
            new_rules = IngestRequest.of({"rules": read_rules(rules_file)}).rules
            if new_rules != rules:
                signatures, rules = {}, new_rules
        unchanged = {name for name, signature in walk.signatures.items() if signatures.get(name) == signature}
        yield invoke(
            scope, sync_folder, **options | {"rules": rules}, path=folder, walk=walk, unchanged=unchanged
        )
        # What is forgotten while the watch runs stays forgotten.
        signatures, options = walk.signatures, options | {"bring_back": None}


def _walks_after_changes(folder: Path, rules_file: Path | None) -> Iterator[paths.Walk]:
    """Yield the folder now, and after each change to it or its rules, once two polls in a row agree."""
    yielded = previous = _poll(folder, rules_file)
    yield yielded[0]
    while True:
        time.sleep(_POLL_SECONDS)
        current = _poll(folder, rules_file)
        if current == previous != yielded:
            yielded = current
            yield current[0]
        previous = current


def _poll(folder: Path, rules_file: Path | None) -> tuple[paths.Walk, bytes | None]:
    rules = None
    with suppress(OSError):
        rules = rules_file.read_bytes() if rules_file and rules_file.is_file() else None
    return paths.walk(folder), rules
