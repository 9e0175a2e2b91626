"""Users' text as it is shown again: harmless in terminals and spreadsheets, and short in errors."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

# Controls, line separators, direction marks and overrides, and surrogates (which no terminal can encode).
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    r"""One line that a terminal only shows: an escape becomes a visible `\x1b`, a newline `\n`.

    Markup is left as it is, so hand the result to rich as `Text`, and escape it for HTML.
    """
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def quoted(text: object, width: int = 60) -> str:
    """Users' text as an error message quotes it: short and inert."""
    whole = str(text)
    return f'"{plain(whole if len(whole) <= width else whole[: width - 3] + "...")}"'


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs as a formula."""
    shown = plain(text)
    starts_formula = shown.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20"))
    return f"'{shown}" if starts_formula else shown


def name_key(name: str) -> str:
    """What the spellings of one name share, whatever their case, spacing, Unicode form or invisible marks."""
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return re.sub(r"^(\d+)\.0$|\.$", r"\1", " ".join(folded.split()))  # pandas may turn group 1 into 1.0


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` most probably misspells, if any is close."""
    by_lower = {choice.lower(): choice for choice in choices}
    found = difflib.get_close_matches(word[:200].lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[found[0]] if found else None
