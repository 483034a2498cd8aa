"""The real model, wrapped so that it can fail or change its size, and a stand-in for paid endpoints."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from reticent.providers.onnx import OnnxEmbedder
from reticent.settings import DEFAULT_EMBEDDER


class Wrapped:
    """Each name has its own coordinates, so vectors of two names cannot be compared."""

    def __init__(self, name="wrapped", dimensions=384):
        self.name = name
        self.down = False
        self.refuses = None
        self.seen = []
        self._real = OnnxEmbedder(DEFAULT_EMBEDDER)
        self._places = np.random.default_rng(list(name.encode())).permutation(dimensions) % 384

    def embed(self, texts):
        if self.down or (self.refuses and any(self.refuses in text for text in texts)):
            raise ConnectionError(f"could not embed {texts}")
        self.seen += texts
        return np.array(self._real.embed(texts))[:, self._places].tolist()


@contextmanager
def endpoint(answer):
    """Serve `answer(body) -> (status, JSON, headers)`. Yields the base URL and the requests seen."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append({"path": self.path, "authorization": self.headers["Authorization"], **body})
            status, reply, headers = answer(body)
            data = json.dumps(reply).encode()
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def like_openai(model, *, indexed=True):
    def answer(body):
        texts = body["input"]
        if len(texts) > 2048 or not all(texts) or max(len(text.encode()) for text in texts) > 8192:
            return 400, {"error": {"type": "invalid_request_error"}}, {}
        data = [{"embedding": vector} for vector in model.embed(texts)]
        if indexed:
            data = [{**item, "index": index} for index, item in enumerate(data)][::-1]
        return 200, {"data": data, "usage": {"prompt_tokens": 5 * len(texts)}}, {}

    return answer
