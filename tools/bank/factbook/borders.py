"""Each country's longest and shortest land border, where both neighbours give the same length."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ..question import Question, number, opening
from .entries import NAMES, NUMBER, SOURCE, Entries, Entry, places

# Other ways in which the lists of neighbours name a country.
ALIASES = {
    "Cote d'Ivoire": "iv",
    "Czech Republic": "ez",
    "Macedonia": "mk",
    "UAE": "ae",
    "UK": "uk",
    "US": "us",
}
# The order of their borders depends on disputed land or on overseas parts.
DOUBTFUL = {"ag", "da", "fr", "is", "mo", "mr", "nl", "sy"}


def neighbours(entry: Entry) -> dict[str, Decimal]:
    """Every border's length, or nothing unless the whole list can be read and is within 2% of its total."""
    parts = re.split(r"; |, ", re.sub(r" \(.*?\)", "", entry["Geography/Land boundaries/border countries"]))
    matches = [re.fullmatch(rf"(\D+) ({NUMBER}) km", part) for part in parts]
    lengths = {match[1]: number(match[2]) for match in matches if match}
    total = re.match(NUMBER, entry["Geography/Land boundaries/total"])
    if not total or len(lengths) != len(parts) or abs(sum(lengths.values()) / number(total[0]) - 1) > 0.02:
        return {}
    return lengths


def questions(entries: Entries) -> Iterator[Question]:
    countries = places(entries)
    codes = {entry.short_name: entry.code for entry in countries}
    codes |= {name: code for code, name in NAMES.items()} | ALIASES
    borders = {
        entry.code: {codes.get(name, name): length for name, length in neighbours(entry).items()} for entry in countries
    }
    asked = set()
    for superlative, pick, fewest in (("longest", max, 2), ("shortest", min, 3)):
        for entry in countries:
            own = borders[entry.code]
            if len(own) < fewest or entry.code in DOUBTFUL:
                continue
            length = pick(own.values())
            other, *tied = [code for code in own if own[code] == length]
            pair = frozenset((entry.code, other))
            if tied or pair in asked or borders.get(other, {}).get(entry.code) != length:
                continue
            asked.add(pair)
            degree = "longer" if len(own) == 2 else superlative
            which = f"of the two land borders of {entry.name}" if len(own) == 2 else f"land border of {entry.name}"
            text = opening(
                f"the {degree} {which} is the one with {entries[other].name}. "
                "How many kilometres long is it, by the World Factbook's measure?"
            )
            yield Question(text, length, "kilometres", "borders", SOURCE)
