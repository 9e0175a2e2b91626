"""The one migration of training configs, and so of runs and sweeps: nothing else in their folders has changed."""

from collections.abc import Mapping
from typing import Any

from guesszoo.registry import game_class, game_names
from guesszoo_baselines.factory import as_first_released
from guesszoo_baselines.llm.names import with_first_defaults
from guesszoo_evaluation.tournaments.config import last_arguments_win
from guesszoo_training.catalogue import algorithms_of
from guesszoo_training.raw_config import Data, merged, scenario_entries, section, with_agents_renamed, with_env_defaults

_RECIPES = {name: f"python:recipes.{name}.learning:learn" for name in ("people", "distill", "memory", "stacks")}
_PRESETS_BY_FOLDER = {
    "examples/sb3": ("records_sac", "wild_guess_a2c", "wild_guess_dqn", "wild_guess_recurrent_ppo"),
    "recipes/branching": ("wild_guess_v1_2", "wild_guess_v1_3", "wild_guess_v1_4"),
    "recipes/distill": ("wild_guess_pretrained_2", "wild_guess_pretrained_3", "wild_guess_pretrained_4"),
    "recipes/league": ("records_league",),
    "recipes/memory": ("wild_guess_memory",),
    "recipes/people": ("records_people", "records_people_v1"),
    "recipes/stacks": ("wild_guess_stacks",),
}
# The presets of release 0.2.0 that no longer ship, and where a checkout has each.
FORMER_PRESETS = {name: f"{folder}/{name}.toml" for folder, names in _PRESETS_BY_FOLDER.items() for name in names}


def migrated(config: Mapping[str, Any]) -> Data:
    """A config of any release, as a user wrote it or as a run stored it, in today's form."""
    data = with_recipes_as_plug_ins(config)
    if data.get("game") not in game_names():
        return data  # it is refused when it is checked
    # Every release writes `games` and `seed` out, and those after 0.2.0 write `play` too.
    if is_written_out(data) and section(data, "evaluation").keys() & {"games", "seed", "play"} == {"games", "seed"}:
        data = _with_old_defaults(data)
    return _without_unused_keys(data) if "began_with" in data else data


def with_recipes_as_plug_ins(config: Mapping[str, Any]) -> Data:
    """Four algorithms once shipped, each with a section of its name."""
    data = dict(config)
    for name, algorithm in _RECIPES.items():
        if data.get("algorithm") in (name, algorithm):
            data["algorithm"] = algorithm
            if isinstance(data.get(name), dict):
                data["settings"] = merged(section(data, "settings"), data.pop(name))
    return data


def is_written_out(data: Mapping[str, Any]) -> bool:
    """Whether a run or sweep stored it, with all its defaults."""
    return {"version", "algorithm", "seed", "steps", "checkpoint_every", "threads", "env", "evaluation"} <= data.keys()


def as_hashed(purpose: str | int) -> str | int:
    """An opponent's seed is a hash of its name, which must not change because the migration spells the name out."""
    return purpose.replace("pretrained:v0", "pretrained") if isinstance(purpose, str) else purpose


def _without_unused_keys(data: Data) -> Data:
    """Those releases wrote every game's keys into a section, switched off where the game had no use for them."""
    for name, algorithm in algorithms_of(data["game"]).items():
        if given := section(data, name):
            data[name] = {key: value for key, value in given.items() if value or key in algorithm.settings.model_fields}
    return data


def _with_old_defaults(data: Data) -> Data:
    if "scenarios" in data:
        data.pop("opponents", None)  # they were written out, though nobody met them
    game, old = data["game"], {"began_with": "0.2.0", "evaluation": {"replay_deals": True, "play": "sampled"}}
    data = with_agents_renamed(data, last_arguments_win)
    data = with_agents_renamed(data, lambda name: with_first_defaults(as_first_released(name), game))
    data = _with_uneven_seats(data, game)
    if scenario_entries(data):
        data["scenarios"] = [_with_uneven_seats(each, game) for each in data["scenarios"]]
    return merged(old, with_env_defaults(data, game_class(game).defaults_of(0)))


def _with_uneven_seats(table: Any, game: str) -> Any:
    """Those releases allowed an option to differ by seat although agents change seats. A new run is refused for it."""
    for option in game_class(game).carried_options if isinstance(table, dict) else ():
        if any(isinstance(value, list) for value in section(section(table, "env"), option).values()):
            table = merged(table, {"env": {option: {"as_begun": True}}})
    return table
