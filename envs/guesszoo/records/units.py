"""Converting a typed unit into the one that a question asks for."""

import re
from functools import cache
from typing import Any

from guesszoo.errors import InputError, MissingExtraError, require
from guesszoo.messages import quoted

_SPELLINGS = {
    "%": "percent",
    "m": "meter",
    "s": "second",
    "per cent": "percent",
    "'": "foot",
    '"': "inch",
    "hrs": "hour",
    "yrs": "year",
    "y": "year",
    "kilo": "kilogram",
    "kilos": "kilogram",
    "barrel": "oil_barrel",  # pint's own barrel is a smaller one
    "barrels": "oil_barrel",
    "bbl": "oil_barrel",
    "person": "people",
    "persons": "people",
    "child": "children",
    "kmh": "kph",
    "sqkm": "km2",
    "light year": "light_year",
    "light years": "light_year",
}
_TEMPERATURE = re.compile(r"(?:\u00b0|deg(?:rees?)?)? ?(c|f|k)(?:elsius|entigrade|ahrenheit|elvins?)?")
_SCALES = {"c": "degree_Celsius", "f": "degree_Fahrenheit", "k": "kelvin"}
_TERM = re.compile(r"(?:(square|sq|cubic) )?([^\W\d]+(?: [^\W\d]+)??)(?:\^?([23])| (squared|cubed))?", re.I)
_POWERS = {"": 1, "2": 2, "square": 2, "sq": 2, "squared": 2, "3": 3, "cubic": 3, "cubed": 3}
# Any other prefix counts only when it is spelled out, or "AD" would be attodays and "ya" yoctoyears.
_USUAL = ("nano", "micro", "milli", "centi", "deci", "hecto", "kilo", "mega", "giga", "tera")
# Things that a quiz counts, but that pint knows as lengths, masses and so on.
_COUNTED = frozenset(
    {"point", "pt", "count", "link", "hand", "pin", "cat", "dog", "bag", "pixel", "dot", "cup", "turn", "man"}
)


def same_unit(typed: str, asked: str) -> bool:
    """Whether two names differ only in case, number or British and American spelling."""
    return _stem(typed) == _stem(asked)


def _stem(unit: str) -> str:
    text = unit.lower().rstrip(".")
    text = _SPELLINGS.get(text, text).replace("metre", "meter").replace("feet", "foot")
    return re.sub(r"(?<=\w{3})s\b", "", text.replace("litre", "liter"))


def temperature(unit: str) -> str | None:
    """pint's name for a temperature scale, in which C is otherwise a coulomb and F a farad."""
    found = _TEMPERATURE.fullmatch(unit.lower())
    return _SCALES[found[1]] if found else None


@cache
def _registry() -> Any:
    try:
        return require("pint", "play").UnitRegistry()
    except MissingExtraError as error:  # a game goes on without it, so this only asks again
        raise InputError(f"Type a plain number. To convert units: {error}") from None


def _lookup(unit: str) -> Any:
    """A pint unit built from single names, since pint would evaluate anything longer. None for a count."""
    registry = _registry()
    if scale := temperature(unit):
        return registry.Unit(scale)
    unit = _SPELLINGS.get(unit.lower(), unit).replace(".", "").replace("-", " ")
    result = None
    for term in re.split(r"(?i) ?/ ?| per ", re.sub(r"(?i)\bearth ", "", unit)):
        found = _TERM.fullmatch(_SPELLINGS.get(term.lower(), term))
        if found is None or _stem(found[2]) in _COUNTED:
            return None
        word = found[2].replace(" ", "_")
        # "KM" and "Kg" are careless typing, but "MW" is no milliwatt.
        careless = word.lower() in ("m", "mm", "cm", "km", "g", "kg", "t", "s", "h", "ft")
        names = (registry.parse_unit_name(each) for each in [word.lower() if careless else word, word.lower()])
        readings = (reading for each in names for reading in each)
        name = next((prefix + name for prefix, name, _ in readings if prefix in _USUAL or prefix in word.lower()), None)
        if name is None or (name not in _SCALES.values() and re.search("degree_|decibel|neper|octave", name)):
            return None
        part = registry.Unit(name) ** _POWERS[(found[1] or found[3] or found[4] or "").lower()]
        result = part if result is None else result / part
    return result


def measures(unit: str, *dimensions: str) -> bool:
    """Whether a unit is one of `length`, `time` and so on or, given none, any physical unit at all."""
    found = _lookup(unit)
    return found is not None and (not dimensions or str(found.dimensionality)[1:-1] in dimensions)


def convert(value: float, typed: str, asked: str) -> float:
    """`value` of the typed unit in the asked one."""
    bare_degrees = typed.lower() in ("\u00b0", "deg", "degrees") and temperature(asked) not in (
        None,
        "kelvin",
    )
    if bare_degrees or same_unit(typed, asked):
        return value
    if not asked:
        raise InputError(f"Type the number without {quoted(typed, 30)}: this question has no unit")
    source, target = _lookup(typed), _lookup(asked)
    wrong = InputError(f"The answer is in {quoted(asked, 30)}, and {quoted(typed, 30)} does not convert to that")
    if source is None or target is None:
        raise wrong
    registry = _registry()
    try:
        # Root units, not dimensions: degrees and percent are both dimensionless.
        if registry.get_root_units(source)[1] != registry.get_root_units(target)[1]:
            raise wrong
        result = float(registry.Quantity(value, source).to(target).magnitude)
    except require("pint", "play").PintError:
        raise wrong from None
    if _stem(typed) == "ton":
        raise InputError("Tons differ from place to place: type tonnes, short tons or long tons")
    # An exact estimate scores more, so the last bits of a conversion must not spoil one.
    return float(f"{round(result, 9) if temperature(asked) else result:.13g}")
