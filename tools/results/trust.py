"""What `records_expert` wins, and how the weight that an agent gives a rival follows that rival's record."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tools.results.plots import COLORS, new_figure
from tools.results.runs import GAMES, IMAGES, SEEDS, TEST_SEED, percent, print_row, trained

from guesszoo.compiled.jit import Array
from guesszoo.records.layouts import observation_layouts
from guesszoo.records.modes import GRID, REACH
from guesszoo.records.state import FINISH
from guesszoo.seeds import spread
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.games import find_scenario
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.intervals import Z95
from guesszoo_evaluation.match import Watcher, play_games
from guesszoo_evaluation.scenarios import run_scenarios

_SCENARIO = find_scenario("records", "expert")
_AT = {name: part.start for name, part in observation_layouts(_SCENARIO.num_players)["discrete"].slices.items()}
# The plot nudges one estimate in a `discrete` observation, so the preset is trained in that mode.
_TRUST = ("env.action_mode=discrete", "selfplay.records_network=trust", "selfplay.n_steps=8")
_WATCHED = 1500  # games
_NUDGE = 0.1  # in log10
_RIVALS = range(1, _SCENARIO.num_players)  # the first is the expert


class _Observations(Watcher):
    def __init__(self) -> None:
        self.seen: list[Array] = []
        self.games: list[Array] = []

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self.seen.append(tables.game.observe(turns[0].rows, turns[0].seats, "discrete")[0].copy())
        self.games.append(games[turns[0].rows])


def _watch(name: str | Path) -> tuple[Array, Array]:
    """What the agent saw at each revision, and in which game."""
    agents = [make_batch_agent(each, "records", 0) for each in (name, *_SCENARIO.rivals)]
    lineups, notes = np.tile(np.arange(len(agents)), (_WATCHED, 1)), _Observations()
    play_games("records", agents, spread(TEST_SEED, _WATCHED), lineups, _SCENARIO.options, watcher=notes)
    return np.concatenate(notes.seen), np.concatenate(notes.games)


def _revisions(name: str | Path, seen: Array) -> Array:
    """log10 of the second estimates over the hunch. Each call makes the same random draws."""
    agent, ids = make_batch_agent(name, "records", 0), np.arange(len(seen))
    agent.reset_batch(ids, ids)
    if agent.needs["action_mode"] == "continuous":
        return np.asarray(REACH * agent.act_batch(seen, ids)[:, 0])
    firsts = seen[:, _AT["first_estimates"] :][:, : _SCENARIO.num_players]
    numbers = np.hstack([np.tile(GRID, (len(seen), 1)), firsts])
    actions = agent.act_batch({"observation": seen, "action_mask": np.ones(numbers.shape, np.int8)}, ids)
    return np.asarray(numbers[ids, actions])


def _weights(name: str | Path, seen: Array, rival: int) -> Array:
    """The share of a change in this rival's first estimate that the agent's revision follows."""
    nudge = _NUDGE * (np.arange(seen.shape[1]) == _AT["first_estimates"] + rival)
    return np.asarray((_revisions(name, seen + nudge) - _revisions(name, seen - nudge)) / (2 * _NUDGE))


def _draw(axes: Any, places: Array, groups: list[Array], weights: Array, games: Array, **style: Any) -> None:
    """Each group's mean weight, with a 95% band over games."""
    means = np.array([weights[group].mean() for group in groups])
    by_game = [np.bincount(games[group], weights[group] - mean) for group, mean in zip(groups, means, strict=True)]
    reach = Z95 * np.array([np.linalg.norm(sums) / group.sum() for sums, group in zip(by_game, groups, strict=True)])
    axes.plot(places, means, **style)
    axes.fill_between(places, means - reach, means + reach, color=style["color"], alpha=0.15, linewidth=0)


def _plot(named: Mapping[str, str | Path]) -> None:
    figure, edges = new_figure(2), np.geomspace(0.25, 4, 11)
    by_record, by_card = figure.axes
    for (label, name), color in zip(named.items(), [*COLORS[: len(named) - 1], "gray"], strict=True):
        seen, games = _watch(name)
        weights = np.array([_weights(name, seen, rival) for rival in _RIVALS])
        cards, games = np.rint(seen[:, _AT["cards_used"]] * FINISH), np.broadcast_to(games, weights.shape)
        errors = np.array([seen[:, _AT[f"seat{rival}_first_error"]] for rival in _RIVALS])
        records = np.where(cards >= 5, errors / (seen[:, _AT["hunch_error"]] + 1e-9), 0)
        groups = [(records >= low) & (records < high) for low, high in itertools.pairwise(edges)]
        _draw(by_record, np.sqrt(edges[1:] * edges[:-1]), groups, weights, games, color=color, label=label)
        groups = [cards == card for card in range(14)]
        _draw(by_card, np.arange(1, 15), groups, weights[0], games[0], color=color, label=label)
    by_record.set(title="Weight on a rival, from the sixth card on", xscale="log", ylabel="weight")
    by_record.set_xlabel("the rival's mean error so far / that of the agent's hunches")
    by_record.set_xticks([0.25, 0.5, 1, 2, 4], ["1/4", "1/2", "1", "2", "4"])
    by_record.minorticks_off()
    by_card.set(title="Weight on the unknown expert", xlabel="card", ylabel="weight")
    by_card.sharey(by_record)
    by_record.legend(frameon=False)
    figure.savefig(IMAGES / "records_trust.png", dpi=100)


def trust(runs: Path, only: list[str]) -> None:
    finished = [trained(runs, "records_expert", seed, *_TRUST) for seed in SEEDS]
    scores = [run_scenarios(run.folder, "records", GAMES, TEST_SEED, ["expert"]).summary for run in finished]
    print_row("", *(f"Seed {seed}" for seed in SEEDS), header=True)
    print_row("`records_expert`", *(percent(score.win_rate, score.ci95) for score in scores))
    for label in _SCENARIO.references:
        leads = [score.references[label] for score in scores]
        print_row(f"Lead on `{leads[0].agent}`", *(percent(each.lead, each.lead_ci95, "+") for each in leads))
    _plot({"records_expert": finished[0].folder} | {name: name for name in ("pretrained:v1", "median")})
