"""A loopback server for the OpenAI and Anthropic APIs, with whatever faults a test gives it."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

IDS = '{"sentence_ids": ["2"]}'


class Response(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


def completion(text=IDS, finish="stop", prompt_tokens=100, **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10, "total_tokens": prompt_tokens + 10}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "fake", "choices": [choice], "usage": usage}


def message(text=IDS, stop_reason="end_turn", **usage):
    return {
        **{"id": "m", "type": "message", "role": "assistant", "model": "fake", "stop_reason": stop_reason},
        "content": [] if text is None else [{"type": "text", "text": text}],
        "usage": {"input_tokens": 100, "output_tokens": 10, **usage},
    }


def error(status, text="fault", **headers):
    headers = {"retry-after-ms": "1"} if not headers else {k.replace("_", "-"): v for k, v in headers.items()}
    return Response({"type": "error", "error": {"type": "error", "message": text}}, status, tuple(headers.items()))


class Call(NamedTuple):
    path: str
    body: dict
    headers: dict
    time: float


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        self.send(self.server.get(self.path))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send(self.server.post(Call(self.path, body, {k.lower(): v for k, v in self.headers.items()}, time.time())))

    def send(self, response):
        body, status, headers = response if isinstance(response, Response) else Response(response)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (*headers, ("content-type", "application/json"), ("content-length", len(content))):
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class FakeServer(ThreadingHTTPServer):
    """Answers with each of `first`, and then with `answer(call)`."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.openai, self.anthropic = f"openai:fake@{self.url}/v1", f"anthropic:claude-opus-4-5@{self.url}"
        self.calls, self.first, self.models = [], [], []
        self.answer = lambda call: completion() if "chat" in call.path else message()
        self.batches, self.batches_ended = [], True

    def handle_error(self, *_):
        pass  # a killed client resets its connections

    def post(self, call):
        if call.path.endswith("/batches"):
            self.batches.append(call)
            return self.get(f"/v1/messages/batches/{len(self.batches) - 1}")
        self.calls.append(call)
        response = self.first.pop(0) if self.first else self.answer
        return response(call) if callable(response) else response

    def get(self, path):
        if path.endswith("/v1/models"):
            return {"data": self.models}
        number, *results = path.removeprefix("/v1/messages/batches/").split("/")
        if not results:
            status = "ended" if self.batches_ended else "in_progress"
            return {"id": number, "processing_status": status, "results_url": f"{self.url}{path}/results"}
        entries = [
            {"custom_id": request["custom_id"], "result": self.first.pop(0) if self.first else self.succeeded()}
            for request in reversed(self.batches[int(number)].body["requests"])
        ]
        return "\n".join(map(json.dumps, entries)).encode()

    def succeeded(self):
        return {"type": "succeeded", "message": message()}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
