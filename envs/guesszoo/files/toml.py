"""TOML files: configs and decks."""

import re
import tomllib
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.text import read_text, unfenced
from guesszoo.messages import plain, quoted

MAX_BYTES = 4 * 2**20
# Text copied from a web page has no-break spaces around its keys, where TOML allows none.
_NO_BREAK = re.compile(r"^[ \t\xa0]*(?:[\w.-]+[ \xa0]*=[ \xa0]*)?", re.MULTILINE)


def read_toml(path: str | Path) -> dict[str, Any]:
    """A TOML file in any encoding that `read_text` knows. A mistake is refused with its line."""
    text = _NO_BREAK.sub(lambda found: found[0].replace("\xa0", " "), unfenced(read_text(path, MAX_BYTES)))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{plain(path)}, {_explain(str(error), text)}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{plain(path)}: not valid TOML: a value is too long or nested too deeply") from None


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
