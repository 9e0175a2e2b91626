"""One model behind an OpenAI-compatible server. Whatever goes wrong there is waited out or raised, never replied.

The `openai` client pauses and tries again. Each try passes through `_Request.attempt`, which pays for it and judges it.
"""

import logging
import os
import re
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any
from urllib.parse import urlsplit

from guesszoo.errors import InputError, require
from guesszoo.messages import plain, quoted
from guesszoo_baselines.llm.budget import Budget
from guesszoo_baselines.llm.cache import Completion
from guesszoo_baselines.llm.completions import Answer, read_answer
from guesszoo_baselines.llm.fields import LENGTH_LIMITS

__all__ = ["ServerError"]

_LONGEST_REPLY = 1_000_000  # characters; of a longer one the end is kept, where the answer is
_TEMPLATE_TOKENS = 100  # that a server may put around a prompt
_LONG_REPLY = 32_768  # the tokens that the budget allows for a reply with no limit
_SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "EMPTY", which may be a word of a reply
_CONNECT_SECONDS = 10.0
_TIMED_OUT = (408, 504, 524)  # statuses of a gateway that gave up, while the model may have gone on
_RETRY_HEADERS = ("retry-after", "retry-after-ms", "x-should-retry")
# All that other hosts are sent. The `openai` client adds an account's ids and headers from the environment.
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")
_log = logging.getLogger("guesszoo.llm")


class ServerError(InputError):
    """The server refused a request, cut it short, or stayed out of reach. No game is scored for it."""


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


@dataclass
class Client:
    base_url: str
    model: str
    key_variable: str | None
    timeout: float
    patience: float
    renames_max_tokens: bool = False  # OpenAI's newer models take the limit only as max_completion_tokens
    warned_at: float = -float("inf")

    @property
    def is_openai(self) -> bool:
        return bool(re.match(r"(?i)https://([a-z]+\.)?api\.openai\.com(:443)?(/|$)", self.base_url))

    @property
    def key_source(self) -> str | None:
        return self.key_variable or ("OPENAI_API_KEY" if self.is_openai else None)

    @property
    def key(self) -> str:
        return os.environ.get(self.key_source, "").strip() if self.key_source else ""

    def complete(
        self, prompt: str, fields: dict[str, Any], budget: Budget, reached: set[str], stop: threading.Event
    ) -> Completion:
        """`reached` holds the addresses that have answered. A failure sets `stop`, which ends other requests too."""
        if not re.fullmatch(r"[!-~]*", self.key):  # the HTTP library would quote it in its refusal
            raise ServerError(f"{self.key_source} holds a character that no key has")
        if self.renames_max_tokens:
            fields = {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in fields.items()}
        request = _Request(self, prompt, fields, budget, reached, stop)
        return request.send() or self.complete(prompt, fields, budget, reached, stop)

    def failure(self, what: str) -> ServerError:
        return ServerError(f"{plain(self.model)} at {self.base_url}: {what}")

    def redacted(self, text: str) -> str:
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text

    def excerpt(self, text: object) -> str:
        return quoted(" ".join(self.redacted(str(text))[:2000].split()), 300)


class StoppedError(Exception):
    """Another request has failed, so this one is given up."""


class _LastTry(BaseException):
    """Leaves the `openai` client at once. It would take an ordinary exception for a broken connection."""


class _Request:
    """One prompt, through all its tries."""

    def __init__(
        self,
        client: Client,
        prompt: str,
        fields: dict[str, Any],
        budget: Budget,
        reached: set[str],
        stop: threading.Event,
    ) -> None:
        self._client, self._prompt, self._fields = client, prompt, fields
        self._budget, self._reached, self._stop = budget, reached, stop
        self._limit: int | None = min((fields[name] for name in LENGTH_LIMITS if name in fields), default=None)
        self._most = len(prompt.encode(errors="replace")) + _TEMPLATE_TOKENS + (self._limit or _LONG_REPLY)
        self._no_reply_in_time = f"it gave no reply within timeout={client.timeout:g} seconds"
        self._completion: Completion | None = None
        self._error: Exception | None = None
        self._outage_began: float | None = None

    def send(self) -> Completion | None:
        """None if the request has to be sent in another form."""
        client, openai = self._client, require("openai", "llm")
        body = {"model": client.model, "messages": [{"role": "user", "content": self._prompt}], **self._fields}
        token = _SENDING.set(self)
        try:
            _connect(client.base_url, client.timeout).post("/chat/completions", body=body, cast_to=object)
        except (_LastTry, openai.APIError):
            if self._error is None:
                raise
        else:
            return self._completion
        finally:
            _SENDING.reset(token)
        raise self._error  # out here, so that it does not carry the HTTP request, and so the key, as its context

    def attempt(self, request: Any, send: Callable[[], Any]) -> Any:
        """One try. The `openai` client gets only what it needs to decide on the next: a status and a pause."""
        for name in [] if self._client.is_openai else set(request.headers) - set(_PLAIN_HEADERS):
            del request.headers[name]
        request.headers["authorization"] = f"Bearer {self._client.key or 'none'}"
        try:
            with self._budget.reserved(self._most):
                try:
                    if self._stop.is_set():
                        raise StoppedError
                    return self._try(request, send)
                except InputError:
                    self._stop.set()  # before the room is given up, so that no waiting request goes out
                    raise
        except (InputError, StoppedError) as error:
            self._error = error
            error.__context__ = None
            raise _LastTry from None

    def _try(self, request: Any, send: Callable[[], Any]) -> Any:
        began = time.monotonic()
        try:
            response = send()
            body = _read_until(response, began + self._client.timeout)
        except Exception as error:  # of the HTTP library, whose name depends on the version of `openai`
            self._lose_connection(error)
            raise
        status = response.status_code
        if body is None:
            self._budget.pay_for_lost_reply(self._most)
            self._wait_out(self._no_reply_in_time)
        elif response.is_success:
            self._read(body, time.monotonic() - began)
        elif status == 400 and "max_tokens" in self._fields and _asks_for_newer_name(body):
            self._client.renames_max_tokens = True
            return type(response)(200, json={}, request=request)
        else:
            self._refuse(status, body, "retry-after" in response.headers)
        self._reached.add(self._client.base_url)
        pause = {name: response.headers[name] for name in _RETRY_HEADERS if name in response.headers}
        return type(response)(200 if self._completion else 503, headers=pause, json={}, request=request)

    def _lose_connection(self, error: Exception) -> None:
        client, kind = self._client, type(error).__name__
        what = f"it cannot be reached ({client.excerpt(error)})"
        if kind not in ("ConnectError", "ConnectTimeout", "ProxyError"):  # so the request may have arrived
            self._budget.pay_for_lost_reply(self._most)
        elif client.base_url not in self._reached:
            raise client.failure(f"{what}; check base_url")
        self._wait_out(self._no_reply_in_time if kind == "ReadTimeout" else what)

    def _refuse(self, status: int, body: str, names_a_pause: bool) -> None:
        client = self._client
        what = f"it answered with status {status}: {client.excerpt(body)}"
        if status == 401 or (status == 403 and not re.search("moderat|flagged", body, re.IGNORECASE)):
            advice = f"{'check the' if client.key else 'put its'} key in {client.key_source}"
            if client.key_source is None:
                advice = "no key was sent; name the variable that holds it, as in key_variable=MY_SERVER_API_KEY"
            raise client.failure(f"it refused access (status {status}); {advice}")  # its words may quote the key
        if status == 404:
            raise client.failure(f"{what}; check model, and base_url, which usually ends in /v1")
        may_pass = status in (408, 409, 429) or (status >= 500 and status != 501) or (status == 402 and names_a_pause)
        if not may_pass or "insufficient_quota" in body:
            raise client.failure(what)
        if (answer := read_answer(body, self._prompt)) and answer.counted:
            self._budget.pay(answer.prompt_tokens + answer.completion_tokens)
        elif status in _TIMED_OUT:
            self._budget.pay_for_lost_reply(self._most)
        self._wait_out(what)

    def _read(self, body: str, seconds: float) -> None:
        client, answer = self._client, read_answer(body, self._prompt)
        if answer is None and client.base_url not in self._reached and body.lstrip()[:1] not in ("", "{"):
            raise client.failure(f"it answered with no chat completion: {client.excerpt(body)}; check base_url")
        if answer is None or (answer.flaw and not answer.counted):
            self._budget.pay_for_lost_reply(self._most)
        else:
            self._budget.pay(answer.prompt_tokens + answer.completion_tokens)
        if answer is None or answer.flaw:
            self._wait_out(
                f"{answer.flaw if answer else 'it answered with no chat completion'}: {client.excerpt(body)}"
            )
            return
        if answer.cut_off:
            self._check_cut(answer)
        self._completion = Completion(
            text=client.redacted(answer.text)[-_LONGEST_REPLY:],
            prompt_tokens=answer.prompt_tokens,
            completion_tokens=answer.completion_tokens,
            cut_off=answer.cut_off,
            seconds=seconds,
            reasoning=client.redacted(answer.reasoning)[-_LONGEST_REPLY:],
            reasoning_tokens=answer.reasoning_tokens,
        )

    def _check_cut(self, answer: Answer) -> None:
        """A reply that ran into the user's limit is the model's own. Servers count a few tokens off that limit."""
        cut = f"it cut a reply off after {answer.completion_tokens:,} tokens"
        if self._limit is None:
            raise self._client.failure(
                f"{cut}, at a limit of its own. Set max_tokens, or max_completion_tokens, to the length that you "
                "allow; if the server's context is full, give it a longer one"
            )
        if answer.counted and answer.completion_tokens < 0.9 * self._limit - 2:
            raise self._client.failure(
                f"{cut}, short of your max_tokens of {self._limit:,}. Give the server a longer context or output "
                "limit, or lower yours to what it allows"
            )

    def _wait_out(self, what: str) -> None:
        """Lets the `openai` client try again, for as long as `patience` lasts."""
        client, now = self._client, time.monotonic()
        self._error = client.failure(what)
        if self._outage_began is None:
            self._outage_began = now
        if now - self._outage_began >= client.patience:
            raise client.failure(f"{what}, and that does not pass within patience={client.patience:g} seconds")
        if now - self._outage_began > 2 and now - client.warned_at > 60:
            client.warned_at = now
            _log.warning("%s; trying again", self._error)


def _asks_for_newer_name(refusal: str) -> bool:
    return bool(re.search(r"(?i)use \W*max_completion_tokens", refusal))


def _read_until(response: Any, deadline: float) -> str | None:
    """The body, or None if it is late. A server may keep a connection alive for ever with blank lines."""
    body = bytearray()
    try:
        for chunk in response.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                return None
    finally:
        response.close()
    return body.decode(errors="replace")


_SENDING: ContextVar[_Request] = ContextVar("request")


@lru_cache(maxsize=32)
def _connect(base_url: str, timeout: float) -> Any:
    """Shared, since a tournament builds its agents for each job, and each client keeps connections open."""
    openai = require("openai", "llm")

    class Watched(openai.DefaultHttpxClient):  # type: ignore[name-defined,misc]
        def send(self, request: Any, **options: Any) -> Any:
            return _SENDING.get().attempt(request, partial(super().send, request, **options | {"stream": True}))

    waits = openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
    # `patience` ends the tries, and `attempt` puts in the key.
    return openai.OpenAI(base_url=base_url, api_key="none", timeout=waits, max_retries=10**6, http_client=Watched())
