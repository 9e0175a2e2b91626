"""The SB3 presets beside their marks, and policies with and without a memory."""

from pathlib import Path
from statistics import mean

from tools.results.runs import SEEDS, percent, print_row, tested, trained, tuned_median, wins

from guesszoo_evaluation import paired_difference

_SEED_TITLES = [f"Seed {seed}" for seed in SEEDS]
_MEMORIES = {
    "Learned memory, on `table`": [],
    "No memory, on `table`": ["memory.slots=false"],
    "No memory, on `recall`": ["memory.slots=false", "env.view=recall"],
}


def presets(runs: Path, only: list[str]) -> None:
    print_row("Preset", "Training", "Against", *_SEED_TITLES, header=True)
    for preset, game, players, against in (
        ("wild_guess_ppo", "wild_guess", 2, "counter"),
        ("records_ppo", "records", 4, "human"),
        ("records_revision", "records", 4, "human"),
    ):
        finished = [trained(runs, preset, players, seed) for seed in SEEDS]
        results = [tested(run.folder, game, players, against) for run in finished]
        seconds = f"{mean(run.seconds for run in finished):.0f} s"
        print_row(f"`{preset}`", seconds, f"{players - 1} x `{against}`", *map(wins, results))
        if game == "records":
            mark = tested(name := tuned_median(players), game, players, against)
            gaps = [paired_difference(result, mark) for result in results]
            print_row(f"minus `{name}`", "", "", *(percent(gap.mean, gap.ci95, "+") for gap in gaps))


def memory(runs: Path, only: list[str]) -> None:
    print_row("Policy", "Training", "Against", *_SEED_TITLES, header=True)
    for label, changes in _MEMORIES.items():
        finished = [trained(runs, "wild_guess_memory", 2, seed, changes) for seed in SEEDS]
        seconds = f"{mean(run.seconds for run in finished):.0f} s"
        for against, first_cells in (("random", (label, seconds)), ("counter", ("", ""))):
            rates = (wins(tested(run.folder, "wild_guess", 2, against)) for run in finished)
            print_row(*first_cells, f"`{against}`", *rates)
