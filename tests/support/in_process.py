"""The HTTP server in a thread of the test's own process, where a test can hold up its work."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn

from reticent.server import run as servers
from reticent.server.app import create_app


@contextmanager
def serving(store):
    listener, app = servers.listen("127.0.0.1", 0), create_app(store)
    server = uvicorn.Server(uvicorn.Config(app, access_log=False, log_config=None))
    (thread := threading.Thread(target=server.run, args=[[listener]])).start()
    try:
        yield SimpleNamespace(address=servers.address(listener), held=lambda: app.state.admission._held)
    finally:
        server.should_exit = True
        thread.join()
