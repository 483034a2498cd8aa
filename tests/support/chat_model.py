"""A stand-in for paid chat endpoints, which can be told how to fail."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100}
CALL = {"id": "call-1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


@dataclass
class Sends:
    """The whole message, or in a stream its `pieces`."""

    message: dict
    pieces: list | None = None
    finish_reason: str = "stop"
    stalls: bool = False


@dataclass
class Refuses:
    """OpenAI's answer to a field that the model does not take."""

    param: str


class Model:
    """`script` has what to do for the next requests, and `by_model` for each of one model's. Else it `says`.

    A step may be a `Sends`, for a reply in a provider's own shape, or a `Refuses`.
    """

    def __init__(self):
        self.hanging = threading.Event()
        self.reset()

    def reset(self):
        self.requests, self.script, self.by_model = [], [], {}
        self.says, self.usage = "All is well.", USAGE

    @property
    def models(self):
        return [request["model"] for request in self.requests]

    @property
    def prompt(self):
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def chunks(self, step):
        if isinstance(step, Sends):
            choices = [{"index": 0, "delta": delta} for delta in step.pieces or [step.message]]
            ending = [{"index": 0, "delta": {}, "finish_reason": step.finish_reason}]
            chunks = [{"choices": [choice]} for choice in choices + ending]
            return chunks[:-1] if step.stalls else [*chunks, {"choices": [], "usage": self.usage}]
        if step == "tool":
            name = {**CALL, "index": 0, "function": {"name": "weather", "arguments": '{"city"'}}
            deltas = [
                {"tool_calls": [name]},
                {"tool_calls": [{"index": 0, "function": {"arguments": ': "Oslo"}'}}]},
            ]
        else:
            deltas = [{"content": self.says[:4]}, {"content": self.says[4:]}]
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in [{"role": "assistant"}, *deltas]]
        error = {"error": {"code": 502, "message": "quoting the prompt"}}
        ending = [
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
            {"choices": [], "usage": self.usage},
        ]
        return {
            "cut": chunks[:2],
            "stall": chunks[:2],
            "error": [chunks[0], error],
            "late error": [*chunks[:2], error],
        }.get(step, chunks + ending)

    def whole(self, step, request):
        if step == "error":
            return {"error": {"code": 502, "message": "quoting the prompt"}}
        if isinstance(step, Refuses):
            return {"error": {"type": "invalid_request_error", "param": step.param, "message": "Unsupported"}}
        text = self.says(request) if callable(self.says) else self.says
        message = {"content": None, "tool_calls": [CALL]} if step == "tool" else {"content": text}
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
        if isinstance(step, Sends):
            choice |= {"message": {"role": "assistant", **step.message}, "finish_reason": step.finish_reason}
        return {
            "id": "c1",
            "object": "chat.completion",
            "model": request["model"],
            "choices": [choice],
            "usage": self.usage,
        }


@contextmanager
def serving():
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            model.requests.append(request)
            step = model.script.pop(0) if model.script else model.by_model.get(request["model"])
            if step == "hang":
                model.hanging.wait()
            status = step if isinstance(step, int) else 400 if isinstance(step, Refuses) else 200
            self.send_response(status)
            self.send_header("Retry-After", "0")
            is_stream = request.get("stream") and not isinstance(step, int | Refuses)
            self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
            self.end_headers()
            if not is_stream:
                self.wfile.write(
                    json.dumps(model.whole("error" if isinstance(step, int) else step, request)).encode()
                )
                return
            for chunk in model.chunks(step):
                self.wfile.write(f": a comment\n\ndata: {json.dumps(chunk)}\n\n".encode())
            if step == "stall" or (isinstance(step, Sends) and step.stalls):
                model.hanging.wait()
            elif step != "cut":
                self.wfile.write(b"data: [DONE]\n\n")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield model
        finally:
            model.hanging.set()
            server.shutdown()
