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
_LONG_KEY = re.compile(rf"""(?:\. *+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+') *+){{{MAX_DEPTH}}}""", re.ASCII)
# Text copied from a web page has no-break spaces around its keys, where TOML allows none.
_KEY = re.compile(r"^[ \t\xa0]*(?:[\w.-]+[ \xa0]*=[ \xa0]*)?", re.MULTILINE)
_HINTS = {
    "[\u2018\u2019\u201c-\u201e]": "use straight quotes",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*-?\d+,\d": "write numbers with a decimal point and no commas",
    r"^[^=]*=\s*(?!true|false)[A-Za-z]": "text needs quotes",
    r"\\": "put a Windows path in 'single quotes'",
    r"\[[^]]*$": "a bracket may be left open",
}


def read_toml(path: str | Path) -> dict[str, Any]:
    """A TOML file in any encoding. A mistake is refused with its line."""
    text = _KEY.sub(lambda found: found[0].replace("\xa0", " "), unfenced(read_text(path, MAX_BYTES)))
    if _LONG_KEY.search(text):  # tomllib's time grows with the square of a key's length
        raise InputError(f"{plain(path)}: a key is nested too deeply; the limit is {MAX_DEPTH} parts")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        found = re.match(r"line (\d+)", place)
        lines = text.rstrip().split("\n")[: int(found[1]) if found else None]
        hint = next((f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, lines[-1][:1000])), "")
        raise InputError(
            f"{plain(path)}, line {len(lines)}: not valid TOML: {plain(cause[:200])} in {quoted(lines[-1])}{hint}"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{plain(path)}: not valid TOML: a value is too long or nested too deeply") from None
    return dict(checked_copy(document, plain(path)))


def checked_copy(value: Any, name: str, keys: tuple[str, ...] = ()) -> Any:
    """A deep copy of the dicts and lists in a document called `name`, without what is valid TOML but never meant."""
    problem = None
    if len(keys) > MAX_DEPTH:
        problem = f"is nested too deeply; the limit is {MAX_DEPTH} levels"
    elif isinstance(value, int) and value.bit_length() > 256:
        problem = "is too long a number"
    elif isinstance(value, str) and _was_windows_path(value):
        problem = (
            f"is {quoted(value, 200)}, in which a backslash and the next letter became one control character; "
            "put a Windows path in 'single quotes', or write it with /"
        )
    if problem:
        raise InputError(f"{name}: {quoted('.'.join(keys))} {problem}")
    if isinstance(value, Mapping):
        return {key: checked_copy(item, name, (*keys, str(key))) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [checked_copy(item, name, (*keys, str(place))) for place, item in enumerate(value)]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _was_windows_path(text: str) -> bool:
    r"""Between double quotes, "runs\records" holds a carriage return."""
    if len(text) > 1000 or not re.search("[\b\t\n\f\r]", text):
        return False
    typed = plain(text.replace("\b", r"\b").replace("\f", r"\f"))
    if re.search(r"^[A-Za-z]:\\|^\.\.?\\|\\[\w-]+\.[A-Za-z]\w{1,11}$|\w\\[bfr]\w", typed):
        return True
    return os.path.exists(re.split(r":\w+=", typed)[0].replace("\\", "/"))  # noqa: PTH110 (it never raises)
