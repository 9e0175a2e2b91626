"""The longest river and largest lake of a country, each asked once although many are shared."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ..question import Question, SourceError, number, opening, ranked
from .entries import NUMBER, SOURCE, Entries

# country: the names, as a question gives them, of its largest in order. None passes over one that is asked
# elsewhere or has a doubtful figure. After a bar comes the Factbook's spelling, where it differs.
RIVERS: dict[str, list[str | None]] = {
    "ar": ["Paraná"], "as": ["Murray"], "bg": [None, "Ganges"], "bo": ["Dnieper"],
    "ca": ["Mackenzie with its headstreams|Mackenzie"],
    "ct": ["Ubangi with its headstreams|Ubangi"], "ez": ["Elbe"],
    "fr": [None, "Loire"], "ga": ["Gambia River|Gambia"], "gh": ["Volta"], "hu": ["Danube"],
    "iz": [None, "Tigris"], "la": ["Mekong"], "lt": ["Orange River|Orange"], "md": [None, "Dniester"],
    "ml": ["Niger River|Niger"], "mo": ["Draa"], "mr": ["Senegal River|Senegal"],
    "mx": ["Rio Grande", "Colorado"], "mz": ["Zambezi"], "nl": ["Rhine"],
    "pa": [None, "Paraguay River|Paraguay"], "pp": ["Sepik", "Fly River|Fly"], "sp": ["Tagus"],
    "tx": ["Amu Darya"], "us": ["Missouri"], "zi": [None, "Limpopo"],
}  # fmt: skip
LAKES: dict[str, list[str | None]] = {
    "al": ["Lake Skadar|Scutari"], "ar": [None, None, "Lake Argentino|Argentino"],
    "as": ["Lake Eyre, when full,|Eyre"], "au": ["Lake Constance"], "ch": ["Qinghai Lake|Quinghai"],
    "ci": ["General Carrera Lake|General Carrera"], "en": [None, "Võrtsjärv"], "gt": ["Lake Izabal|Izabal"],
    "hu": ["Lake Balaton"], "id": ["Lake Toba|Toba"], "ja": ["Lake Biwa|Biwa"], "ke": [None, "Lake Turkana"],
    "kg": ["Issyk-Kul"], "mg": ["Uvs Nuur", "Lake Khövsgöl|Hovsgol"],
    "nu": ["Lake Nicaragua|Nicaragua", "Lake Managua|Managua"], "nz": ["Lake Taupo"],
    "pe": ["Lake Titicaca|Titicaca"], "rp": ["Laguna de Bay"],
    "rs": [None, None, "Lake Ladoga", "Lake Onega"],
    "sw": ["Vänern|Vanern", "Vättern|Vattern", "Mälaren|Malaren"], "sz": ["Lake Geneva"],
    "tu": ["Lake Van", "Lake Tuz"], "ug": [None, "Lake Albert"],
}  # fmt: skip


def sizes(text: str, unit: str) -> list[tuple[Decimal, str]]:
    """(size, the words before it) for each item of a list, largest first."""
    items = re.findall(rf"([^;]*?) ({NUMBER}) {unit}", text)
    return sorted(((number(size), words) for words, size in items), reverse=True)


def chosen(names: list[str | None], order: list[tuple[Decimal, str]]) -> Iterator[tuple[int, str, Decimal]]:
    for place, label in enumerate(names):
        if label:
            name, _, spelling = label.partition("|")
            size, words = order[place]
            if (spelling or name) not in words.partition("(shared")[0]:
                raise SourceError(f"place {place + 1} belongs to {words!r}, not to {name}")
            yield place, name, size


def questions(entries: Entries) -> Iterator[Question]:
    for code, names in RIVERS.items():
        entry = entries[code]
        for place, name, length in chosen(names, sizes(entry["Geography/Major rivers (by length in km)"], "km")):
            text = (
                f"Measured from source to mouth, the {name} is the {ranked(place, 'longest')} river "
                f"that flows through or borders {entry.name}. What is its full length, in kilometres?"
            )
            yield Question(text, length, "kilometres", "rivers and lakes", SOURCE)
    for code, names in LAKES.items():
        entry = entries[code]
        lakes = "; ".join(
            entry[f"Geography/Major lakes (area sq km)/{kind} water lake(s)"] for kind in ("fresh", "salt")
        )
        for place, name, area in chosen(names, sizes(lakes, "sq km")):
            text = (
                f"{opening(name)} is the {ranked(place, 'largest')} natural lake that lies wholly or "
                f"partly in {entry.name}. "
                "How many square kilometres does it cover in all, by the World Factbook's measure?"
            )
            yield Question(text, area, "square kilometres", "rivers and lakes", SOURCE)
