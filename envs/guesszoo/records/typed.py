"""Estimates as people type them: `1,200`, `1.2k`, `3 million`, `3,72`, `2 km`, `2:01:09`."""

import re
from decimal import Decimal

from guesszoo.errors import InputError
from guesszoo.files.numerals import POWERS, read_numeral, split_numeral, tidy
from guesszoo.messages import quoted
from guesszoo.records.bank import MAX_ANSWER
from guesszoo.records.units import convert, measures, same_unit, temperature

_MAX_LENGTH = 200
_WORDS = POWERS | {"hundred": 2, "mio": 6, "mn": 6, "mill": 6, "bn": 9, "tn": 12}
_LETTERS = {"k": 3, "m": 6, "mil": 6, "b": 9, "t": 12}
_HEDGE = re.compile(r"(?:~|\u2248|(?:about|around|roughly|maybe|approx(?:imately)?|circa|ca)\b\.?) ?", re.I)
_AROUND_YEAR = re.compile(r"(?i)^(?:in )?(?:the )?(?:year )?(?:a\.?d\.? ?)?| ?(?:a\.?d|c\.?e)\.?$")
_RANGE = re.compile(
    r"\d[^\d]*?(?:(?<![\de^*])-|(?<=\d)-| to | or |\.\.) ?-?\d|\u00b1|\+/?-|[<>\u2264\u2265]|\d\+$"
    r"|^(?:between|over|under|more|less|at least|at most|up to)\b",
    re.I,
)
_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d+))?", re.ASCII)
_NEXT_PART = re.compile(r"(.+?)(?:,? and |,? |(?<=[a-z'])(?![23]\b(?! ?[a-z\"])))(\d.*)", re.I)
_SUM = re.compile(r"(?i)[+*/^x] ?\d|(?:plus|minus|times|squared|over \d|and a|below zero|bce?)\b")
# A word of scale that has no number of its own.
_LONE_SCALE = re.compile(
    r"(?i)(?:^|\bin |[(\[|,] ?)(?:[a-z]+l+ion|hundred|thousand|dozen|lakh|crore|grand|half|third|quarter|bn|mn|mio)s?\b"
)
_NOT_UNITS = ("a", "am", "are", "as", "at", "has", "i", "in", "us")  # though pint knows them as such
_CURRENCIES = {"$": "dollar|usd", "\u20ac": "eur", "\u00a3": "pound|gbp"}


def parse_estimate(text: str, unit: str = "", english: bool = False) -> float:
    """The estimate in `unit`, the question's own. An `InputError` says briefly what to type instead.

    In `english` text a point is the decimal mark, and `8849m` is in metres where those are asked for.
    """
    if len(text) > _MAX_LENGTH:
        raise InputError("That is too long; type one number")
    typed = tidy(text).rstrip("!? ")
    if hedge := _HEDGE.match(typed):
        typed = typed[hedge.end() :]
    if same_unit(unit, "year"):
        typed = _AROUND_YEAR.sub("", typed)
    if _RANGE.search(typed):
        raise InputError("Type one number, not a range")
    if typed[:1] in _CURRENCIES and re.search(f"{_CURRENCIES[typed[0]]}|[{typed[0]}]", unit, re.I):
        typed = typed[1:].lstrip()
    typed = re.sub(r"(?i)^10(?:\^|\*\*)", "1e", re.sub(r"(?i)^(?:a|one) ", "1 ", typed))
    typed = re.sub(r"""^(\d+)' ?(\d\d?)(?:"|'')?$""", r"\1 ft \2 in", typed)
    asked = tidy(unit[:_MAX_LENGTH])
    if english:
        typed = re.sub(r"(?<![\d.])(\d{1,3}\.\d\d0)(?![\d.,])", r"\g<1>0", typed)  # 1.2500 cannot be a thousands mark
        typed = re.sub(r"(?<=\d)m$", " m", typed) if same_unit(asked, "metres") else typed
    value = _clock(typed, asked) if ":" in typed else _quantity(typed, asked)
    if not abs(value) <= MAX_ANSWER:
        raise InputError(f"That is too large; the limit is {MAX_ANSWER:g}")
    return value


def changes_number(following: str, unit: str) -> bool:
    """Whether the text after a number gives it another scale or unit, or goes on with a sum."""
    text = tidy(following[:_MAX_LENGTH].replace("\n", " | "))
    if _SUM.match(text) or _LONE_SCALE.search(text):
        return True
    # A unit comes next in the sentence, or is all of the next line.
    found = re.match(r"(?i)[\s(\[,\"-]*(?:in )?([^\W\d]+|[%\u00b0'])|[ .]*\| \(?(?:in )?([^\W\d]+)\)?\.?$", text)
    word = (found[1] or found[2]) if found else ""
    return (
        bool(word)
        and word.lower() not in _NOT_UNITS
        and not same_unit(word, unit)
        and (word.lower() in _LETTERS or measures(word))
    )


def _clock(typed: str, asked: str) -> float:
    found = _CLOCK.match(typed)
    rest = typed[found.end() :].strip() if found else ""
    if found is None or rest[:1].isdigit() or rest.startswith(":"):
        raise InputError("Type a time as h:mm:ss or m:ss, such as 2:01:09")
    if not (same_unit(asked, "seconds") or measures(asked, "time")):
        raise InputError("Type a number: this question does not ask for a time")
    parts = [int(part) for part in found.groups()[:3] if part]
    if rest:
        convert(0, rest, asked)  # refuses what is not a time
    if len(parts) == 2:
        # 2:01 is minutes and seconds, unless it is typed, or asked for, in hours.
        seconds_each = convert(1, rest or asked, "seconds")
        if seconds_each > 3600 or (seconds_each == 3600 and found[4]):
            raise InputError("That could be hours or minutes; type it as h:mm:ss")
        parts = [*parts, 0] if seconds_each == 3600 else [0, *parts]
    seconds = float(f"{parts[0] * 3600 + parts[1] * 60 + parts[2]}.{found[4] or 0}")
    return convert(seconds, "seconds", asked)


def _quantity(typed: str, asked: str) -> float:
    digits, rest = split_numeral(typed)
    if not digits:
        raise InputError("Type a number, such as 1200, 3.5 or 2 million")
    if rest[:1] in tuple("/*^+(.,0123456789"):
        raise InputError("Type one plain number, such as 1200 or 3.5")
    scale, base = _scale(asked)
    if not rest and scale >= 6 and _number(digits, -scale) >= 1:
        raise InputError(f"The answer is in {quoted(asked, 30)}, and that looks like the amount in full")
    if not rest or (same_unit(rest, asked) and rest.lower() not in _LETTERS):
        return _number(digits, 0)
    if parts := _NEXT_PART.fullmatch(rest):
        return _compound(digits, parts[1], parts[2], asked)
    power, rest = _multiplier(rest, base, attached=not typed[len(digits)].isspace())
    if not rest:
        # Where "million km" are asked, "150 million" is 150 of them, and "1.2k" is 1,200 of them.
        return _number(digits, power - scale if power >= scale else power)
    return float(Decimal(repr(convert(_number(digits, power), rest, base))).scaleb(-scale))


def _number(digits: str, power: int) -> float:
    """A point is the decimal mark where it can be, so that 1,200 is whole and 3,72 is not."""
    point, comma = read_numeral(digits, power)
    value = comma if point is None else point
    if value is None:
        raise InputError(f"The separators in {quoted(digits, 30)} are unclear; type it without thousands marks")
    if comma not in (None, value) and "." in digits and digits.endswith("0"):
        raise InputError(f"{digits} could be two numbers; type {digits.replace('.', '')} or {float(digits):g}")
    return value


def _scale(asked: str) -> tuple[int, str]:
    """A unit such as "millions of people" or "10^24 kg", as its power of ten and its plain unit."""
    found = re.fullmatch(r"(?i)(?:x? ?10\^(-?\d\d?)|([a-z]+?)s?)(?: of)?(?: (.+))?", asked)
    if found and (found[1] or found[2].lower() in POWERS):
        return int(found[1] or POWERS[found[2].lower()]), found[3] or ""
    return 0, asked


def _multiplier(rest: str, asked: str, attached: bool) -> tuple[int, str]:
    """The power of ten that the words after a number stand for, and the unit that follows them."""
    word, _, after = rest.partition(" ")
    key = word.lower().rstrip(".")
    if key.removesuffix("s") in _WORDS:
        more, after = _multiplier(after.removeprefix("of "), asked, False) if after else (0, "")
        return _WORDS[key.removesuffix("s")] + more, after
    if key not in _LETTERS or after.lower().startswith(("per ", "/", "squared", "cubed")):
        return 0, rest
    if after or _letter_is_multiplier(word, asked, attached):
        return _LETTERS[key], after
    return 0, rest


def _letter_is_multiplier(letter: str, asked: str, attached: bool) -> bool:
    """Whether a lone k, m, b or t multiplies. If it is also a fitting unit, only a space settles it."""
    key = letter.lower().rstrip(".")
    if key == "b" or (letter == "M" and not asked) or (key == "k" and not temperature(asked)):
        return True
    if key == "k":
        if letter == "K":
            return False
        raise InputError("k could be thousand or kelvin; type the word")
    if key == "t":
        return letter == "T" and not measures(asked)
    if key == "m" and not attached and (same_unit(asked, "metres") or measures(asked, "length")):
        if letter != "M":
            return False
    elif asked and not measures(asked, "length", "time"):
        if key == "mil" or letter == "M" or (attached and not measures(asked)):
            return True
        raise InputError("If you mean million, type the word")
    other = "minutes" if asked and measures(asked, "time") else "metres"
    raise InputError(f"{letter} could be million or {other}; type the word")


def _compound(digits: str, unit: str, remainder: str, asked: str) -> float:
    """`6 ft 2 in` or `2h 1m 9s`: lengths, times or masses in falling units."""
    parts = [(digits, unit)]
    while remainder:
        digits, rest = split_numeral(remainder)
        following = _NEXT_PART.fullmatch(rest)
        unit, remainder = (following[1], following[2]) if following else (rest, "")
        parts.append((digits, unit))
    unclear = InputError("Type one number, with at most one unit")
    if not all(unit for _, unit in parts) or parts[0][0].startswith("-"):
        raise unclear
    if not measures(asked, "length", "time", "mass"):
        raise unclear
    if measures(asked, "time"):
        parts = [(digits, "min" if unit.lower() == "m" else unit) for digits, unit in parts]
    sizes = [convert(1, unit, asked) for _, unit in parts]
    if sizes != sorted(set(sizes), reverse=True):
        raise unclear
    amounts = [convert(_number(digits, 0), unit, asked) for digits, unit in parts]
    if any(amount >= size for amount, size in zip(amounts[1:], sizes, strict=False)):  # "2 km, 2000 m" is no sum
        raise unclear
    return float(f"{sum(amounts):.12g}")
