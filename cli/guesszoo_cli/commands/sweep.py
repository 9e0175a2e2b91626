"""`guesszoo sweep`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option


def sweep(
    config: Annotated[str, Argument(help="A training config: a TOML file or a preset.")],
    seeds: Annotated[int, Option(help="Runs of each setting, from the config's seed up.")] = 3,
    grid: Annotated[list[str] | None, Option(metavar="KEY=A,B", help="A key and the values to try.")] = None,
    out: Annotated[Path | None, Option(help="The sweep's folder. [default: runs/<config>-sweep]")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key in every run.")
    ] = None,
    workers: Annotated[int, Option(help="Runs at once, each in its own process.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Ray cluster.")] = None,
    resume: Annotated[bool, Option("--resume", help="Finish an interrupted sweep, or add seeds to one.")] = False,
) -> None:
    """Train every combination of settings from several seeds, and write one table of results."""
    from guesszoo.messages import plain
    from guesszoo_training import sweeps

    folder = out or Path("runs", f"{Path(config).stem}-sweep")
    try:
        rows = sweeps.sweep(
            config, folder, seeds, grid or (),
            overrides=settings or (), workers=workers, ray=ray, resume=resume, progress=True,
        )  # fmt: skip
    except KeyboardInterrupt:
        if (folder / sweeps.PLAN).exists():
            print(f"Stopped. Add --resume to go on with {plain(folder)}", file=sys.stderr)
        raise Exit(130) from None
    _print_means(rows)
    print(f"Every run's results: {plain(folder / sweeps.RESULTS)}")
    if failed := [row for row in rows if row["error"]]:
        for row in failed:
            print(f"guesszoo: {row['run']} failed: {plain(row['error'])}", file=sys.stderr)
        raise Exit(1)


def _print_means(rows: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from guesszoo.messages import plain

    columns = list(rows[0])
    keys = [*columns[: columns.index("seed")], "against"]
    headers = (*keys, "seeds", "win rate", "95% interval over seeds")
    table = Table(*(Column(plain(header), overflow="fold") for header in headers), box=None)
    for setting, row in {tuple(row[key] for key in keys): row for row in rows if row["seeds"]}.items():
        interval = f"{row['mean_ci95_low']:.1%} to {row['mean_ci95_high']:.1%}" if row["seeds"] > 1 else "needs 2 seeds"
        table.add_row(*map(plain, setting), str(row["seeds"]), f"{row['mean_win_rate']:.1%}", interval)
    Console(markup=False, emoji=False, highlight=False).print(table)
