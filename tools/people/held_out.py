"""Fits and trains without each study in turn, and scores the result on that study."""

import csv
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tools.people.fit import bot_name, fit_bot, fit_knowledge
from tools.people.studies import ADVISERS, PLAYERS, read_studies, study_files

from guesszoo.compiled.jit import Array
from guesszoo.files.tabular.table import read_table
from guesszoo.records.layouts import observation_layouts
from guesszoo.records.modes import REPEAT
from guesszoo_evaluation import against_humans
from guesszoo_evaluation.humans.margin import t_interval
from guesszoo_training import train

RECIPE = Path(__file__).parents[2] / "recipes" / "people" / "records_people_v1.toml"


class SecondHighest:
    """Repeats the second-highest first estimate at a table of five."""

    def __init__(self) -> None:
        self.needs = {"action_mode": "discrete"}
        self._estimates = observation_layouts(PLAYERS)["discrete"].slices["first_estimates"]

    def reset(self) -> None:
        pass

    def act(self, observation: Any) -> int:
        return REPEAT + int(np.argsort(observation["observation"][self._estimates])[-2])


def train_without(
    folder: Path, study: str, out: Path, overrides: Sequence[str] = (), preset: str = RECIPE.stem
) -> Path:
    """The agent of that config in the recipe's folder, trained around the fit to the other studies alone."""
    others = read_studies(folder, [study])
    fitted = [f"env.knowledge.{name}={value:.6f}" for name, value in fit_knowledge(others).items()]
    fitted += [f"opponents={bot_name(fit_bot(others))}", "evaluation.games=0"]
    config = RECIPE.with_stem(preset)
    return train(config, out / study, overrides=[*fitted, *overrides], resume=(out / study).exists()).folder


def _margins(agent: Path | str, path: Path) -> Array:
    """By question: the agent's margins, the median's and the second-highest estimate's."""
    results = (against_humans(each, path, PLAYERS) for each in (agent, "median", SecondHighest()))
    return np.array([[question["margin"] for question in result.by_question] for result in results])


def _shown(margins: Array) -> str:
    low, high = t_interval(margins)
    return f"{margins.mean():+.2f} ({low:+.2f}, {high:+.2f})"


def _table(title: str, margins: dict[str, Array]) -> str:
    lines = [
        f"| {title} | Questions | Agent | Median | Second-highest | Agent - median | Agent - second-highest |",
        "|---" * 7 + "|",
    ]
    for name, (agent, median, second) in margins.items():
        cells = map(_shown, (agent, median, second, agent - median, agent - second))
        lines.append(f"| {name} | {len(agent)} | {' | '.join(cells)} |")
    return "\n".join(lines)


def held_out_table(folder: Path, out: Path, overrides: Sequence[str] = (), preset: str = RECIPE.stem) -> str:
    """A Markdown table of margins. Every agent is trained before any is scored."""
    agents = {path: train_without(folder, path.stem, out / preset, overrides, preset) for path in study_files(folder)}
    margins = {path.stem: _margins(trained, path) for path, trained in agents.items()}
    return _table("Held out", margins | {"All": np.concatenate(list(margins.values()), axis=1)})


def years_table(folder: Path, agents: Sequence[str]) -> str:
    """The same for the date quiz, whose people sat alone. Those of one experiment are seated together."""
    columns = ("experiment", "question", "truth", "first", "second")
    rows = read_table(folder / ADVISERS, columns)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "years.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("group", *columns[1:]), *zip(*map(rows.text, columns), strict=True)])
        return _table("Agent", {f"`{agent}`": _margins(agent, path) for agent in agents})
