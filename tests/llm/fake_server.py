"""A stand-in for an OpenAI-compatible server, on loopback, with the faults of real ones."""

import json
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "tiny"
THOUGHT = "A first idea.\nAnswer: 77"


def sensible(prompt):
    """Keeps its hunch, says 1,000 to a question, and takes the first choice that it is offered."""
    if offered := re.search(r'"Answer:" and then (red|hearts|player_\d)', prompt):
        return f"Let me see.\nAnswer: {offered[1]}"
    hunch = re.search(r"Your hunch is (\S+)\.", prompt)
    return f"Of 3 thoughts, this is the best.\nAnswer: {hunch[1] if hunch else '1,000'}"


class FakeServer(ThreadingHTTPServer):
    """`fault(number)` may spoil a request: "hang", "trickle", "drop", "html", a status, or edits of a choice.

    A status may come with a message. The model thinks for `thinking` tokens, which only the total counts. Prompts are
    cut to `context` tokens, and replies to the request's limit or to `longest`.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply, self.fault, self.key, self.delay, self.headers = sensible, lambda number: None, None, 0.0, {}
        self.requests, self.paid, self.tokens = [], [], 0  # all that came, and the prompts that got a reply
        self.thinking, self.context, self.longest, self.heard = 0, 10**9, 10**9, []  # the last has requests' headers
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # such as from a client that gave up on a hang
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            fault = server.fault(len(server.requests))
            server.requests.append(request)
            server.heard.append(self.headers)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        time.sleep(server.delay)
        with server.lock:
            server.in_flight -= 1
        given = self.headers["Authorization"]
        if fault == "hang":
            server.closing.wait(30)
        if fault in ("hang", "drop") or server.closing.is_set():
            self.close_connection = True
        elif fault == "trickle":
            self._trickle()
        elif fault == "html":
            self._send(200, "<html>Welcome</html>")
        elif isinstance(fault, tuple):
            self._send(fault[0], {"error": {"message": fault[1]}})
        elif isinstance(fault, int):
            self._send(fault, {"error": {"message": f"trouble {fault} for {given}"}})
        elif server.key and given != f"Bearer {server.key}":
            self._send(401, {"error": {"message": f"Incorrect API key: {given}"}})
        elif self.path != "/v1/chat/completions" or request["model"] != MODEL:
            self._send(404, {"error": {"message": "no such model or path"}})
        else:
            self._complete(request, fault or {})

    def _complete(self, request, edits):
        server, prompt = self.server, request["messages"][-1]["content"]
        limit = min(request.get("max_tokens", 10**9), request.get("max_completion_tokens", 10**9), server.longest)
        whole, thinking = server.reply(prompt), min(server.thinking, limit)
        text = whole[: 4 * (limit - thinking)]
        usage = {"prompt_tokens": min(len(prompt) // 4, server.context), "completion_tokens": len(text) // 4}
        usage["total_tokens"] = sum(usage.values()) + thinking
        with server.lock:
            server.paid.append(prompt)
            server.tokens += usage["total_tokens"]
        message = {"role": "assistant", "content": text} | ({"reasoning_content": THOUGHT} if thinking else {})
        choice = {"index": 0, "message": message, "finish_reason": "stop" if text == whole else "length"}
        head = {"id": "reply", "object": "chat.completion", "created": 0, "model": MODEL}
        self._send(200, head | {"choices": [choice | edits], "usage": usage})

    def _trickle(self):
        self.close_connection = True
        self.send_response(200)
        self.end_headers()
        while not self.server.closing.wait(0.02):
            self.wfile.write(b"\n")

    def _send(self, status, document):
        body = (document if isinstance(document, str) else json.dumps(document)).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **self.server.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
