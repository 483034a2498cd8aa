"""Opens the hooks' store, and keeps it open between hooks in the resident process."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager

from reticent.hooks.config import Config
from reticent.remote.store import RemoteReticent, connect
from reticent.scope import Scope
from reticent.store import Reticent, create_unopened
from reticent.store_methods import StoreMethods

_open: list[tuple[Config, Reticent | RemoteReticent]] = []


@contextmanager
def store_for(config: Config) -> Iterator[StoreMethods[Scope]]:
    """The caller's environment must hold the config's settings. After a failure, the next hook connects anew."""
    if not _open or _open[0][0] != config:
        close()
        _open.append((config, _open_store(config)))
    store = _open[0][1]
    try:
        yield store.authenticate(config.key) if config.key and isinstance(store, Reticent) else store
    except BaseException:
        close()
        raise


@atexit.register
def close() -> None:
    while _open:
        _open.pop()[1].close()


def _open_store(config: Config) -> Reticent | RemoteReticent:
    if config.url is not None:
        return connect(config.url, config.key or "", timeout=config.timeout_for("SessionStart"))
    # In an outage, the result cache could return what another process has forgotten.
    return create_unopened("cli", {"tenant": config.settings.get("RETICENT_TENANT"), "result_cache": False})
