"""What earlier releases stored of a tournament, in today's form."""

import re
from collections.abc import Mapping
from typing import Any

from guesszoo.registry import game_class
from guesszoo_baselines.factory import as_first_released
from guesszoo_baselines.llm.names import is_llm, with_first_defaults
from guesszoo_evaluation.design import default_options
from guesszoo_evaluation.tournaments.config import last_arguments_win
from guesszoo_evaluation.tournaments.plan import Prepared
from guesszoo_evaluation.workers.file_bundle import IN_BUNDLE, map_texts


def migrate_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A config from release 0.2.0 or earlier, with the defaults of that time spelled out."""
    entrants = {name: [_agent(agent) for agent in agents] for name, agents in stored["entrants"].items()}
    env = _with_first_options(stored["game"], stored["env"])
    return {"replay_deals": True, **stored, "entrants": entrants, "env": env}


def migrate_plan(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 or 2 of tournament.json, which had another mark for the names of bundled files."""
    plan: dict[str, Any] = map_texts(stored, lambda text: re.sub("^<luggage>/", IN_BUNDLE, text))
    config, warning = migrate_config(plan["config"]), plan.pop("warning", "")
    for member in plan["members"]:
        member["agent"] = with_first_defaults(_agent(member["agent"]), config["game"])
    return plan | {
        "config": config,
        "options": _with_first_options(config["game"], plan["options"]),
        "inputs": plan.get("inputs") or {},
        "notes": [warning] if warning else [],
    }


def with_old_model_defaults(prepared: Prepared) -> Prepared:
    """For a tournament of a sweep that release 0.2.0 began, but did not come to."""
    plan = prepared.plan
    names = [agent for agents in plan.config.entrants.values() for agent in agents]
    members = [
        member.model_copy(update={"agent": with_first_defaults(name, plan.config.game)}) if is_llm(name) else member
        for member, name in zip(plan.members, names, strict=True)
    ]
    return Prepared(plan.model_copy(update={"members": members}), prepared.bundle, prepared.code, prepared.sent)


def _with_first_options(game: str, options: Mapping[str, Any]) -> dict[str, Any]:
    first = game_class(game).defaults_of(0)
    defaults = {key: first.get(key, today) for key, today in default_options(game).items()}
    return defaults | {key: value for key, value in options.items() if value is not None}


def _agent(name: str) -> str:
    return as_first_released(last_arguments_win(name))
