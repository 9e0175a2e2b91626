"""`guesszoo sweep`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from guesszoo_cli.output import resumable


def sweep(
    config: Annotated[str, Argument(help="A config for training or for a tournament: a TOML file or a preset.")],
    seeds: Annotated[
        int | None,
        Option(help="Runs of each setting, from the config's seed up. [default: 3, and 1 for tournaments]"),
    ] = None,
    grid: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="A key and the values to try.")] = None,
    out: Annotated[Path | None, Option(help="The sweep's folder. [default: runs/<config>-sweep]")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key in every run.")
    ] = None,
    workers: Annotated[int, Option(help="Local processes to train or play in.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Train or play on this Ray cluster.")] = None,
    resume: Annotated[bool, Option("--resume", help="Finish an interrupted sweep, or add seeds to one.")] = False,
) -> None:
    """Train, or hold a tournament, for every combination of settings, and write one table of results."""
    from guesszoo.messages import plain
    from guesszoo_evaluation import grids
    from guesszoo_training import sweeps

    folder = out or Path("runs", f"{Path(config).stem}-sweep")
    with resumable(folder / grids.PLAN):
        rows = sweeps.sweep(
            config,
            folder,
            seeds,
            grid or (),
            overrides=settings or (),
            workers=workers,
            ray=ray,
            resume=resume,
            progress=True,
        )
    (_print_standings if "entrant" in rows[0] else _print_means)(rows)
    print(f"Every run's results: {plain(folder / grids.RESULTS)}")
    if failed := [row for row in rows if row.get("error")]:
        for row in failed:
            print(f"guesszoo: {row['run']} failed: {plain(row['error'])}", file=sys.stderr)
        raise Exit(1)


def _print_means(rows: list[dict[str, Any]]) -> None:
    keys, lines = [*_setting_keys(rows), "against"], []
    for setting, row in {tuple(row[key] for key in keys): row for row in rows if row["seeds"]}.items():
        interval = f"{row['mean_ci95_low']:.1%} to {row['mean_ci95_high']:.1%}" if row["seeds"] > 1 else "needs 2 seeds"
        reference = f"{row['reference']} {row['reference_win_rate']:.1%}" if row["reference"] else ""
        lines.append([*setting, row["seeds"], f"{row['mean_win_rate']:.1%}", interval, reference, row["mean_marks"]])
    _print_table([*keys, "seeds", "win rate", "95% interval over seeds", "reference", "marks"], lines)


def _print_standings(rows: list[dict[str, Any]]) -> None:
    from guesszoo_evaluation.tournaments.terminal import network_version

    keys, lines = _setting_keys(rows), []
    if len({row["seed"] for row in rows}) > 1:
        keys.append("seed")
    for row in rows:
        agent = network_version(row["entrant"], row["agent"])
        rate, interval = f"{row['win_rate']:.1%}", f"{row['ci95_low']:.1%} to {row['ci95_high']:.1%}"
        lines.append([*(row[key] for key in keys), row["entrant"], agent, rate, interval, row["marks"]])
    _print_table([*keys, "entrant", "version", "win rate", "95% interval", "marks"], lines)


def _setting_keys(rows: list[dict[str, Any]]) -> list[str]:
    columns = list(rows[0])
    return columns[: columns.index("seed")]


def _print_table(headers: list[str], lines: list[list[Any]]) -> None:
    from rich.table import Column, Table

    from guesszoo.messages import plain
    from guesszoo_cli.printing import print_table

    used = [place for place in range(len(headers)) if any(line[place] != "" for line in lines)]
    table = Table(*(Column(plain(headers[place]), overflow="fold") for place in used), box=None)
    for line in lines:
        table.add_row(*(plain(line[place]) for place in used))
    print_table(table)
