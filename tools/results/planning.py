"""The figures of docs/planning.md: the learners without a teacher, and `pretrained:v1`."""

from pathlib import Path

from tools.results.runs import SEEDS, print_row, tested, trained, wins

from guesszoo.wild_guess.game import WildGuess


def planning(runs: Path, only: list[str]) -> None:
    print_row("Preset", "Against", *(f"Seed {seed}" for seed in SEEDS), header=True)
    for preset in ("wild_guess_branching", "wild_guess_stacks"):
        folders = [trained(runs, preset, 2, seed).folder for seed in SEEDS]
        for against in ("counter", "random", "planner"):
            rates = (wins(tested(folder, "wild_guess", 2, against)) for folder in folders)
            print_row(f"`{preset}`", f"`{against}`", *rates)
    print()
    counts = WildGuess.player_counts
    print_row("`pretrained:v1` against", *(f"{players} players" for players in counts), header=True)
    for against in ("counter", "planner", "forgetful", "random"):
        print_row(f"`{against}`", *(wins(tested("pretrained:v1", "wild_guess", n, against)) for n in counts))
