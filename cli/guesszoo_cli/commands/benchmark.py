"""`guesszoo benchmark`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from guesszoo_cli.output import print_json, resumable, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_training.benchmarking.results import Benchmark, MethodResult

_MOST_COMPARED = 4  # methods; the leads among more would push the table off the screen


def benchmark(
    methods: Annotated[list[str], Argument(metavar="METHOD...", help="Training configs, presets or agents.")],
    game: Annotated[str, Option(help="records or wild_guess.")],
    seeds: Annotated[int | None, Option(help="Of training, from each config's seed up. [default: 3]")] = None,
    games: Annotated[int | None, Option(help="In each scenario. [default: 2000, or 12 with llm]")] = None,
    out: Annotated[Path | None, Option(help="The benchmark's folder. [default: runs/<game>-benchmark]")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key in every config.")
    ] = None,
    deal_seed: Annotated[int | None, Option("--seed", help="Names the list of deals. [default: 0]")] = None,
    version: Annotated[int | None, Option(help="Of the suite. [default: the newest]")] = None,
    workers: Annotated[int, Option(help="Local processes to train and play in.")] = 1,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Train and play on this Ray cluster.")] = None,
    resume: Annotated[bool, Option("--resume", help="Finish a benchmark, or add methods or seeds to one.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Train each method from several seeds, play the whole suite, and write a paper's table."""
    from guesszoo.messages import plain
    from guesszoo_evaluation.transcripts import require_readable
    from guesszoo_training import benchmarking

    folder = out or Path("runs", f"{game}-benchmark")
    with resumable(folder / benchmarking.PLAN), stdout_kept_clean():
        found = benchmarking.benchmark(
            methods,
            game,
            folder,
            seeds,
            games,
            overrides=settings or (),
            seed=deal_seed,
            version=version,
            workers=workers,
            ray=ray,
            resume=resume,
            progress=True,
        )
    for method in found.methods:
        require_readable(method.name, method.text)
    if as_json:
        print_json(found.to_dict())
    else:
        _show(found)
        print(f"\nreport.html, results.csv, results.json and table.tex are in {plain(folder)}")
    failures = [(method.name, seed, error) for method in found.methods for seed, error in method.failed.items()]
    for name, seed, error in failures:
        print(plain(f"guesszoo: seed {seed} of {name} failed: {error}"), file=sys.stderr)
    if failures:
        raise Exit(1)


def _show(found: "Benchmark") -> None:
    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import show_lead, show_marks
    from guesszoo_evaluation.scenarios import show_suite

    print(f"Per cent won in {show_suite(found.game, found.version)}, with {found.games:,} games in each scenario")
    rows = [["method", "track", "mean (95% interval)", "IQM", "test scenarios", "each seed", ""]]
    rows += [_cells(method, "") for method in found.methods]
    rows += [_cells(method, " (reference)") for method in found.references]
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    for row in zip(*columns, strict=True):  # not a rich table, which would wrap the marks off their figure's line
        print("  ".join(cell.ljust(max(map(len, column))) for cell, column in zip(row, columns, strict=True)).rstrip())
    few = len(found.methods) <= _MOST_COMPARED
    if found.leads:
        print("\nLeads, paired by deal" + ("" if few else ", of the first method; the report has every pair"))
    for lead in (lead for lead in found.leads if few or lead.method == found.methods[0].name):
        line = f"{plain(lead.method)} over {plain(lead.over)}: {show_lead(lead.lead, lead.ci95)}"
        print(f"{line} {show_marks(lead.marks)}".rstrip())


def _cells(method: "MethodResult", role: str) -> list[str]:
    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import show_marks

    mean, test = (
        f"{100 * each.win_rate:.1f} ({100 * each.ci95[0]:.1f} to {100 * each.ci95[1]:.1f})"
        if each and each.win_rate is not None and each.ci95
        else "-"
        for each in (method, method.test_summary)
    )
    iqm = "-" if method.iqm is None else f"{100 * method.iqm:.1f}"
    seeds = " ".join("failed" if rate is None else f"{100 * rate:.1f}" for rate in method.by_seed if method.seeds)
    return [plain(method.name) + role, method.track or "", mean, iqm, test, seeds, show_marks(method.marks)]
