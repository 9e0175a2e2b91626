"""python -m tools.bank FACTS_DIR: writes the question bank."""

import argparse
import csv
import tomllib
from collections import Counter
from contextlib import closing
from pathlib import Path

from .cards import CARDS, PER_CARD, deal, printed, shuffled
from .questions import Question, read_entries
from .sources import BANKS, SourceError, connect

ENTRIES = Path(__file__).with_name("entries")


def gather(facts: Path) -> list[Question]:
    questions: list[Question] = []
    with closing(connect(facts)) as database:
        for path in sorted(ENTRIES.glob("*.toml")):
            questions += read_entries(tomllib.loads(path.read_text(encoding="utf-8")), database)
    repeated = [text for text, count in Counter(each.text for each in questions).items() if count > 1]
    if repeated:
        raise SourceError(f"asked twice: {repeated}")
    return [question for question in questions if question.answer not in printed(question)]


def choose(questions: list[Question]) -> list[Question]:
    """Exactly a deck's worth: spare questions fill what the others leave."""
    chosen = [question for question in questions if question.scope != "spare"]
    spares = [question for question in questions if question.scope == "spare"]
    room = CARDS * PER_CARD - len(chosen)
    if not 0 <= room <= len(spares):
        raise SourceError(f"the deck has room for {room} spare questions, and there are {len(spares)}")
    return chosen + shuffled(spares, "fill")[:room]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bank", description="Build the question bank.")
    parser.add_argument("facts", type=Path, help="folder of the source tables named in tools/bank/README.md")
    parser.add_argument("--out", type=Path, default=BANKS / "questions_v1.csv", help="default: the shipped bank")
    parser.add_argument("--sample", metavar="SEED", help="also print 100 questions beside their source rows")
    arguments = parser.parse_args()
    try:
        questions = deal(choose(gather(arguments.facts)))
    except SourceError as error:
        parser.error(str(error))
    with arguments.out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["question", "answer", "unit", "category", "source", "spread"])
        writer.writerows([q.text, q.answer, q.unit, q.category, q.source, q.spread] for q in questions)
    print("Categories:", dict(Counter(question.category for question in questions).most_common()))
    print("Scopes:", dict(Counter(question.scope for question in questions).most_common()))
    if arguments.sample:
        for question in shuffled(questions, arguments.sample)[:100]:
            print(f"{question.text} {question.answer}\n    {question.evidence}")


if __name__ == "__main__":
    main()
