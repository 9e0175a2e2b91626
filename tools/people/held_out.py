"""Fits and trains without each study in turn, and scores the result on that study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tools.people.fit import bot_name, fit_bot, fit_knowledge
from tools.people.studies import PLAYERS, read_studies, study_files

from guesszoo.compiled.jit import Array
from guesszoo.records.layouts import observation_layouts
from guesszoo.records.modes import REPEAT
from guesszoo_evaluation import against_humans
from guesszoo_evaluation.humans.margin import t_interval
from guesszoo_training import train


class SecondHighest:
    """Repeats the second-highest first estimate at a table of five."""

    def __init__(self) -> None:
        self.needs = {"action_mode": "discrete"}
        self._estimates = observation_layouts(PLAYERS)["discrete"].slices["first_estimates"]

    def reset(self) -> None:
        pass

    def act(self, observation: Any) -> int:
        return REPEAT + int(np.argsort(observation["observation"][self._estimates])[-2])


def train_without(folder: Path, study: str, out: Path, overrides: Sequence[str] = ()) -> Path:
    """The preset's agent, with populations around the fit to the other studies. This one's file is not opened."""
    others = read_studies(folder, [study])
    fitted = [f"env.knowledge.{name}={value:.6f}" for name, value in fit_knowledge(others).items()]
    fitted += [f"opponents={bot_name(fit_bot(others))}", "evaluation.games=0"]
    return train("records_people", out / study, overrides=[*fitted, *overrides], resume=(out / study).exists()).folder


def _shown(margins: Array) -> str:
    low, high = t_interval(margins)
    return f"{margins.mean():+.2f} ({low:+.2f}, {high:+.2f})"


def held_out_table(folder: Path, out: Path, overrides: Sequence[str] = ()) -> str:
    """A Markdown table of margins. Every agent is trained before any is scored."""
    agents = {path: train_without(folder, path.stem, out, overrides) for path in study_files(folder)}
    margins = {
        path.stem: np.array(
            [
                [question["margin"] for question in against_humans(agent, path, PLAYERS).by_question]
                for agent in (trained, "median", SecondHighest())
            ]
        )
        for path, trained in agents.items()
    }
    margins["All"] = np.concatenate(list(margins.values()), axis=1)
    lines = [
        "| Held out | Questions | Agent | Median | Second-highest | Agent - median | Agent - second-highest |",
        "|---" * 7 + "|",
    ]
    for name, (agent, median, second) in margins.items():
        cells = map(_shown, (agent, median, second, agent - median, agent - second))
        lines.append(f"| {name} | {len(agent)} | {' | '.join(cells)} |")
    return "\n".join(lines)
