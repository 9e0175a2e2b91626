"""`guesszoo tournament`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, resumable, stdout_kept_clean


def tournament(
    config: Annotated[str, Argument(help="A TOML file, records_tournament or wild_guess_tournament.")],
    out: Annotated[Path | None, Option(help="The folder for the results. [default: runs/<config>]")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change the config.")] = None,
    workers: Annotated[int, Option(help="Local processes to play in.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Ray cluster.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the results that are saved.")] = False,
    strict: Annotated[bool, Option("--strict", help="Raise at an outside agent's first fault.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the standings as one JSON document.")] = False,
    decisions: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each decision to this .parquet or .csv file.")
    ] = None,
    observations: Annotated[bool, Option("--observations", help="Add observations and masks to those rows.")] = False,
) -> None:
    """Rank agents in balanced line-ups, and write standings.json, games.csv and report.html."""
    from guesszoo.messages import plain
    from guesszoo_cli.printing import print_table
    from guesszoo_evaluation import run_tournament
    from guesszoo_evaluation.tournaments.folder import PLAN
    from guesszoo_evaluation.transcripts import require_readable

    folder = out or Path("runs", Path(config).stem)
    with resumable(folder / PLAN), stdout_kept_clean():
        result = run_tournament(
            config,
            folder,
            overrides=settings or (),
            workers=workers,
            ray=ray,
            resume=resume,
            strict=strict,
            progress=True,
            decisions=decisions,
            observations=observations,
        )
    if as_json:
        print_json(result.standings)
    else:
        print_table(result.table())
        print(f"Report: {plain(result.report)}")
        if decisions:
            print(f"Decisions: {plain(decisions)}")
    for row in result.standings["standings"]:
        require_readable(row["name"], row.get("text"))
