"""Holds the worths of Records' positions against the points that the same numbers really score.

Run: python -m tools.language_models.calibration [COUNT [SEED]]
"""

import sys
from collections.abc import Sequence

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.records.rules import score
from guesszoo_baselines import make_agent
from guesszoo_baselines.seating import SeatedGames
from guesszoo_evaluation.intervals import Z95
from guesszoo_evaluation.match import Watcher, play_games
from guesszoo_evaluation.positions.answering import ask
from guesszoo_evaluation.positions.sets import Position, make_set, match_of, players_of

AGENTS = ("random", "stubborn", "median", "skeptic", "pretrained:v1")


class _Outcomes(Watcher):
    def __init__(self) -> None:
        self.steps: list[Array] = []

    def after(self, tables: SeatedGames, games: Array) -> None:
        self.steps.append(tables.game.games.copy())


def worths_and_points(positions: Sequence[Position], agents: Sequence[str]) -> dict[str, Array]:
    """For each agent and for "best", a row for each position: the worth of its number, and the points in that game."""
    found: dict[str, dict[Position, tuple[float, int]]] = {name: {} for name in (*agents, "best")}
    for scenario in dict.fromkeys(position.topic.scenario for position in positions):
        own = [position for position in positions if position.topic.scenario == scenario]
        match, outcomes = match_of("records", scenario), _Outcomes()
        deals, lineups = np.array([each.deal for each in own], np.uint64), np.array([each.lineup for each in own])
        players = players_of("records", scenario)
        play_games("records", players, deals, lineups, match.options, watcher=outcomes, at_once=len(own))
        numbers = {"best": [position.worths.best_answer for position in own]}
        for name in agents:
            agent = make_agent(name, "records", seed=0, **match.agent_options)
            numbers[name] = [answer.value or 0.0 for answer in ask(agent, name, own)]
        for name, written in numbers.items():
            for row, (position, number) in enumerate(zip(own, written, strict=True)):
                game, points = outcomes.steps[len(position.moves)][row], np.zeros(match.seats, np.int64)
                estimates = game["last_value"][1].copy()
                estimates[position.seat] = number
                score(estimates, match.seats, game["last_answer"], points)
                found[name][position] = position.worths.of(number), points[position.seat]
    return {name: np.array([rows[position] for position in positions]) for name, rows in found.items()}


def _show(label: str, rows: Array) -> None:
    worths, points = rows.T
    gaps = points - worths
    print(
        f"{label:16} worth {worths.mean():.3f}, points {points.mean():.3f}, "
        f"gap {gaps.mean():+.3f} +/-{Z95 * gaps.std() / len(gaps) ** 0.5:.3f}, "
        f"slope {np.polyfit(worths, points, 1)[0]:.2f}, variance {points.var() / worths.var():.1f} times less"
    )


def main(count: int = 2400, seed: int = 8) -> None:
    positions = make_set("records", count, seed)
    by_agent = worths_and_points(positions, AGENTS)
    for name, rows in by_agent.items():
        _show(name, rows)
    skills = np.array([position.topic.skill for position in positions])
    for name in ("median", "best"):
        for skill in dict.fromkeys(skills.tolist()):
            _show(f"{name}, {skill}", by_agent[name][skills == skill])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
