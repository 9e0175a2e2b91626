"""Record lifespans of well-known animals, and the heaviest of their kinds."""

from collections.abc import Iterator
from decimal import Context, Decimal
from pathlib import Path

from .question import Question, SourceError, opening, read_rows

SOURCE = "AnAge, Human Ageing Genomic Resources"
SPECIES = Path(__file__).with_name("species.txt")

# The table lacks many species, so the top of a group is asked only where it is the acknowledged holder.
# animal: (the rank and group that it must top in the table, the claim)
HEAVIEST = {
    "African bush elephant": ("Order", "Proboscidea", "the heaviest living land animal"),
    "blue whale": ("Class", "Mammalia", "the heaviest living animal"),
    "capybara": ("Order", "Rodentia", "the heaviest living rodent"),
    "great black-backed gull": ("Family", "Laridae", "the largest gull"),
    "Grevy's zebra": ("Family", "Equidae", "the largest zebra"),
    "gyrfalcon": ("Family", "Falconidae", "the largest falcon"),
    "killer whale": ("Family", "Delphinidae", "the largest member of the dolphin family"),
    "mandrill": ("Family", "Cercopithecidae", "the largest monkey"),
    "ostrich": ("Class", "Aves", "the heaviest living bird"),
    "polar bear": ("Family", "Ursidae", "the largest species of bear"),
    "red kangaroo": ("Order", "Diprotodontia", "the largest living marsupial"),
    "sea otter": ("Family", "Mustelidae", "the heaviest member of the weasel family"),
    "Tasmanian devil": ("Family", "Dasyuridae", "the largest living carnivorous marsupial"),
    "white rhinoceros": ("Family", "Rhinocerotidae", "the largest rhinoceros"),
}
LONGEST_PREGNANCY = {
    "African bush elephant": ("Class", "Mammalia", "any land mammal"),
    "white rhinoceros": ("Family", "Rhinocerotidae", "any rhinoceros"),
    "Grevy's zebra": ("Family", "Equidae", "any zebra"),
}

Row = dict[str, str]


def find(rows: list[Row], name: str) -> Row:
    """The one trustworthy row that has this among its common names."""
    matches = [
        row
        for row in rows
        if name.lower() in row["Common name"].lower().split(", or ")
        and row["Data quality"] in ("acceptable", "high")
        and row["Sample size"] in ("medium", "large", "huge")
    ]
    if len(matches) != 1:
        raise SourceError(f"anage.csv has {len(matches)} trustworthy rows for the {name}")
    return matches[0]


def named(row: Row, name: str) -> str:
    return f"the {name} ({row['Genus']} {row['Species']})"


def top_value(rows: list[Row], row: Row, column: str, rank: str, group: str) -> Decimal:
    best = max(Decimal(rival[column]) for rival in rows if rival[rank] == group and rival[column])
    if Decimal(row[column]) != best:
        raise SourceError(f"{row['Common name']} does not top {group} for {column}")
    return best


def questions(facts: Path) -> Iterator[Question]:
    rows = read_rows(facts / "anage.csv")
    for name in SPECIES.read_text(encoding="utf-8").splitlines():
        row = find(rows, name)
        text = (
            f"According to the AnAge database, as of 2023, what is the record lifespan of {named(row, name)}, in years?"
        )
        yield Question(text, Decimal(row["Maximum longevity (yrs)"]), "years", "animals", SOURCE)
    for name, (rank, group, claim) in HEAVIEST.items():
        row = find(rows, name)
        grams = top_value(rows, row, "Adult weight (g)", rank, group)
        text = f"{opening(named(row, name))} is {claim}. How much does a typical adult weigh, in kilograms?"
        # The table averages several reports, which leaves more digits than it knows.
        yield Question(text, Context(prec=3).divide(grams, 1000), "kilograms", "animals", SOURCE)
    for name, (rank, group, claim) in LONGEST_PREGNANCY.items():
        row = find(rows, name)
        days = top_value(rows, row, "Gestation/Incubation (days)", rank, group)
        text = f"{opening(named(row, name))} has the longest pregnancy of {claim}. How many days does it last?"
        yield Question(text, days, "days", "animals", SOURCE)
