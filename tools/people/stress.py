"""Scores an agent in simulated crowds of several extreme kinds, beside the two simple rules."""

import numpy as np
from recipes.people.crowds import SimulatedCrowds
from recipes.people.settings import PeopleSettings
from tools.people.held_out import RECIPE

from guesszoo.compiled.jit import Array
from guesszoo.records.game import Records
from guesszoo.records.modes import REPEAT
from guesszoo.records.spread import STEPS
from guesszoo_baselines import make_agent
from guesszoo_evaluation.humans.margin import t_interval
from guesszoo_training.config import load_config

_WIDE: dict[str, object] = {"tight": 0, "fitted_bias": 0}
_TIGHT: dict[str, object] = {"tight": 1, "fitted_bias": 0, "tight_spread": [-2.7, -2]}
_UNBIASED: dict[str, object] = {"extra_bias": [0, 0]}
# How each kind differs from the crowds of training. Biases are in spreads.
CROWDS: dict[str, dict[str, object]] = {
    "As in training": {},
    "Underestimates by 0.5 spreads": _WIDE | {"extra_bias": [-0.5, -0.5]},
    "Unbiased": _WIDE | _UNBIASED,
    "Overestimates by 0.5 spreads": _WIDE | {"extra_bias": [0.5, 0.5]},
    "Unbiased, and shares no error": _WIDE | _UNBIASED | {"bias_sd_factor": [0, 0], "insight": [0, 0]},
    "Unbiased, and well advised": _WIDE | _UNBIASED | {"informed": 1, "tips": [0.5, 0.8]},
    "Unbiased, and never rounds": _WIDE | _UNBIASED | {"rounding": [-3, -3]},
    "Unbiased, with wild guesses": _WIDE | _UNBIASED | {"wide_spread": [0.4, 0.6]},
    "Years, unbiased": _TIGHT | _UNBIASED,
    "Years, too late by 0.5 spreads": _TIGHT | {"extra_bias": [0.5, 0.5]},
    "Years, well advised": _TIGHT | _UNBIASED | {"informed": 1, "tips": [0.5, 0.8]},
}


def simulated_margins(agent: str, players: int, crowd: dict[str, object], tables: int) -> Array:
    """On first cards: the margins of a `spread` agent, of the median and of the second-highest estimate."""
    ranges = [f"settings.crowds.{name}={value}" for name, value in crowd.items()]
    config = load_config(RECIPE, [f"env.num_players={players}", "settings.first_cards=1", *ranges])
    setting, ids = Records(**config.env), np.arange(tables)
    crowds = SimulatedCrowds(setting, config.tables[0].opponents, PeopleSettings(**config.section))
    seen, margins = crowds.draw(tables, seed=1)
    seated = make_agent(agent, "records", players, seed=0)
    seated.reset_batch(ids)
    masks = np.ones((tables, setting.mask_size("spread")), np.int8)
    chosen = seated.act_batch({"observation": seen, "action_mask": masks}, ids) - REPEAT
    ranked = seen[:, setting.layouts["spread"].slices["deviations"]].argsort(axis=1)
    middle = ranked[:, players // 2] if players % 2 else np.full(tables, players + len(STEPS) // 2)
    return np.array([margins[ids, actions] for actions in (chosen, middle, ranked[:, -2])], np.float64)


def stress_table(agent: str, tables: int = 3000) -> str:
    """A Markdown table of the agent's lead over the median, by kind of crowd and size of table."""
    lines = [f"| Crowd | {' | '.join(f'{players} players' for players in Records.player_counts)} |", "|---" * 6 + "|"]
    widest = 0.0
    for name, crowd in CROWDS.items():
        leads = [
            np.subtract(*simulated_margins(agent, players, crowd, tables)[:2]) for players in Records.player_counts
        ]
        widest = max(widest, *(np.ptp(t_interval(lead)) / 2 for lead in leads))
        lines.append(f"| {name} | {' | '.join(f'{lead.mean():+.2f}' for lead in leads)} |")
    return "\n".join([*lines, "", f"Every 95% interval is within {widest:.2f} of its figure."])
