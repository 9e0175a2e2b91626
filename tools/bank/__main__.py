"""python -m tools.bank FACTS_DIR: writes the question bank."""

import argparse
import csv
from collections import Counter
from pathlib import Path

from . import airports, animals, athletics, elements, factbook, space
from .cards import CARDS, PER_CARD, deal, shuffled
from .question import Question, SourceError
from .wording import reworded

SHIPPED = Path(__file__).parents[2] / "envs/guesszoo/records/data/questions.csv"


def gather(facts: Path) -> list[Question]:
    """Exactly a deck's worth of questions. Airports, the least familiar subject, fill what is left."""
    questions = [
        *factbook.questions(),
        *elements.questions(),
        *animals.questions(facts),
        *athletics.questions(facts),
        *space.questions(facts),
    ]
    room = CARDS * PER_CARD - len(questions)
    fillers = airports.questions()
    if not 0 <= room <= len(fillers):
        raise SourceError(f"the deck has room for {room} airport questions, and there are {len(fillers)}")
    questions += shuffled(fillers, "fill")[:room]
    repeated = [text for text, count in Counter(each.text for each in questions).items() if count > 1]
    if repeated:
        raise SourceError(f"asked twice: {repeated}")
    return questions


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bank", description="Build the question bank.")
    parser.add_argument("facts", type=Path, help="folder of the source tables named in docs/questions.md")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="file to write (default: the shipped bank)")
    arguments = parser.parse_args()
    try:
        questions = reworded(deal(gather(arguments.facts)))
    except SourceError as error:
        parser.error(str(error))
    with arguments.out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["question", "answer", "unit", "category", "source"])
        writer.writerows([q.text, q.written_answer, q.unit, q.category, q.source] for q in questions)
    for category, count in Counter(question.category for question in questions).most_common():
        print(f"{count:5} {category}")


if __name__ == "__main__":
    main()
