"""`guesszoo demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def demo(
    out: Annotated[Path | None, Option(help="A new or empty folder. [default: the next free runs/demo-<n>]")] = None,
    seed: Annotated[int, Option(help="Of the training and the tournaments.")] = 0,
    workers: Annotated[
        int | None, Option(help="1 trains one game after the other. [default: 2, given 2 cores]")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Only check that it all runs; the policies learn nothing.")] = False,
) -> None:
    """Train a policy for each game, then hold a tournament against the baselines."""
    from rich.console import Console

    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import show_result
    from guesszoo_training.demo import run_demo

    results = run_demo(out, seed, quick, workers)
    console = Console(markup=False, emoji=False, highlight=False)
    for preset, trained, _ in results:
        console.print(f"\n{preset}, after {trained.steps:,} steps in {trained.seconds:.0f} s", style="bold")
        for rival, result in trained.evaluation.items():
            print(f"  against {rival}: {show_result(result)}")
    for shown in results:
        console.print()
        console.print(shown.tournament.table())
    print()
    for preset, trained, tournament in results:
        print(f"{preset}\n  agent   {plain(trained.folder)}\n  report  {plain(tournament.report)}")
