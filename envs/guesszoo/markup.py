"""A model's reply as plain text, without its thinking, Markdown, LaTeX, tags and emoji."""

import functools
import logging
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from guesszoo.errors import InputError

_SEARCHED = 20_000  # characters from the end
_THOUGHT = r"[\w:]{0,20}(?:think|thought|reason|reflect|scratch|analysis)\w{0,20}"
_THINKING_STARTS = re.compile(rf"[<\[\u25c1]\|?{_THOUGHT}\|?[>\]\u25b7]", re.IGNORECASE)
_THINKING_ENDS = re.compile(
    rf"[<\[\u25c1]\|?(?:/|end_(?:of_)?){_THOUGHT}\|?[>\]\u25b7]|assistantfinal|<\|channel\|>final", re.IGNORECASE
)
_ANSWER_MARKS = re.compile(r"<\|?(?:begin_of_box|(?:final_)?answer)\|?>|\\(?:boxed|fbox)\b", re.IGNORECASE)
_TAGS = re.compile(r"<\|[^<>\n]{1,40}\|>|</?[a-z][\w-]{0,30}/?>|\[/?[A-Z]{3,12}\](?=\s*\Z)|\\[()\[\]]|\$")
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,200}~~|<(s|del)>[^<\n]{1,200}</\1>")
_JSON_UNIT = re.compile(r'"?,\s*"units?"\s*:\s*"?', re.IGNORECASE)


def plain_text(reply: str, symbols: Mapping[str, str]) -> str:
    """What a reader would see of the reply's last part. `symbols` gives the words that some signs stand for."""
    text = _THINKING_ENDS.split(reply)[-1]
    if _THINKING_STARTS.search(text):
        raise InputError("It was cut off before its end, so be briefer")
    text = _STRUCK_OUT.sub("", text[-_SEARCHED:]).replace("<sup>", "^")
    text = _TAGS.sub("", _ANSWER_MARKS.sub(" Answer: ", _JSON_UNIT.sub(" ", text)))
    text = re.sub(r"(?<=\d) ?~ ?(?=\d)", " to ", text)
    text = _without_markdown("\n".join(map(_without_latex, text.splitlines())))
    text = text.translate({ord(sign): f" {word} " for sign, word in symbols.items()})
    text = "".join(" " if _is_decoration(character) else character for character in text)
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def _is_decoration(character: str) -> bool:
    """Emoji and bullets, but not the signs of temperature."""
    symbol = unicodedata.category(character) in ("So", "Sk") and character not in "^\u00b0\u2103\u2109"
    return symbol or character in "\u2022\u2192\u21d2\ufe0f\u200d"


def _without_latex(line: str) -> str:
    if "\\" not in line and "{" not in line:
        return line
    try:
        text: str = _latex().latex_to_text(re.sub(r"(?<!\\)%", r"\\%", line))  # a bare % would start a comment
    except Exception:  # broken LaTeX raises errors of many kinds, and must not spoil an answer on another line
        return line
    return re.sub(r"\^?\u2218", "\u00b0", text).replace("\u00b7", "x")


def _without_markdown(text: str) -> str:
    lines = []
    # Markdown would take "8849." alone on a line for an empty item of a list.
    for token in _markdown().parse(re.sub(r"(?m)(^\s*\n|\A|: *\n)(\d+)\. *$", r"\1\2", text)):
        if token.children is not None:
            lines.append("".join("\n" if part.type.endswith("break") else part.content for part in token.children))
        else:
            lines.append(token.content)
    return re.sub(r"\*\*(?!-?\d)|`", "", "\n".join(lines))  # unmatched marks, but not the one in 10**6


@functools.cache
def _latex() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").setLevel(logging.ERROR)  # it would warn of each of a model's slips
    return LatexNodes2Text()


@functools.cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False})
