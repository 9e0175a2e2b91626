"""Reads what a server sent: the reply, its reasoning, its cost, and how it ended."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

_NORMAL_ENDINGS = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "")  # some servers name none
_CUT_ENDINGS = ("length", "max_tokens", "model_length")
_SMALLEST_CONTEXT = 128  # tokens; a smaller count for a long prompt is a placeholder
_CLEARLY_LONGER = 200  # characters, which cannot be added to a prompt without adding a token
_LEVEL_PROMPTS = 4


class Answer(NamedTuple):
    """A server's answer to one request. Only one without a `flaw` may be played."""

    text: str
    reasoning: str
    prompt_tokens: int
    completion_tokens: int  # with those of the reasoning
    reasoning_tokens: int
    counted: bool  # by the server; otherwise the tokens are a guess on the high side
    cut_off: bool
    flaw: str


def read_answer(body: str, prompt: str) -> Answer | None:
    """None if the body is not even a JSON object."""
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict):
        return None
    choices = document.get("choices")
    choice = _table(choices[0] if isinstance(choices, list) and choices else None)
    ending = str(choice.get("finish_reason") or "").lower()
    text, reasoning = _text_and_reasoning(_table(choice.get("message")))
    flaw = ""
    if document.get("error") or choice.get("error"):
        flaw = "it reported an error"
    elif ending not in (*_NORMAL_ENDINGS, *_CUT_ENDINGS):
        flaw = f"it broke off its reply (finish_reason {ending[:40]!r})"
    elif not isinstance(choice.get("message"), dict) and ending not in _CUT_ENDINGS:
        flaw = "it answered with no chat completion"

    usage = _table(document.get("usage"))
    read = _count(usage, "prompt_tokens") or _guess(prompt)
    shown = _count(usage, "completion_tokens")
    thought = _count(_table(usage.get("completion_tokens_details")), "reasoning_tokens")
    # Some servers leave the reasoning out of completion_tokens, and count it in the total alone.
    written = max(_count(usage, "total_tokens") - read, shown if thought <= shown else shown + thought)
    thought = thought or (written - shown if "completion_tokens" in usage else 0)
    counted = bool(written or _count(usage, "total_tokens"))
    return Answer(
        text=text,
        reasoning=reasoning,
        prompt_tokens=read,
        completion_tokens=written if counted else _guess(text + reasoning),
        reasoning_tokens=thought if counted else _guess(reasoning),
        counted=counted,
        cut_off=ending in _CUT_ENDINGS,
        flaw=flaw,
    )


def _text_and_reasoning(message: dict[str, Any]) -> tuple[str, str]:
    """The content is a string, or a list of parts of which only some are the reply."""
    content = message.get("content")
    text, reasoning = "", _words(message.get("reasoning_content") or message.get("reasoning"))
    for part in content if isinstance(content, list) else [content]:
        if _table(part).get("type", "text") in ("text", "output_text") and not _table(part).get("thought"):
            text += _words(part)
        else:
            reasoning += _words(part)
    return text, reasoning


def _words(part: Any) -> str:
    if isinstance(part, list):
        return "".join(map(_words, part))
    if isinstance(part, dict):
        return _words(part.get("text") or part.get("thinking") or part.get("reasoning"))
    return part if isinstance(part, str) else ""


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(usage: dict[str, Any], key: str) -> int:
    count = usage.get(key)
    return int(count) if isinstance(count, int | float) and 0 <= count < 2**40 else 0


def _guess(text: str) -> int:
    return -(-len(text) // 3)


class PromptCounts:
    """Notices a server that cuts prompts to fit its context, which shows only in the tokens that it counts.

    Every word takes a token. And a seat's prompt grows as its game goes on, so its count must grow too. Nor do
    several prompts of quite different lengths all have the highest count by chance.
    """

    def __init__(self) -> None:
        self.keys_by_count: defaultdict[int, list[bytes]] = defaultdict(list)
        self._last_growth: dict[int, tuple[int, int]] = {}  # by id: the length and the count of that prompt
        self._highest, self._its_lengths = 0, set[int]()

    def reset(self, ids: Sequence[int]) -> None:
        for seat in ids:
            self._last_growth.pop(seat, None)

    def was_cut(self, seat: int, key: bytes, prompt: str, count: int) -> bool:
        self.keys_by_count[count].append(key)
        length, before = self._last_growth.get(seat, (0, 0))
        if count > before or len(prompt) < length:
            self._last_growth[seat] = len(prompt), count
        stalled = count <= before and len(prompt) >= length + _CLEARLY_LONGER
        if count > self._highest:
            self._highest, self._its_lengths = count, set()
        lengths = self._its_lengths if count == self._highest else set()
        lengths.add(len(prompt))
        level = len(lengths) >= _LEVEL_PROMPTS and max(lengths) - min(lengths) >= _CLEARLY_LONGER
        return count >= _SMALLEST_CONTEXT and (stalled or level or count < 0.9 * len(prompt.split()))
