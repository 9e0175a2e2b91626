"""A tournament for each setting of a grid, and one table of all their standings."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from guesszoo.files.config import read_config
from guesszoo_evaluation import grids
from guesszoo_evaluation.design import design_notes
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.tournaments.config import load_config
from guesszoo_evaluation.tournaments.plan import make_plan
from guesszoo_evaluation.tournaments.script_agents import ScriptAgents

_COUNTS = ("games", "truncated", "illegal", "forfeits", "clipped")


def is_tournament(config: str | os.PathLike[str] | Mapping[str, Any], overrides: Sequence[str]) -> bool:
    named = any(override.strip().startswith("entrants") for override in overrides)
    return named or "entrants" in (config if isinstance(config, Mapping) else read_config(Path(config)))


def sweep_tournaments(
    config: str | os.PathLike[str] | Mapping[str, Any],
    folder: Path,
    settings: Sequence[Mapping[str, str]],
    seeds: int,
    overrides: Sequence[str],
    resume: bool,
    progress: bool,
    **spreading: Any,
) -> list[dict[str, Any]]:
    """A row for each setting, seed and entrant. The tournaments take turns, and each is spread over all workers."""
    from guesszoo_evaluation.tournaments.running import run_tournament  # slow to import, and training needs none of it

    changes = [[*overrides, *grids.as_overrides(setting)] for setting in settings]
    plans = []
    for own in changes:
        checked = load_config(config, own, name_of=(scripts := ScriptAgents()).name_of)
        plans.append(make_plan(checked, sent=scripts.pack_all(checked), run_code=False)[0])
    inputs = {name: fingerprint for plan in plans for name, fingerprint in (plan.inputs or {}).items()}
    advice = [note for plan in plans for note in design_notes(plan.config.game, plan.seats, plan.games_a_deal)]
    if progress and advice:
        print(advice[-1], file=sys.stderr)
    rows: list[dict[str, Any]] = []
    with (
        grids.sweep_folder(folder, [plan.config for plan in plans], inputs, resume),
        progress_bar("tournaments", len(plans) * seeds, progress) as advance,
    ):
        for number, plan in enumerate(plans):
            for seed in range(plan.config.seed, plan.config.seed + seeds):
                name, own = grids.run_name(number, seed), [*changes[number], f"seed={seed}"]
                found = run_tournament(config, folder / name, overrides=own, resume=True, **spreading).standings
                by_name = {row["name"]: row for row in found["standings"]}
                for entrant in plan.config.entrants:
                    figures = _figures(plan.config.game, by_name[entrant])
                    rows.append({**settings[number], "seed": seed, "entrant": entrant, **figures, "run": name})
                grids.write_results(folder, rows, final=False)
                advance(1)
        grids.write_results(folder, rows)
    return rows


def _figures(game: str, row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "rank": row["rank"],
        **dict(zip(("win_rate", "ci95_low", "ci95_high"), (row["win_rate"], *row["win_rate_ci95"]), strict=True)),
        **dict(
            zip(("rating", "rating_ci95_low", "rating_ci95_high"), (row["rating"], *row["rating_ci95"]), strict=True)
        ),
        **{key: row[key] for key in _COUNTS},
        **grids.behaviour_columns(game, row["behaviour"]),
    }
