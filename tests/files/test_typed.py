import random
import subprocess
import sys

import pytest

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.records.bank import load_bank
from guesszoo.records.typed import parse_estimate


@pytest.mark.parametrize(
    ("text", "unit", "value"),
    [
        ("1,200", "", 1200),
        ("1987 AD", "year", 1987),
        ("in the year 1987", "year", 1987),
        ("circa A.D. 800", "year", 800),
        ("1987 CE", "year", 1987),
        ("$350", "million dollars", 350),
        ("2 femtoseconds", "attoseconds", 2000),
        ("1.2k", "", 1200),
        ("1.1K", "metres", 1100),
        ("3 million", "", 3e6),
        ("4.5e6", "", 4.5e6),
        ("4.5e-3", "", 0.0045),
        ("3,72", "metres", 3.72),
        ("0,125", "", 0.125),
        ("1.234", "", 1.234),
        ("1.234,5", "", 1234.5),
        (" 1 200 000 ", "", 1.2e6),
        ("\u221240", "", -40),
        ("0", "", 0),
        (".5", "", 0.5),
        ("6 \u00d7 10\u00b2\u2074", "kg", 6e24),
        ("10^6", "", 1e6),
        ("about 5 hundred thousand", "", 5e5),
        ("a million", "", 1e6),
        ("1,5 bn", "people", 1.5e9),
        ("5m", "people", 5e6),
        ("5M", "square kilometres", 5e6),
        ("3 million People", "people", 3e6),
        ("3 persons", "people", 3),
        ("1 egg", "eggs", 1),
        ("9k points", "points", 9000),
        ("2 km", "metres", 2000),
        ("2KM", "m", 2000),
        ("5 m", "metres", 5),
        ("500 m", "kilometres", 0.5),
        ("1.5k km", "metres", 1.5e6),
        ("100 ft", "meters", 30.48),
        ("6 ft 2 in", "inches", 74),
        ("6'2\"", "inches", 74),
        ("1 nautical mile", "metres", 1852),
        ("2 t", "kilograms", 2000),
        ("2 tonnes", "kg", 2000),
        ("10 lbs", "kg", 4.5359237),
        ("100 ha", "square kilometres", 1),
        ("3 km2", "hectares", 300),
        ("3 km\u00b2", "sq km", 3),
        ("5 g/cm3", "kilograms per cubic metre", 5000),
        ("36 km/h", "metres per second", 10),
        ("9.8 m/s\u00b2", "metres per second squared", 9.8),
        ("32 F", "\u00b0C", 0),
        ("300K", "degrees Celsius", 26.85),
        ("20 degrees", "degrees Celsius", 20),
        ("100 \u00b0C", "kelvin", 373.15),
        ("42 gallons", "barrels", 1),
        ("71%", "percent", 71),
        ("$5k", "US dollars", 5000),
        ("2 weeks", "Earth days", 14),
        ("18 months", "years", 1.5),
        ("2:01:09", "seconds", 7269),
        ("1:40.91", "s", 100.91),
        ("3:30", "minutes", 3.5),
        ("3:30", "hours", 3.5),
        ("2:01 h", "seconds", 7260),
        ("2h 1m 9s", "seconds", 7269),
        ("2h1m9s", "seconds", 7269),
        ("1 hour and 30 minutes", "minutes", 90),
        ("150", "million kilometres", 150),
        ("150 million", "million kilometres", 150),
        ("1.2 billion km", "millions of kilometres", 1200),
        ("6e24 kg", "10^24 kg", 6),
    ],
)
def test_reads(text, unit, value):
    assert parse_estimate(text, unit) == value


@pytest.mark.parametrize(
    ("text", "unit", "cause"),
    [
        ("", "", "Type a number"),
        ("nan", "", "Type a number"),
        ("inf", "", "Type a number"),
        ("1e31", "", "too large"),
        ("1e999 km", "metres", "too large"),
        ("100-200", "", "range"),
        ("100 \u2013 200", "", "range"),
        ("1k to 2k", "", "range"),
        ("between 3 and 4", "", "range"),
        (">5", "", "range"),
        ("5 kg", "metres", "does not convert"),
        ("5 km", "square kilometres", "does not convert"),
        ("2 km", "people", "does not convert"),
        ("2 km", "points", "does not convert"),
        ("5 degrees", "percent", "does not convert"),
        ("2 km", "", "no unit"),
        ("5m", "metres", "million or metres"),
        ("5m", "m", "million or metres"),
        ("5m", "", "million or metres"),
        ("5m", "seconds", "million or minutes"),
        ("5k", "kelvin", "thousand or kelvin"),
        ("20 degrees", "kelvin", "does not convert"),
        ("5 tons", "kg", "tonnes"),
        ("1.200", "", "1200 or 1.2"),
        ("1,2,3", "", "separators"),
        ("12 34", "", "separators"),
        ("1/2", "", "plain number"),
        ("9**9**9", "metres", "plain number"),
        ("2 m**9**9**9", "metres", "does not convert"),
        ("1m80", "metres", "one number"),
        ("2 km 3 km", "metres", "one number"),
        ("2:01:09", "metres", "not ask for a time"),
        ("2:75", "seconds", "h:mm:ss"),
        ("2:01", "days", "hours or minutes"),
        ("1" * 500, "", "too long"),
    ],
)
def test_asks_again(text, unit, cause):
    with pytest.raises(InputError, match=cause):
        parse_estimate(text, unit)


def test_any_typing_gives_a_number_or_a_short_inert_message():
    rng = random.Random(0)
    pieces = [
        *"0123.,:- /^ekmMtK%'\"\u00b2\x1b_",
        "10",
        "200",
        "km",
        "million",
        " per ",
        "degC",
        "dB",
        "nan",
        "sq ",
    ]
    units = [
        "",
        "metres",
        "people",
        "\u00b0C",
        "seconds",
        "million km",
        "m/s",
        "dB",
        "a/b",
        "\x1b[2J",
        "kdegC",
    ]
    outcomes = set()
    for _ in range(4000):
        text = rng.choice("15") + "".join(rng.choices(pieces, k=rng.randrange(5)))
        try:
            outcomes.add(abs(parse_estimate(text, rng.choice(units))) <= 1e30)
        except InputError as error:
            outcomes.add("asked" if plain(error) == str(error) and len(str(error)) < 160 else str(error))
    assert outcomes == {True, "asked"}


def test_every_shipped_unit_can_be_typed():
    for unit in {row["unit"] for row in load_bank().rows()}:
        assert parse_estimate(f"12 {unit}", unit) == 12
        assert parse_estimate("1,200", unit) == 1200


def test_plain_numbers_need_no_pint():
    script = """
import sys
sys.modules["pint"] = None
from guesszoo.errors import InputError
from guesszoo.records.typed import parse_estimate as parse
print(parse("1.2k", "metres"), parse("3 million people", "people"), parse("2:01:09", "seconds"))
print(parse("3:43", "seconds"), parse("5 m", "metres"))
try:
    parse("2 km", "metres")
except InputError as error:
    print(error)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.startswith("1200.0 3000000.0 7269.0\n223.0 5.0\n")
    assert "[play]" in output


@pytest.mark.parametrize(
    ("text", "unit"), [("500 BC", "year"), ("300 ya", "years"), ("5 am", "metres"), ("$350,000,000", "million dollars")]
)
def test_a_likely_misreading_is_asked_for_again(text, unit):
    with pytest.raises(InputError, match="The answer is in"):
        parse_estimate(text, unit)
