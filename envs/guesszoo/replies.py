"""Finds the final answer in a reply that may reason freely."""

import re
from typing import Self

from guesszoo.errors import InputError

_SEARCHED = 20_000  # characters from the end
_LONGEST_ANSWER = 400
# A label counts only where a line or sentence starts, so that "player_1's answer: 300" is reasoning.
_LABEL = re.compile(
    r"(?:^|(?<=[.!?]) )[ \t>#*_`\"-]{0,8}(?:(?:so|therefore),? )?(?:my )?(?:final )?answer[*_`\" ]{0,4}[:\uff1a]"
    r"|\bfinal answer(?: is\b:?|[*_ ]{0,4}:)",
    re.IGNORECASE | re.MULTILINE,
)
_LAST_SENTENCE = re.compile(
    r"(?:^|[.!?] )(?:(?:so|therefore),? )?(?:(?:the|my) answer is|my (?:estimate|call) is|I call)\b:?(.+)$",
    re.IGNORECASE,
)
_TEX = re.compile(r"\\(?:boxed|text|mathrm)\b|\\[()\[\],]|[{}]")
_AFTERTHOUGHT = re.compile(r"(?<!approx)\. +[A-Z].*| \([^()]*\)\.?$")
_WRAPPING = " \t\r*_`"


class Reply(str):
    """A reply's text, with what its server said about it. A plain `str` serves as a reply too."""

    prompt_tokens: int
    completion_tokens: int
    cut_off: bool  # it ran into a limit on its length
    late: bool  # it came after the time allowed, and forfeits the move
    reasoning: str  # what the server sent apart from the text; it is never read as the move
    reasoning_tokens: int  # a part of `completion_tokens`
    cached: bool  # it came from a cache that the user named

    def __new__(
        cls,
        text: str,
        prompt_tokens: int = 0,
        completion_tokens: int = 0,
        cut_off: bool = False,
        late: bool = False,
        *,
        reasoning: str = "",
        reasoning_tokens: int = 0,
        cached: bool = False,
    ) -> Self:
        reply = super().__new__(cls, text)
        reply.prompt_tokens, reply.completion_tokens = prompt_tokens, completion_tokens
        reply.cut_off, reply.late = cut_off, late
        reply.reasoning, reply.reasoning_tokens, reply.cached = reasoning, reasoning_tokens, cached
        return reply


def final_answer(reply: object) -> tuple[str, bool]:
    """The words of the final answer, and whether they are the whole reply for want of a label."""
    if not isinstance(reply, str):
        raise InputError(f"It must be text, not {type(reply).__name__}")
    text = reply.rpartition("</think>")[2]
    if getattr(reply, "cut_off", False) or "<think>" in text:  # "Answer: 1" may be the start of "Answer: 1,200"
        raise InputError("It was cut off before its end, so be briefer")
    if not (text := text.strip()):
        raise InputError("It is empty")
    start = max(len(text) - _SEARCHED, 0)
    if labels := list(_LABEL.finditer(text, start)):
        return _unwrapped(text[labels[-1].end() :].lstrip(_WRAPPING + "\n").partition("\n")[0]), False
    last_line = text[start:].rpartition("\n")[2][-_LONGEST_ANSWER:]
    if (box := last_line.rfind("\\boxed{")) >= 0:
        return _unwrapped(last_line[box:]), False
    if stated := _LAST_SENTENCE.search(last_line):
        return _unwrapped(stated[1], whole=True), False
    return (_unwrapped(text, whole=True) if "\n" not in text else ""), True


def _unwrapped(answer: str, whole: bool = False) -> str:
    """Without the Markdown, TeX, quotes and full stop around it; unless `whole`, also without a remark after it."""
    answer = _TEX.sub("", answer[:_LONGEST_ANSWER].replace("\\%", "%").replace("\\times", "x")).strip()
    if not whole:
        answer = _AFTERTHOUGHT.sub("", answer)
    answer = answer.strip(_WRAPPING).removesuffix(".").strip(_WRAPPING)
    if len(answer) > 1 and answer[0] + answer[-1] in ('""', "''", "<>", "[]", "$$"):
        answer = answer[1:-1]
    return " ".join(re.sub(r"\*\*(?!-?\d)", "", answer).split()).removesuffix("$")
