"""Serves a small model on loopback, greedily and in 32-bit floats, for the figures in the docs.

It begins every reply with "Answer:" and stops at that line's end, since small models seldom keep to the format. To suit
a single core, requests run as one batch, and the start that a prompt shares with a recent one is not read again.

Run, with transformers installed: python -m tools.language_models.serve MODEL PORT
"""

import itertools
import json
import queue
import sys
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

_CHUNK = 192  # tokens that attend at once, so that little is spent on later tokens, which they may not see
_OPENING = "Answer:"
_GATHER_SECONDS = 0.2
_KEPT = 20  # sequences whose keys and values are kept
_waiting: queue.SimpleQueue[tuple[dict[str, Any], Future[dict[str, Any]]]] = queue.SimpleQueue()


class _Sequence:
    """A prompt and its reply so far. `memory` holds the keys and values of the first `read` tokens, by layer."""

    def __init__(self, tokens: list[int], max_tokens: int) -> None:
        self.tokens, self.start = tokens, len(tokens)
        self.limit, self.read, self.ended = len(tokens) + max_tokens, 0, False
        self.memory = torch.empty(0)

    def shared_with(self, other: "_Sequence") -> int:
        pairs = zip(self.tokens[:-1], other.tokens[: other.read], strict=False)
        return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def _attend(layer: Any, query: Any, key: Any, value: Any, *_: Any, sequences: Sequence[_Sequence], **__: Any) -> Any:
    """The unread tokens of all sequences lie in one row, and each attends to its own sequence."""
    outputs, sizes = [], [len(each.tokens) - each.read for each in sequences]
    parts = zip(sequences, query.split(sizes, 2), torch.split(torch.cat([key, value]), sizes, 2), strict=True)
    for each, asking, new in parts:
        memory, end = each.memory[layer.layer_idx], each.read
        memory[:, :, each.read : len(each.tokens)] = new
        for chunk in asking.split(_CHUNK, 2):
            count = chunk.shape[2]
            end += count
            later = torch.full((count, end), -torch.inf).triu(end - count + 1).repeat(layer.num_key_value_groups, 1)
            grouped = chunk.reshape(1, key.shape[1], -1, layer.head_dim)
            keys, values = memory[:1, :, :end], memory[1:, :, :end]
            seen = torch.nn.functional.scaled_dot_product_attention(grouped, keys, values, later)
            outputs.append(seen.reshape(chunk.shape))
    return torch.cat(outputs, 2).transpose(1, 2), None


class Model:
    def __init__(self, name: str) -> None:
        AttentionInterface.register("by_sequence", _attend)
        self._network: Any = AutoModelForCausalLM.from_pretrained(
            name, dtype="float32", attn_implementation="by_sequence"
        )
        self._tokenizer: Any = AutoTokenizer.from_pretrained(name)
        self._recent: deque[_Sequence] = deque()

    @torch.inference_mode()
    def complete(self, requests: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        sequences = running = [self._begin(request) for request in requests]
        while running := [each for each in running if not each.ended and len(each.tokens) < each.limit]:
            self._advance(running)
        return list(map(self._completion, sequences))

    def _begin(self, request: dict[str, Any]) -> _Sequence:
        config = self._network.config
        prompt = self._tokenizer.apply_chat_template(request["messages"], tokenize=False, add_generation_prompt=True)
        new = _Sequence(self._tokenizer.encode(prompt + _OPENING), request["max_tokens"])
        new.memory = torch.empty(config.num_hidden_layers, 2, config.num_key_value_heads, new.limit, config.head_dim)
        if self._recent:
            nearest = max(self._recent, key=new.shared_with)
            new.read = new.shared_with(nearest)
            new.memory[..., : new.read, :] = nearest.memory[..., : new.read, :]
            if len(self._recent) >= _KEPT:  # a game's newer prompt takes the place of its older one
                self._recent.remove(
                    nearest if nearest.ended or len(nearest.tokens) == nearest.limit else self._recent[0]
                )
        self._recent.append(new)
        self._advance([new])
        return new

    def _advance(self, sequences: Sequence[_Sequence]) -> None:
        tokens = torch.tensor([[token for each in sequences for token in each.tokens[each.read :]]])
        places = torch.tensor([[place for each in sequences for place in range(each.read, len(each.tokens))]])
        lasts = torch.tensor([len(each.tokens) - each.read for each in sequences]).cumsum(0) - 1
        found = self._network(tokens, position_ids=places, use_cache=False, logits_to_keep=lasts, sequences=sequences)
        for each, token in zip(sequences, found.logits[0].argmax(-1).tolist(), strict=True):
            each.read = len(each.tokens)
            each.tokens.append(token)
            ends_line = "\n" in self._tokenizer.decode(each.tokens[each.start :]).lstrip()
            each.ended = ends_line or token == self._tokenizer.eos_token_id

    def _completion(self, sequence: _Sequence) -> dict[str, Any]:
        reply = sequence.tokens[sequence.start :]
        message = {"role": "assistant", "content": _OPENING + self._tokenizer.decode(reply, skip_special_tokens=True)}
        return {
            "choices": [{"message": message, "finish_reason": "stop" if sequence.ended else "length"}],
            "usage": {"prompt_tokens": sequence.start, "completion_tokens": len(reply)},
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        done: Future[dict[str, Any]] = Future()
        _waiting.put((json.loads(self.rfile.read(int(self.headers["Content-Length"]))), done))
        body = json.dumps(done.result()).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)


def serve(name: str, port: str) -> None:
    model = Model(name)
    ThreadingHTTPServer.request_queue_size = 128
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", int(port)), _Handler).serve_forever, daemon=True).start()
    print("ready", flush=True)
    while True:
        batch = [_waiting.get()]
        threading.Event().wait(_GATHER_SECONDS)
        batch += [_waiting.get() for _ in range(_waiting.qsize())]
        for (_, done), completion in zip(batch, model.complete([request for request, _ in batch]), strict=True):
            done.set_result(completion)


if __name__ == "__main__":
    serve(*sys.argv[1:])
