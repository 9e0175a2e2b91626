"""`guesszoo decisions`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def decisions(
    tournament: Annotated[Path, Argument(help="The folder of a finished tournament, or of saved games.")],
    file: Annotated[Path, Argument(help="The .parquet or .csv file to write.")],
    observations: Annotated[bool, Option("--observations", help="Add each seat's observation and mask.")] = False,
) -> None:
    """Write a row for each decision that was made in a tournament, or in games that people played."""
    from guesszoo.messages import plain
    from guesszoo_evaluation.tournaments.decisions import write_decisions

    write_decisions(tournament, file, observations=observations, progress=True)
    print(f"Decisions: {plain(file)}")
