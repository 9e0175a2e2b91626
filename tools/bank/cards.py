"""Deals questions into cards of three, with each category spread evenly over the two splits."""

import hashlib
import itertools
import re
from collections.abc import Sequence
from functools import cache

from .questions import Question
from .sources import SourceError

CARDS = 507
PER_CARD = 3
TEST_EVERY = 5


def shuffled(questions: Sequence[Question], salt: str) -> list[Question]:
    """An arbitrary order that is the same on every Python version."""
    return sorted(questions, key=lambda question: hashlib.sha256((salt + question.text).encode()).digest())


@cache
def mentions(question: Question) -> frozenset[str]:
    """The names in a question, its answer and its category: what no card may hold twice."""
    words = re.findall(r"[A-Z][\w-]+", question.text)
    grammar = {"As", "At", "By", "How", "In", "Of", "The", "What", "When"}
    return frozenset({*words, question.answer, question.category} - grammar)


def printed(question: Question) -> set[str]:
    """The numbers in a question's text, written as answers are."""
    return set(re.findall(r"\d+(?:\.\d+)?", question.text.replace(",", "")))


def fits(card: Sequence[Question]) -> bool:
    return not any(
        mentions(one) & mentions(other) or one.answer in printed(other)
        for one, other in itertools.permutations(card, 2)
    )


def deal_split(questions: Sequence[Question]) -> list[list[Question]]:
    cards: list[list[Question]] = [[] for _ in range(len(questions) // PER_CARD)]
    for turn, question in enumerate(shuffled(questions, "deal")):
        place(question, cards[turn % len(cards) :] + cards[: turn % len(cards)])
    return cards


def place(question: Question, cards: list[list[Question]]) -> None:
    """Put a question on the first card that it fits, moving another aside if it fits none."""
    unfinished = [card for card in cards if len(card) < PER_CARD]
    for card in unfinished:
        if fits([*card, question]):
            card.append(question)
            return
    for card, slot, spare in itertools.product(cards, range(PER_CARD), unfinished):
        if len(card) == PER_CARD:
            swapped = [*card[:slot], question, *card[slot + 1 :]]
            if fits(swapped) and fits([*spare, card[slot]]):
                spare.append(card[slot])
                card[:] = swapped
                return
    raise SourceError(f"no card can take {question.text!r}")


def deal(questions: Sequence[Question]) -> list[Question]:
    """The questions in file order, where every fifth card belongs to the test split."""
    held_out = CARDS // TEST_EVERY * PER_CARD
    by_category = sorted(shuffled(questions, "split"), key=lambda question: question.category)
    test = [by_category[(2 * k + 1) * len(questions) // (2 * held_out)] for k in range(held_out)]
    train = list(set(questions) - set(test))
    test_cards, train_cards = iter(deal_split(test)), iter(deal_split(train))
    cards = [next(train_cards if count % TEST_EVERY else test_cards) for count in range(1, CARDS + 1)]
    return [question for card in cards for question in card]
