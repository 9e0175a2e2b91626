import csv
import hashlib
import itertools
import re
from collections import Counter
from decimal import Decimal
from importlib.resources import files

import pytest

from guesszoo.records.typed import parse_estimate

DATA = files("guesszoo.records") / "data"
COLUMNS = ["question", "answer", "unit", "category", "source", "spread"]
# Loose limits of the physical world: a slipped decimal point or a stray "million" falls outside them.
PLAUSIBLE = {
    ("athletics", "seconds"): (9, 600),
    ("buildings", "metres"): (25, 830),
    ("cities", "people"): (1e6, 4e7),
    ("films", "Oscars"): (2, 22),
    ("football", "goals"): (4, 2_500),
    ("Lego", "pieces"): (2_000, 12_000),
    ("mammals", "years"): (3, 123),
    ("mountains", "metres"): (100, 8_849),
    ("rides", "kilometres per hour"): (9, 250),
    ("rivers and lakes", "kilometres"): (1_000, 7_000),
}


@pytest.fixture(scope="module")
def rows():
    with (DATA / "questions_v1.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def cards(rows):
    return [rows[start : start + 3] for start in range(0, len(rows), 3)]


def figures(row):
    return {Decimal(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*(?:\.\d+)?", row["question"])}


def names(row):
    """The capitalised words, other than those that open a sentence."""
    return set(re.findall(r"(?<=[^.!] )[A-Z][\w-]+", row["question"])) - {"The"}


@pytest.mark.parametrize(("version", "digest"), [("v0", "ddbd97ffa9a6218f"), ("v1", "023b8ae9fa918734")])
def test_a_released_bank_never_changes(version, digest):
    """Otherwise a seed would draw other questions, and stored results would no longer replay."""
    text = (DATA / f"questions_{version}.csv").read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest().startswith(digest)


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


def test_a_question_is_short_and_clean_and_names_its_unit(rows):
    for row in rows:
        text = row["question"]
        assert len(text) <= 160, text
        assert not text[0].islower(), text
        assert text.index("?") == len(text) - 1, text
        assert not re.search(r"[<>{}|&;$]|\b[Nn]one\b|\d\.0\b|\b([a-z]+) \1\b", text), text
        assert row["unit"].lower() in text.lower(), text


def test_every_answer_can_be_typed_with_or_without_its_unit(rows):
    for row in {row["unit"]: row for row in rows}.values():
        for typed in (row["answer"], f"{row['answer']} {row['unit']}"):
            assert parse_estimate(typed, row["unit"], english=True) == float(row["answer"]), row


def test_records_that_can_fall_are_dated(rows):
    changing = {"athletics", "Lego", "money and energy", "national parks", "people"}
    for row in rows:
        lifespan = "the oldest" in row["question"] and "on record" in row["question"]
        if row["category"] in changing or row["unit"] == "people" or lifespan:
            assert re.search(r"\b(19|20)\d\d\b|the first year", row["question"]), row


def test_spreads_run_from_years_to_wild_guesses(rows):
    spreads = [float(row["spread"]) for row in rows]
    assert 1.001 <= min(spreads) <= max(spreads) <= 10
    for least, most in [(1, 1.02), (1.02, 1.25), (1.25, 2), (2, 10)]:
        assert sum(least < spread <= most for spread in spreads) >= len(rows) / 10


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


def test_no_kind_of_question_dominates(rows):
    counts = Counter(row["category"] for row in rows)
    assert len(counts) >= 20
    assert max(counts.values()) <= len(rows) / 10
    assert max(Counter((row["category"], row["unit"]) for row in rows).values()) <= 100


def test_no_question_asks_for_a_death_toll(rows):
    assert not [row for row in rows if re.search(r"\b(deaths?|killed|victims|deadliest)\b", row["question"])]


def test_every_fifth_card_holds_a_fifth_of_each_category(rows, cards):
    held_out = Counter(row["category"] for card in cards[4::5] for row in card)
    for category, count in Counter(row["category"] for row in rows).items():
        assert abs(held_out[category] - count / 5) < 2, category
