"""A TCP proxy in front of a test's own database, which cuts connections on demand."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from psycopg.conninfo import conninfo_to_dict, make_conninfo


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.target = "{host}/.s.PGSQL.{port}".format(**conninfo_to_dict(url))
        self.url = make_conninfo(url, host="127.0.0.1", port=self.server_address[1], sslmode="disable")
        self.is_refusing = False
        # While this is clear, connections are accepted and nothing is relayed, as if the server had frozen.
        self.answering = threading.Event()
        self.answering.set()
        self.clients = set()
        self.trap = None

    def cut_at(self, word, *, applied):
        """Cut the next request that holds `word`: before it arrives, or once the database has answered it."""
        self.trap = (word.encode(), applied)

    def cut_all(self):
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        if self.server.is_refusing:
            return
        self.server.clients.add(self.request)
        with socket.socket(socket.AF_UNIX) as database, suppress(OSError):
            database.connect(self.server.target)
            self._relay(self.request, database)
        self.server.clients.discard(self.request)

    def _relay(self, client, database):
        while True:
            for source in select.select([client, database], [], [])[0]:
                self.server.answering.wait()
                if not (data := source.recv(1 << 20)):
                    return
                if source is client and (trap := self.server.trap) and trap[0] in data:
                    self.server.trap = None
                    if trap[1]:
                        database.sendall(data)
                        _skip_answer(database)
                    return
                (database if source is client else client).sendall(data)


def _skip_answer(database):
    answer = b""
    # ReadyForQuery comes after the commit.
    while answer[-6:-1] != b"Z\0\0\0\5" and (data := database.recv(1 << 20)):
        answer += data


@contextmanager
def in_front_of(url):
    with Proxy(url) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.answering.set()
            proxy.shutdown()
            proxy.cut_all()
