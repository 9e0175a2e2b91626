"""What Records' questions give away by their wording alone.

Run: python -m tools.language_models.floor
"""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.records.bank import Bank, Question, load_bank
from guesszoo_evaluation import evaluate

__all__: list[str] = []

_COMMON = 8  # training questions that a word must be in, to belong to a pattern and not to its subject
_SUBJECTS = re.compile(r"\([^)]*\)|(?<=\s)[A-Z][\w'-]*|(?<= of the )[a-z][\w' -]*(?= \()")
_GAMES = 20_000


def _words(question: Question) -> list[str]:
    return re.findall("[a-z]+", _SUBJECTS.sub("", question.text.rpartition(". ")[2]).lower())


class PatternMedian:
    """Writes, in both rounds, the median answer of the training questions with the same pattern.

    A pattern is a question's unit and its last sentence, less names and rare words. For a new one it goes by the unit.
    """

    def __init__(self, bank: Bank, rows: Array) -> None:
        self.needs: dict[str, Any] = {"action_mode": "number"}
        questions = [bank.question(row) for row in rows.tolist()]
        self._frequency = Counter(word for question in questions for word in set(_words(question)))
        answers = defaultdict(list)
        for question, answer in zip(questions, bank.answers[rows].tolist(), strict=True):
            for key in self.keys(question):
                answers[key].append(answer)
        self.medians = {key: statistics.median(values) for key, values in answers.items()}
        self._said: dict[Question, float] = {}

    def keys(self, question: Question) -> list[tuple[str, ...]]:
        """Its pattern, and then what is fallen back on."""
        common = [word for word in _words(question) if self._frequency[word] >= _COMMON]
        return [(question.unit, "", *common), (question.unit,), ()]

    def reset_batch(self, ids: Array, seeds: Array) -> None:
        pass

    def act_batch(self, observations: Any, ids: Array, questions: Sequence[Question] = ()) -> Array:
        for question in set(questions) - set(self._said):
            self._said[question] = next(self.medians[key] for key in self.keys(question) if key in self.medians)
        return np.array([self._said[question] for question in questions])


def _report(label: str, bank: Bank, training: Array, **options: Any) -> None:
    agent, tested = PatternMedian(bank, training), bank.rows_in_play(options["split"], options.get("categories"))
    known = sum(agent.keys(bank.question(row))[0] in agent.medians for row in tested.tolist())
    result = evaluate(agent, "records", 4, "human", _GAMES, **options)
    low, high = result.ci95
    print(f"| {label} | {known} of {len(tested)} | {result.win_rate:.1%} ({low:.1%} to {high:.1%}) |", flush=True)


def main() -> None:
    bank = load_bank()
    print("| Questions played | With a known pattern | Win rate |\n|---|---|---|")
    _report('`split="test"`', bank, bank.rows_in_play("train"), split="test")
    categories = sorted({row["category"] for row in bank.rows()})
    for name in categories:
        training = bank.rows_in_play("all", [other for other in categories if other != name])
        _report(f'`categories=["{name}"]`', bank, training, split="all", categories=[name])


if __name__ == "__main__":
    main()
