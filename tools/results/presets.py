"""What the training presets win against their game's default opponent, over three seeds."""

from pathlib import Path
from statistics import mean

from tools.results.runs import SEEDS, percent, print_row, tested, trained, wins

from guesszoo import game_class
from guesszoo_baselines.games import ROSTERS
from guesszoo_evaluation import paired_difference
from guesszoo_training import load_config

_PRESETS = (
    "records_demo",
    "records_selfplay",
    "records_ppo",
    "records_revision",
    "wild_guess_branching",
    "wild_guess_selfplay",
    "wild_guess_ppo",
)


def presets(runs: Path, only: list[str]) -> None:
    print_row("Preset", "Training", *(f"Seed {seed}" for seed in SEEDS), header=True)
    for preset in only or _PRESETS:
        config = load_config(preset)
        game, options, roster = config.game, config.table_options, ROSTERS[config.game]
        players = options.pop("num_players", game_class(game).defaults["num_players"])
        finished = [trained(runs, preset, seed) for seed in SEEDS]
        results = [tested(run.folder, game, players, roster.default_opponent, **options) for run in finished]
        print_row(f"`{preset}`", f"{mean(run.seconds for run in finished):.0f} s", *map(wins, results))
        reference = tested(str(roster.reference), game, players, roster.default_opponent, **options)
        leads = [paired_difference(result, reference) for result in results]
        print_row(f"Lead on `{roster.reference}`", "", *(percent(lead.mean, lead.ci95, "+") for lead in leads))
