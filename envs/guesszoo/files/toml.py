"""TOML files: configs and decks."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.text import read_text, unfenced
from guesszoo.messages import plain, quoted

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 32  # of sections and lists within each other
_MAX_BITS = 256  # of a whole number
_TEXTS = re.compile(
    r'''#.*|"""(?s:\\.|.)*?(?:"{3,5}|\Z)|'''
    r"'''(?s:.)*?(?:'{3,5}|\Z)|'[^'\n]*+'?|"
    r""""(?P<basic>(?:\\.|[^"\n])*+)"?"""
)
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]++){{{MAX_DEPTH}}}", re.ASCII)
# Text copied from a web page has no-break spaces around its keys, where TOML allows none.
_NO_BREAK = re.compile(r"^[ \t\xa0]*(?:[\w.-]+[ \xa0]*=[ \xa0]*)?", re.MULTILINE)


def read_toml(path: str | Path) -> dict[str, Any]:
    """A TOML file in any encoding that `read_text` knows. A mistake is refused with its line."""
    text = _NO_BREAK.sub(lambda found: found[0].replace("\xa0", " "), unfenced(read_text(path, MAX_BYTES)))
    try:
        return parse_toml(text, plain(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{plain(path)}, {_explain(str(error), text)}") from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(f"{plain(path)}: not valid TOML: a value is too long or nested too deeply") from None


def parse_toml(text: str, name: str) -> dict[str, Any]:
    """As `tomllib.loads`, but it refuses what is valid TOML and yet never meant."""
    # Before parsing, which takes a time that grows with the square of a key's length.
    bare = _TEXTS.sub(lambda found: "x" + "\n" * found[0].count("\n"), text)
    if key := _LONG_KEY.search(bare):
        raise InputError(f"{_at(name, bare, key.start())}: a key is nested too deeply; the limit is {MAX_DEPTH} parts")
    document = tomllib.loads(text)
    for found in _TEXTS.finditer(text):
        if found["basic"] and _is_windows_path(found["basic"]):
            raise InputError(
                f"{_at(name, text, found.start())}: in {quoted(found['basic'], 200)}, TOML reads a backslash and the "
                "next letter as one control character; put a Windows path in 'single quotes', or write it with /"
            )
    refuse_oversized(document, name)
    return document


def refuse_oversized(document: Any, name: str) -> None:
    """Refuse nesting and whole numbers that would break the code which copies, compares or prints them."""
    level = [("", document)]
    for _ in range(MAX_DEPTH + 1):
        for key, value in level:
            if isinstance(value, int) and value.bit_length() > _MAX_BITS:
                raise InputError(f"{name}: the number under {quoted(key)} is too long")
        level = [
            (f"{key}.{part}"[:100] if key else str(part), item)
            for key, value in level
            if isinstance(value, Mapping | list | tuple)
            for part, item in (value.items() if isinstance(value, Mapping) else enumerate(value))
        ]
    if level:
        raise InputError(f"{name}: {quoted(level[0][0])} is nested too deeply; the limit is {MAX_DEPTH} levels")


def _at(name: str, text: str, position: int) -> str:
    line = text.count("\n", 0, position) + 1
    return f"{name}, line {line}" if "\n" in text else name


def _is_windows_path(raw: str) -> bool:
    """Whether a string, as typed, has a backslash that was meant to stand between a folder and a name."""
    if not re.search(r"\\[btnfr]", raw.replace("\\\\", "")):
        return False
    if re.search(r"^[A-Za-z]:\\|^\.\.?\\|\\[\w-]+\.[A-Za-z]\w{1,11}$|\w\\[bfr]\w", raw):
        return True
    path = re.split(r":\w+=", raw)[0]
    return any(os.path.exists(each) for each in (path, path.replace("\\", "/")))  # noqa: PTH110 (it never raises)


def _explain(message: str, text: str) -> str:
    lines = text.rstrip("\n").split("\n")
    cause, _, place = message.rpartition(" (at ")
    found = re.match(r"line (\d+)", place)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    line = lines[number - 1].strip()
    hint = ""
    if not found:
        hint = "; a bracket or quote may be left open"
    elif re.search("[\u2018\u2019\u201c-\u201e]", line):
        hint = "; use straight quotes"
    elif re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        hint = "; write true and false in lower case"
    elif re.search(r"=\s*-?\d+,\d", line):
        hint = "; write numbers with a decimal point and no commas"
    elif cause == "Invalid value" and re.search(r"=\s*[A-Za-z]", line):
        hint = "; text needs quotes"
    elif "\\" in line:
        hint = "; put a Windows path in 'single quotes'"
    return f"line {number}: not valid TOML: {plain(cause[:200])} in {quoted(line)}{hint}"
