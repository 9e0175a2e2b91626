import csv
import hashlib
import itertools
import re
from collections import Counter
from decimal import Decimal
from importlib.resources import files

import pytest

COLUMNS = ["question", "answer", "unit", "category", "source"]
COUNTED = {"airports", "barrels", "children", "people", "points", "ships"}
# Loose limits of the physical world: a slipped decimal point or a stray "million" falls outside them.
PLAUSIBLE = {
    ("airports", "feet"): (300, 18_100),
    ("animals", "years"): (2, 510),
    ("borders", "kilometres"): (0.1, 9_000),
    ("cities", "people"): (60_000, 40_000_000),
    ("countries", "square kilometres"): (1, 18_000_000),
    ("elements", "kelvin"): (4, 6_000),
    ("mountains", "metres"): (4, 8_849),
    ("rivers and lakes", "kilometres"): (1_000, 7_000),
    ("rivers and lakes", "square kilometres"): (200, 400_000),
}


@pytest.fixture(scope="module")
def rows():
    with (files("guesszoo.records") / "data" / "questions.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def cards(rows):
    return [rows[start : start + 3] for start in range(0, len(rows), 3)]


def figures(row):
    return {Decimal(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*(?:\.\d+)?", row["question"])}


def names(row):
    """The capitalised words, other than those that open a sentence or credit the Factbook."""
    return set(re.findall(r"(?<=[^.] )[A-Z][\w-]+", row["question"])) - {"World", "Factbook"}


def test_the_deck_is_507_cards_of_distinct_complete_questions(rows):
    assert len(rows) == len({row["question"].casefold() for row in rows}) == 507 * 3
    for row in rows:
        assert list(row) == COLUMNS
        assert all(value and value == " ".join(value.split()) for value in row.values()), row


def test_answers_are_plain_positive_numbers_of_at_most_12_digits(rows):
    for row in rows:
        assert re.fullmatch(r"\d+(\.\d+)?", row["answer"]), row
        assert 1 <= len(row["answer"].replace(".", "").strip("0")) <= 12, row


def test_answers_are_of_a_plausible_size(rows):
    for (category, unit), (least, most) in PLAUSIBLE.items():
        answers = [float(row["answer"]) for row in rows if (row["category"], row["unit"]) == (category, unit)]
        assert least <= min(answers) <= max(answers) <= most, (category, unit)


def test_a_question_is_a_clean_sentence_that_names_its_unit(rows):
    for row in rows:
        text = row["question"]
        assert text[0].isupper(), text
        assert text.index("?") == len(text) - 1, text
        assert not re.search(r"[<>{}|&;]|\bNone\b|\b([a-z]+) \1\b", re.sub(r"\(.*?\)", "x", text)), text
        assert row["unit"] in text, text


def test_every_question_is_about_a_record_or_superlative(rows):
    for row in rows:
        assert re.search(r"\b(\w+est|record|\w*most|larger|smaller|longer)\b", row["question"]), row


def test_facts_that_change_are_dated(rows):
    changing = [
        row
        for row in rows
        if row["category"] in ("airports", "athletics", "cities") or row["unit"] in COUNTED or row["unit"] == "years"
    ]
    assert changing
    for row in changing:
        assert re.search(r"\b(19|20)\d\d\b", row["question"]), row


def test_physical_units_are_known_to_pint(rows):
    registry = pytest.importorskip("pint").UnitRegistry()
    for unit in {row["unit"] for row in rows} - COUNTED:
        assert not registry.Quantity(f"1 {unit}").dimensionless, unit


def test_no_card_prints_one_of_its_answers(cards):
    for card in cards:
        for row, other in itertools.product(card, repeat=2):
            assert Decimal(row["answer"]) not in figures(other), card


def test_a_card_mixes_categories_and_subjects(cards):
    for card in cards:
        for row, other in itertools.combinations(card, 2):
            assert row["category"] != other["category"], card
            assert row["answer"] != other["answer"], card
            assert not names(row) & names(other), card


def test_no_border_is_asked_from_both_sides(rows):
    borders = [row["question"] for row in rows if row["category"] == "borders"]
    pairs = {frozenset(re.search(r"borders? of (.+) is the one with (.+?)\. ", text).groups()) for text in borders}
    assert len(pairs) == len(borders) > 0


def test_no_named_peak_is_asked_twice(rows):
    named = [(re.search(r"level is (.+?), the highest", row["question"]), row["answer"]) for row in rows]
    peaks = [(match[1], answer) for match, answer in named if match]
    assert len(set(peaks)) == len(peaks) > 0


def test_no_river_or_lake_is_asked_twice(rows):
    waters = [row["question"].split(" is the ")[0] for row in rows if row["category"] == "rivers and lakes"]
    subjects = {text.removeprefix("Measured from source to mouth, ").casefold() for text in waters}
    assert len(subjects) == len(waters) > 0


def test_there_are_many_categories_and_none_above_a_quarter(rows):
    counts = Counter(row["category"] for row in rows)
    assert len(counts) >= 8
    assert max(counts.values()) <= len(rows) / 4


def test_every_fifth_card_holds_a_fifth_of_each_category(rows, cards):
    held_out = Counter(row["category"] for card in cards[4::5] for row in card)
    for category, count in Counter(row["category"] for row in rows).items():
        assert abs(held_out[category] - count / 5) < 2, category


def test_every_answer_is_in_the_row_that_it_was_released_in(rows):
    """Otherwise a seed would draw other questions, and stored results would no longer replay."""
    facts = [list(row.values())[1:] for row in rows]
    assert hashlib.sha256(repr(facts).encode()).hexdigest().startswith("14e1fb1f63535637")


def test_a_question_on_which_sources_differ_names_its_own(rows):
    credits = {"airports": "OurAirports", "borders": "Factbook", "cities": "Factbook", "rivers and lakes": "Factbook"}
    for row in rows:
        credit = "AnAge" if row["category"] == "animals" and row["unit"] != "days" else credits.get(row["category"], "")
        assert credit in row["question"], row
        if row["category"] in ("airports", "borders"):
            assert credit in row["question"].partition(",")[0], row


def test_the_wording_does_not_mislead(rows):
    texts = [row["question"] for row in rows]
    assert not [text for text in texts if re.search(r"base to summit|typical adult|[Tt]he \w+'s [a-z ]+ \(", text)]
    assert sum("wholly or partly" in text for text in texts) == 8  # the lakes that cross a border
