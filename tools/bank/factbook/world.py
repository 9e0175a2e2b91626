"""World records from the Factbook's own lists. The wording is here; each figure is read from the text."""

import re
from collections.abc import Iterator
from decimal import Decimal

from ..question import Question, SourceError, number, opening, ranked
from .entries import NUMBER, SOURCE, Entries

AREAS = "Geography/Area - rankings"
HEIGHTS = "Geography/Elevation/note"
CAVES = "Geography/Terrain/top ten world caves"
CLIMATE = "Geography/Climate/ten {} places on Earth (average annual precipitation)"
AREA = ("What is its area, in square kilometres?", "square kilometres")
LENGTH = ("How long is it, in kilometres?", "kilometres")
RANGE = ("How long is the range, in kilometres?", "kilometres")
HEIGHT = ("How many metres above sea level is its summit?", "metres")

# (field, heading, superlative, kind of thing, (ask, unit), category, names in the list's order). None passes
# over one that is asked elsewhere or whose place or figure is doubtful. After a bar comes the
# Factbook's spelling.
LISTS: list[tuple[str, str, str, str, tuple[str, str], str, list[str | None]]] = [
    (AREAS, "largest water bodies", "largest", "ocean", AREA, "earth", [
        "the Pacific", "the Atlantic", "the Indian Ocean", "the Southern Ocean", "the Arctic Ocean"]),
    (AREAS, "largest landmasses", "largest", "continent", AREA, "earth", [
        "Asia", "Africa", "North America", "South America", "Antarctica", "Europe"]),
    (AREAS, "largest islands", "largest", "island", AREA, "earth", [
        "Greenland", "New Guinea", "Borneo", "Madagascar", "Baffin Island", "Sumatra", "Honshu",
        "Victoria Island in Canada|Victoria Island", "Great Britain", "Ellesmere Island"]),
    (AREAS, "(non-polar*) deserts", "largest", "desert outside the polar regions", AREA, "earth", [
        "the Sahara", "the Arabian Desert|Arabian", "the Gobi", "the Kalahari",
        "the Patagonian Desert|Patagonian"]),
    (AREAS, "mountain ranges", "longest", "mountain range on land", RANGE, "mountains", [
        "the Andes", "the Rocky Mountains", "the Great Dividing Range"]),
    (HEIGHTS, "highest mountains", "highest", "mountain", HEIGHT, "mountains", [
        None, None, None, "Lhotse", "Makalu", "Cho Oyu", "Dhaulagiri", "Manaslu",
        "Nanga Parbat", "Annapurna"]),
    ("Geography/Major rivers (by length in km)", "longest rivers", "longest", "river system", LENGTH,
     "rivers and lakes", [
        "the Nile", None, "the Yangtze", "the Mississippi-Missouri", "the Yenisey-Angara",
        "the Yellow River|Yellow", "the Ob-Irtysh", None, None, None]),
    ("Geography/Major lakes (area sq km)", "largest natural lakes", "largest", "lake", AREA,
     "rivers and lakes", [
        "the Caspian Sea", "Lake Superior", None, "Lake Huron", "Lake Michigan", "Lake Tanganyika"]),
]  # fmt: skip

# (field, the words that come before the figure, unit, question)
SINGLES = [
    (CAVES, "largest ice cave", "kilometres",
     "Austria's Eisriesenwelt is the world's largest ice cave. How long is it, in kilometres?"),
    (CAVES, "longest salt cave", "kilometres",
     "As of 2025, "
     "Malham Cave in Israel was the world's longest salt cave. How many kilometres had been surveyed?"),
    (CAVES, "longest lava tube cave", "kilometres",
     "Kazumura Cave in Hawaii is the world's longest lava tube. How long is it, in kilometres?"),
    (CAVES, "largest sinkhole", "metres",
     "Xiaozhai Tiankeng in China is the world's largest sinkhole. How deep is it, in metres?"),
    (HEIGHTS, "Mauna Kea (Hawaii)", "metres",
     "Mauna Kea is the world's tallest mountain from base to summit. "
     "How many metres above sea level is its top?"),
    (AREAS, "percent of land): Russia", "square kilometres",
     "In 2016, Russia had the most forest of any country. How many square kilometres did its forests cover?"),
    (AREAS, "%); Brazil", "square kilometres",
     "In 2016, Brazil had the second-largest area of forest of any country. "
     "How many square kilometres did its forests cover?"),
    (AREAS, "%); Democratic Republic of the Congo", "square kilometres",
     "In 2016, the Democratic Republic of the Congo had the most forest of any African country. "
     "How many square kilometres did its forests cover?"),
    (HEIGHTS, "Mount Kerinci", "metres",
     "Mount Kerinci is the highest peak on Sumatra. How many metres above sea level is its summit?"),
    (HEIGHTS, "Mount Erebus", "metres",
     "Mount Erebus is the highest peak on Antarctica's Ross Island. How many metres above sea level is it?"),
    (HEIGHTS, "Mount Rinjani", "metres",
     "Mount Rinjani is the highest peak on Lombok. How many metres above sea level is its summit?"),
    (HEIGHTS, "Africa - Addis Ababa", "metres",
     "Addis Ababa is the highest capital city in Africa. How many metres above sea level is it?"),
    (HEIGHTS, "South America - La Paz", "metres",
     "La Paz in Bolivia is the world's highest seat of government. How many metres above sea level is it?"),
    (HEIGHTS, "Asia - Thimphu", "metres",
     "Thimphu in Bhutan is the highest capital city in Asia. How many metres above sea level is it?"),
    (HEIGHTS, "North America - Mexico City", "metres",
     "Mexico City is the highest capital city in North America. How many metres above sea level is it?"),
    (HEIGHTS, "Europe - Andorra la Vella", "metres",
     "Andorra la Vella is the highest capital city in Europe. How many metres above sea level is it?"),
    (HEIGHTS, "Africa - Lac Assal", "metres",
     "Lake Assal in Djibouti is the lowest point in Africa. How many metres below sea level is it?"),
    (HEIGHTS, "South America - Laguna del Carbon", "metres",
     "Laguna del Carbón in Argentina is the lowest point in South America. "
     "How many metres below sea level is it?"),
    (HEIGHTS, "North America - Death Valley", "metres",
     "Death Valley holds the lowest point in North America. How many metres below sea level is that point?"),
    (HEIGHTS, "Asia - Baku", "metres",
     "Baku in Azerbaijan is the world's lowest capital city. How many metres below sea level is it?"),
    (HEIGHTS, "Australia - Lake Eyre", "metres",
     "Lake Eyre is the lowest point in Australia. How many metres below sea level is it?"),
]  # fmt: skip
# place: (the list that it is on, its record)
RAINFALL = {
    "Mawsynram": ("wettest", "in India is the wettest place on Earth"),
    "Cropp River": ("wettest", "is the wettest place in New Zealand"),
    "Ureca": ("wettest", "in Equatorial Guinea is the wettest place in Africa"),
    "Arica": ("driest", "in Chile is the world's driest city"),
}


def after(text: str, words: str) -> str:
    _, found, rest = text.partition(words)
    if not found:
        raise SourceError(f"the Factbook's world entry lacks {words!r}")
    return rest


def first_figure(text: str) -> Decimal:
    match = re.search(NUMBER, text)
    if not match:
        raise SourceError(f"no figure in {text!r}")
    return number(match[0])


def questions(entries: Entries) -> Iterator[Question]:
    world = entries["xx"]
    for field, heading, superlative, kind, (ask, unit), category, names in LISTS:
        items = after(world[field], heading).split(";")
        for place, label in enumerate(names):
            if label:
                name, _, spelling = label.partition("|")
                figure = first_figure(after(items[place], spelling or name.removeprefix("the ")))
                verb = "are" if name.endswith("s") else "is"
                text = f"{opening(name)} {verb} the world's {ranked(place, superlative)} {kind}. {ask}"
                yield Question(text, figure, unit, category, SOURCE)
    for field, words, unit, text in SINGLES:
        yield Question(text, first_figure(after(world[field], words)), unit, "earth", SOURCE)
    for spot, (extreme, claim) in RAINFALL.items():
        text = f"{spot} {claim}. How many millimetres of rain fall there in an average year?"
        rain = first_figure(after(world[CLIMATE.format(extreme)], spot))
        yield Question(text, rain, "millimetres", "earth", SOURCE)
