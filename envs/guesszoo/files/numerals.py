"""Numbers as people write them: the one grammar behind tables and typed estimates."""

import re
import unicodedata
from typing import NamedTuple

POWERS = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "quadrillion": 15}

_SUPERSCRIPTS = re.compile("[\u207b\u207a]?[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
_TIDY = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2019\u02bc", "'")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff", "")
    | {"\u00d7": "x"}
)
_NUMERAL = re.compile(
    r"(?P<sign>[+-]?) ?(?P<body>[.,]?\d+(?:[., '_]\d+)*(?:[.,](?![.,\d]))?)"
    r"(?:(?:e| ?[x*] ?10 ?(?:\^|\*\*) ?)(?P<power>[+-]?\d{1,4})(?!\d))?",
    re.ASCII | re.IGNORECASE,
)


def _body(decimal: str, group: str) -> re.Pattern[str]:
    """Digits, ungrouped or in threes (or the Indian twos) with one kind of separator, then decimals."""
    grouped = rf"[1-9]\d{{0,2}}([{group} '_])\d{{3}}(?:\1\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
    decimals = r"\d*|(?:\d{3} )+\d{1,3}"
    return re.compile(rf"(?:\d*|{grouped}{indian})(?:[{decimal}](?:{decimals}))?", re.ASCII)


_WITH_POINT, _WITH_COMMA = _body(".", ","), _body(",", ".")


class Numeral(NamedTuple):
    """A number's value if the decimal mark is a point, and if it is a comma; None where it cannot be."""

    point: float | None
    comma: float | None


def tidy(text: str) -> str:
    """One spelling for the many spaces, minus signs, wide digits and raised powers."""
    if not text.isascii():
        text = _SUPERSCRIPTS.sub(lambda found: f"^{found[0]}", text)
        text = unicodedata.normalize("NFKC", text).translate(_TIDY)
    return " ".join(text.split())


def split_numeral(text: str) -> tuple[str, str]:
    """Tidy text as the number that it starts with ("" if none), and the rest."""
    found = _NUMERAL.match(text)
    return (found[0], text[found.end() :].strip()) if found else ("", text)


def read_numeral(text: str, power: int = 0) -> Numeral:
    """Both readings of a tidy number, times 10 to the `power`, each rounded only once."""
    found = _NUMERAL.fullmatch(text)
    if found is None:
        return Numeral(None, None)
    body, exponent = found["body"], int(found["power"] or 0) + power

    def reading(pattern: re.Pattern[str], decimal: str) -> float | None:
        # Nobody groups thousands in front of an exponent, so the mark in 1.234e5 is a decimal one.
        if not pattern.fullmatch(body) or (found["power"] and re.search(rf"[^\d{decimal}]", body)):
            return None
        digits = re.sub(rf"[^\d{decimal}]", "", body).replace(",", ".")
        return float(f"{found['sign']}{digits}e{exponent}")

    return Numeral(reading(_WITH_POINT, "."), reading(_WITH_COMMA, ","))
