"""A tournament for each setting of a grid, and one table of all their standings."""

from collections.abc import Mapping, Sequence
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.changes import changed_files
from guesszoo.files.config import ConfigSource, read_config, validate
from guesszoo.messages import plain
from guesszoo_evaluation import grids
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.tournaments.config import TournamentConfig, load_config
from guesszoo_evaluation.tournaments.migration import migrate_config, with_old_model_defaults
from guesszoo_evaluation.tournaments.plan import Prepared, make_plan
from guesszoo_evaluation.tournaments.script_agents import ScriptAgents

_COUNTS = ("games", "truncated", "illegal", "forfeits", "clipped")


def is_tournament(config: ConfigSource, overrides: Sequence[str]) -> bool:
    return any(override.strip().startswith("entrants") for override in overrides) or "entrants" in read_config(config)


def sweep_tournaments(config: ConfigSource, sweep: grids.Sweep) -> list[dict[str, Any]]:
    """A row for each setting, seed and entrant. The tournaments take turns, and each is spread over all workers."""
    from guesszoo_evaluation.tournaments.running import hold  # slow to import, and training needs none of it

    stored, scripts = sweep.stored(of_tournaments=True), ScriptAgents()
    is_old = stored is not None and stored.version == 1
    before = [
        validate(TournamentConfig, migrate_config(each) if is_old else each, sweep.folder / grids.PLAN)
        for each in (stored.configs if stored else ())
    ]

    def prepare(checked: TournamentConfig, run_code: bool) -> Prepared:
        prepared = make_plan(checked, sent=scripts.pack_all(checked), run_code=run_code, begun=stored is not None)
        return with_old_model_defaults(prepared) if is_old else prepared

    plans = []
    for number, changes in enumerate(sweep.changes):
        checked = load_config(config, changes, name_of=scripts.name_of, stored=before[number] if before else None)
        plans.append(prepare(checked, run_code=False).plan)
    inputs = {label: digest for plan in plans for label, digest in plan.inputs.items()}
    old, new = ([each.model_dump(mode="json") for each in both] for both in (before, [plan.config for plan in plans]))
    rows: list[dict[str, Any]] = []
    with sweep.held(old, new, inputs), progress_bar("tournaments", len(plans) * sweep.seeds, sweep.progress) as advance:
        for number, plan in enumerate(plans):
            for seed in range(plan.config.seed, plan.config.seed + sweep.seeds):
                name = grids.run_name(number, seed)
                prepared = prepare(plan.config.model_copy(update={"seed": seed}), run_code=True)
                if change := next(changed_files(plan.inputs, prepared.plan.inputs), None):
                    raise InputError(f"{plain(sweep.folder)}: {change} since this sweep began")
                found = hold(prepared, sweep.folder / name, resume=True, workers=sweep.workers, ray=sweep.ray)
                by_name = {row["name"]: row for row in found["standings"]}
                for entrant in plan.config.entrants:
                    figures = _figures(plan.config.game, by_name[entrant])
                    rows.append({**sweep.settings[number], "seed": seed, "entrant": entrant, **figures, "run": name})
                grids.write_results(sweep.folder, rows, final=False)
                advance(1)
        grids.write_results(sweep.folder, rows)
    return rows


def _figures(game: str, row: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "agent": row["agent"],
        "played": row["played"],
        "rank": row["rank"],
        **grids.interval_columns("win_rate", row["win_rate"], row["win_rate_ci95"], prefix=""),
        "marks": "; ".join(row["marks"]),
        **grids.interval_columns("rating", row["rating"], row["rating_ci95"]),
        **{key: row[key] for key in _COUNTS},
        **grids.behaviour_columns(game, row["behaviour"]),
    }
