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

_COMMON = 8  # training questions that a word must be in, to belong to a pattern and not to its subject
_SUBJECTS = re.compile(r"\([^)]*\)|(?<=\s)[A-Z][\w'-]*|(?<= of the )[a-z][\w' -]*(?= \()")
_GAMES = 20_000


def _words(question: Question) -> list[str]:
    return re.findall("[a-z]+", _SUBJECTS.sub("", question.text.rpartition(". ")[2]).lower())


class PatternMedian:
    """Writes, in both rounds, the median answer of the training questions with the same pattern.

    A pattern is a question's category, its unit and its last sentence, less names and rare words. For a new pattern it
    goes by category and unit, and then by the unit alone.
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
        kind = (question.unit, question.category)
        return [(*kind, "", *common), kind, (question.unit,), ()]

    def reset_batch(self, ids: Array, seeds: Array) -> None:
        pass

    def act_batch(self, observations: Any, ids: Array, questions: Sequence[Question] = ()) -> Array:
        for question in set(questions) - set(self._said):
            self._said[question] = next(self.medians[key] for key in self.keys(question) if key in self.medians)
        return np.array([self._said[question] for question in questions])


def main() -> None:
    print("| Bank | Test questions with a known pattern | Win rate |\n|---|---|---|")
    for version in ("v1", "v0"):
        bank = load_bank(version)
        agent, tested = PatternMedian(bank, bank.rows_in_play("train")), bank.rows_in_play("test")
        known = sum(agent.keys(bank.question(row))[0] in agent.medians for row in tested.tolist())
        result = evaluate(agent, "records", 4, games=_GAMES, questions=version, split="test")
        low, high = result.ci95
        print(f"| {version} | {known} of {len(tested)} | {result.win_rate:.1%} ({low:.1%} to {high:.1%}) |", flush=True)


if __name__ == "__main__":
    main()
