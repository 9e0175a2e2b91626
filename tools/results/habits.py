"""What Records policies have learned: how they revise, and what they announce."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr
from tools.results.plots import COLORS, new_figure
from tools.results.runs import GAMES, IMAGES, SEEDS, TEST_SEED, percent, print_row, trained

from guesszoo.compiled.jit import Array
from guesszoo.records.state import FIRST, HUNCH, SECOND_ROUND
from guesszoo.seeds import spread
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.intervals import mean_interval
from guesszoo_evaluation.match import Watcher, play_games

PLAYERS = 4
NEAR = 0.1  # in log10: a first estimate within about a quarter of the hunch counts as the truth
ALONE = ["selfplay.current=0.75", "selfplay.past=0.25", "steps=4000000"]


class Cards(NamedTuple):
    """One row for each card that the agent played. Numbers are log10 of their ratio to its hunch."""

    deal: Array
    first: Array
    second: Array
    answer: Array
    rivals: Array  # their first estimates


class _Notes(Watcher):
    def __init__(self) -> None:
        self.parts: list[Cards] = []

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        state = tables.game.games
        self._rows = np.flatnonzero((state["round"] == SECOND_ROUND) & (state["over"] == 0))
        self._seats = tables.lineups[self._rows].argmin(axis=1)
        self._hunches = state["value"][self._rows, HUNCH, self._seats]
        self._firsts = state["value"][self._rows[:, None], FIRST, (self._seats[:, None] + np.arange(PLAYERS)) % PLAYERS]

    def after(self, tables: SeatedGames, games: Array) -> None:
        state, rows = tables.game.games, self._rows
        numbers = (self._firsts[:, 0], state["last_value"][rows, 1, self._seats], state["last_answer"][rows])
        first, second, answer = np.log10(numbers / self._hunches)
        rivals = np.log10(self._firsts[:, 1:] / self._hunches[:, None])
        self.parts.append(Cards(games[rows] // PLAYERS, first, second, answer, rivals))


def watch(agent: str | Path, against: str | Path) -> Cards:
    agents = [make_batch_agent(name, "records", seed) for seed, name in enumerate((agent, against))]
    lineups, notes = np.tile(1 - np.eye(PLAYERS, dtype=np.int64), (GAMES // PLAYERS, 1)), _Notes()
    play_games("records", agents, np.repeat(spread(TEST_SEED, GAMES // PLAYERS), PLAYERS), lineups, {}, watcher=notes)
    return Cards(*map(np.concatenate, zip(*notes.parts, strict=True)))


def _share(cards: Cards, flags: Array) -> str:
    by_deal = np.bincount(cards.deal, flags) / np.bincount(cards.deal)
    return percent(by_deal.mean(), mean_interval(by_deal))


def _draw_revisions(axes: Any, named: Mapping[str, Cards]) -> None:
    edges = np.linspace(-1.05, 1.05, 22)
    for (name, cards), color in zip(named.items(), COLORS, strict=False):
        advice = np.median(cards.rivals, axis=1)
        groups = [cards.second[(advice >= low) & (advice < high)] for low, high in itertools.pairwise(edges)]
        low, middle, high = np.transpose([np.quantile(group, (0.25, 0.5, 0.75)) for group in groups])
        axes.plot(edges[1:] - 0.05, middle, color=color, label=name)
        axes.fill_between(edges[1:] - 0.05, low, high, color=color, alpha=0.15)
    axes.plot([-1, 1], [-1, 1], ":", color="gray", label="all the way")
    axes.set(title="Revisions against three human bots", ylabel="log10(second estimate / hunch)")
    axes.set_xlabel("log10(rivals' median first estimate / hunch)")


def habits(runs: Path, only: list[str]) -> None:
    figure = new_figure(2)
    revisers = {name: watch(name, "human") for name in ("pretrained", "bayes", "human")}
    _draw_revisions(figure.axes[0], revisers)
    named = {
        "pretrained, against human": revisers["pretrained"],
        "pretrained, against itself": watch(*["pretrained"] * 2),
    }
    for seed in SEEDS:
        folder = trained(runs, "records_selfplay", PLAYERS, seed, ALONE).folder
        named[f"self-play alone, seed {seed}"] = watch(folder, folder)

    columns = ("Announces near its hunch", "Is off by 10 times or more", "Rank correlation of the two errors")
    print_row("Policy", *columns, "Repeats a rival's number", header=True)
    for (name, cards), color in zip(named.items(), [COLORS[0], "black", *COLORS[1:]], strict=True):
        link = spearmanr(cards.first - cards.answer, -cards.answer).statistic
        repeats = (cards.second[:, None] == cards.rivals).any(axis=1)
        shares = [
            _share(cards, flags) for flags in (abs(cards.first) < NEAR + 0.005, abs(cards.first) > 0.995, repeats)
        ]
        print_row(name, *shares[:2], f"{link:.2f}", shares[2])
        levels = np.linspace(0, 1, 501)
        figure.axes[1].plot(np.quantile(cards.first, levels), 100 * levels, color=color, label=name)
    figure.axes[1].set(title="First estimates", xlabel="log10(first estimate / hunch)", ylabel="% at or below")
    for axes in figure.axes:
        axes.legend(frameon=False, fontsize=8)
    figure.savefig(IMAGES / "records_habits.png", dpi=100)
