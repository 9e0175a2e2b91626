"""A question, and what every source needs in order to word one."""

import csv
import gzip
from dataclasses import dataclass
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path

ORDINALS = ["", "second-", "third-", "fourth-", "fifth-", "sixth-", "seventh-", "eighth-", "ninth-", "tenth-"]


class SourceError(Exception):
    """A source is missing, or does not say what a question claims."""


@dataclass(frozen=True)
class Question:
    text: str
    answer: Decimal
    unit: str
    category: str
    source: str

    def __post_init__(self) -> None:
        if not self.answer.is_finite() or self.answer <= 0:
            raise SourceError(f"the answer to {self.text!r} is {self.answer}, not a positive number")

    @property
    def written_answer(self) -> str:
        return f"{self.answer.normalize():f}"


def number(text: str) -> Decimal:
    """Read a number that may have commas between its thousands."""
    return Decimal(text.replace(",", ""))


def ranked(place: int, superlative: str) -> str:
    """Place 0 is "largest", place 1 "second-largest", and so on."""
    return ORDINALS[place] + superlative


def opening(name: str) -> str:
    """A name as it is written at the start of a sentence."""
    return name[0].upper() + name[1:]


def read_rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        raise SourceError(f"{path} is missing")
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def package_folder(name: str) -> Path:
    """Where a data package is installed, found without importing it."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise SourceError(f"{name} is not installed: pip install --no-deps -r tools/bank/requirements.txt")
    return Path(spec.origin).parent
