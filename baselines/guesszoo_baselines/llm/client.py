"""One model behind an OpenAI-compatible server. Whatever goes wrong there is waited out or raised, never replied."""

import json
import logging
import os
import random
import re
import threading
import time
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from guesszoo.errors import InputError, require
from guesszoo.messages import plain, quoted
from guesszoo_baselines.llm.cache import Completion

_LONGEST_REPLY = 1_000_000  # characters; of a longer one the end is kept, where the answer is
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15.0
_SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "EMPTY", which may be a word of a reply
_log = logging.getLogger("guesszoo.llm")


class ServerError(InputError):
    """The server refused a request, or stayed out of reach. No game is scored for it."""


class _OutageError(Exception):
    """A failure that may pass."""

    def __init__(self, what: str, retry_after: float = 0.0) -> None:
        super().__init__(what)
        self.retry_after = retry_after


def check_address(base_url: Any) -> str:
    """No message repeats the address before it is known to hold no secret."""
    example = "as in llm:model=NAME,base_url=http://127.0.0.1:8000/v1"
    if base_url in (None, ""):
        raise InputError(f"llm needs a base_url, since there is no default address, {example}")
    try:
        parts = urlsplit(str(base_url))
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", base_url):
        raise InputError(f"llm's base_url must be an http or https address, {example}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("llm's base_url may hold no password or query; a key comes from the environment alone")
    return str(base_url).rstrip("/")


@lru_cache(maxsize=32)
def _connect(base_url: str, key: str, timeout: float) -> Any:
    """Shared, since a tournament builds its agents for each job, and each client keeps connections open."""
    client = require("openai", "llm").OpenAI(base_url=base_url, api_key=key, timeout=timeout, max_retries=0)
    return client.chat.completions.with_raw_response


class Client:
    def __init__(self, base_url: str, model: str, key_variable: str, timeout: float, patience: float) -> None:
        self._openai = require("openai", "llm")
        self._base_url, self._model, self._key_variable = base_url, model, key_variable
        self._timeout, self._patience = timeout, patience
        self._length_parameter = "max_tokens"
        self._reached = False  # until then, a failed connection means a wrong address
        self.has_replied = False
        self._warned_at = -float("inf")

    def complete(self, prompt: str, max_tokens: int, sampling: dict[str, Any], stop: threading.Event) -> Completion:
        """Tries again through an outage, for as long as `patience` lasts and `stop` is not set."""
        pause, deadline = _FIRST_PAUSE, None
        while True:
            try:
                return self._request(prompt, max_tokens, sampling)
            except _OutageError as outage:
                what, wait = str(outage), max(outage.retry_after, pause * random.SystemRandom().uniform(0.5, 1))
            now = time.monotonic()
            deadline = now + self._patience if deadline is None else deadline
            if now + wait > deadline:
                raise self._failure(f"{what}, and that does not pass within patience={self._patience:g} seconds")
            if pause > 1 and now - self._warned_at > 60:
                self._warned_at = now
                _log.warning("%s; trying again", self._failure(what))
            if stop.wait(wait):
                raise self._failure(what)
            pause = min(2 * pause, _LONGEST_PAUSE)

    @property
    def _key(self) -> str:
        return os.environ.get(self._key_variable, "").strip()

    @property
    def _completions(self) -> Any:
        if not re.fullmatch(r"[!-~]*", self._key):  # the HTTP library would quote it in its refusal
            raise ServerError(f"{self._key_variable} holds a character that no key has")
        return _connect(self._base_url, self._key or "none", self._timeout)

    def _request(self, prompt: str, max_tokens: int, sampling: dict[str, Any]) -> Completion:
        openai, completions, length = self._openai, self._completions, self._length_parameter
        messages, began = [{"role": "user", "content": prompt}], time.monotonic()
        try:
            body = completions.create(model=self._model, messages=messages, extra_body={length: max_tokens}, **sampling)
        except openai.APITimeoutError:
            problem: Exception = _OutageError(f"it gave no reply within timeout={self._timeout:g} seconds")
        except openai.APIConnectionError as error:
            # A connection that was made and then broke shows that a server is there.
            unreached = not self._reached and type(error.__cause__).__name__ == "ConnectError"
            what = f"it cannot be reached ({self._excerpt(error.__cause__ or error)})"
            problem = self._failure(f"{what}; check base_url") if unreached else _OutageError(what)
        except openai.APIStatusError as error:
            self._reached = True
            if error.status_code == 400 and length == "max_tokens" and "max_completion_tokens" in error.response.text:
                self._length_parameter = "max_completion_tokens"  # OpenAI's newer models take only this name
                return self._request(prompt, max_tokens, sampling)
            problem = self._refusal(error.response)
        else:
            return self._read(body.content, prompt, time.monotonic() - began)
        raise problem  # out here, so that it does not carry the request, and so the key, as its context

    def _refusal(self, response: Any) -> Exception:
        status, variable = response.status_code, self._key_variable
        if status in (401, 403):  # without its words, which often quote a part of the key
            advice = f"check the key in {variable}" if self._key else f"put its key in {variable}"
            return self._failure(f"it refused access (status {status}); {advice}")
        what = f"it answered with status {status}: {self._excerpt(response.text)}"
        if status == 404:
            return self._failure(f"{what}; check model, and base_url, which usually ends in /v1")
        if (status in (408, 409, 429) or status >= 500) and status != 501 and "insufficient_quota" not in response.text:
            asked = response.headers.get("retry-after", "")
            return _OutageError(what, float(asked) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", asked) else 0.0)
        return self._failure(what)

    def _read(self, body: bytes, prompt: str, seconds: float) -> Completion:
        try:
            document = json.loads(body.decode(errors="replace"))
            choice, usage = document["choices"][0], document.get("usage")
            content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            what = f"it answered with no chat completion: {self._excerpt(body.decode(errors='replace'))}"
            is_json = body.lstrip().startswith(b"{")
            raise (
                _OutageError(what) if self._reached or is_json else self._failure(f"{what}; check base_url")
            ) from None
        if ending == "error":  # some gateways report their own failures so
            raise _OutageError("it broke off its reply with an error")
        self._reached = self.has_replied = True
        tokens = (_tokens(usage, "prompt_tokens", prompt), _tokens(usage, "completion_tokens", text))
        return Completion(self._redacted(text)[-_LONGEST_REPLY:], *tokens, ending == "length", seconds)

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def _excerpt(self, text: object) -> str:
        return quoted(" ".join(self._redacted(str(text))[:2000].split()), 300)

    def _failure(self, what: str) -> ServerError:
        return ServerError(f"{plain(self._model)} at {self._base_url}: {what}")


def _tokens(usage: Any, key: str, text: str) -> int:
    """As the server counted them, or else a guess on the high side."""
    counted = usage.get(key) if isinstance(usage, dict) else None
    return counted if type(counted) is int and 0 <= counted < 2**40 else -(-len(text) // 3)
