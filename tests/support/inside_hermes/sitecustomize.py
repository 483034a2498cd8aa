"""Keeps Hermes on loopback where the tests may not create a network namespace."""

import sys


def _refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1", "localhost", "::1", None):
        raise OSError(f"The tests allow only loopback, and not {host}")


sys.addaudithook(_refuse_other_hosts)
