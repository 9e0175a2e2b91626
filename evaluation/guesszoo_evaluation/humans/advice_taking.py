"""How far an agent of Records moves toward advice, measured as it is for real people in `advice.py`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.options import whole
from guesszoo.records.game import Records
from guesszoo.records.knowledge import PARAMETERS
from guesszoo.records.state import FIRST, FIRST_ERROR, SECOND_ROUND
from guesszoo.seeds import hashed, read_seed, spread
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.llm.names import is_llm, with_default
from guesszoo_baselines.seating import SeatedGames, Turn, view_of
from guesszoo_baselines.text_seats import served_view
from guesszoo_evaluation.humans.advice import Band, real_weights
from guesszoo_evaluation.match import Watcher, play_games
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.records.behaviour import forfeited
from guesszoo_evaluation.transcripts import announce_requests, typical_moves

MAX_GAMES = 10**6
_GAMES, _TEXT_GAMES = 4000, 64
# The advisers' noise, as multiples of the agent's. Every other game has the first, an equal.
_ADVISERS = (1, 0.1, 0.35, 2.5, 6)
_KNOWN_AFTER = 3  # cards, before an adviser has a record
_FEWEST_GAMES = 3  # in a band, for an interval that rules anything out


@dataclass(frozen=True)
class AdviceTaking:
    """A band in which the agent made no decision is left out."""

    distance: list[Band]  # by the factor between its first estimate and an equal's
    record: list[Band]  # by the adviser's mean error so far, as a multiple of its own
    games: int
    cards: int
    unusable: int  # cards on which it forfeited a move, or wrote a number that has no logarithm


class _Revisions(Watcher):
    """Notes each card of the agent in seat 0, whose adviser is in seat 1."""

    def __init__(self) -> None:
        self.cards: list[Array] = []  # rows of game, own first estimate, advice, record and second estimate

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        rows = turns[0].rows
        self._rows = rows[tables.game.games["round"][rows] == SECOND_ROUND]
        table = tables.game.games[self._rows]
        own, advisers = table["history"][:, :2, FIRST_ERROR].T.astype(float) + 1e-9
        record = np.where(table["cards_used"] >= _KNOWN_AFTER, advisers / own, np.nan)
        self._notes = [games[self._rows], *table["value"][:, FIRST, :2].T, record]
        self._forfeited = forfeited(tables, 0, self._rows, 0 * self._rows)

    def after(self, tables: SeatedGames, games: Array) -> None:
        second = np.where(self._forfeited, np.nan, tables.game.games["last_value"][self._rows, 1, 0])
        self.cards.append(np.array([*self._notes, second]))


def check_agents(agents: Sequence[str | os.PathLike[str]], options: Mapping[str, Any]) -> None:
    """Refuse bad options, or a mistake in a later model's name, before any model is paid for."""
    if fixed := [key for key in ("num_players", "honest", "action_mode") if key in options]:
        raise InputError(f"{fixed[0]} cannot be set: the weight on advice is measured with one adviser at a time")
    Records(**options, num_players=2, honest=True)
    for name in filter(is_llm, agents):
        make_batch_agent(name, Records.name, 0, **options, num_players=2)


def weight_on_advice(
    agent: str | os.PathLike[str], games: int | None = None, seed: int = 0, progress: bool = False, **options: Any
) -> AdviceTaking:
    """Play `agent` against one adviser at a time, who announces its hunch and keeps it. `options` are the env's.

    An agent that is given a hunch has it announced too. `llm` plays by hunch unless its name says otherwise.
    """
    check_agents([agent], options)
    agent = with_default(agent, "show", "hunch")
    options, seed = {**options, "num_players": 2}, read_seed(seed)
    player = make_batch_agent(agent, Records.name, hashed("advice", seed) % 2**31, **options)
    text_view = served_view(player.needs, Records.name)
    games = whole("games", (_TEXT_GAMES if text_view else _GAMES) if games is None else games, 1, MAX_GAMES)
    options["honest"] = (text_view or view_of(player, Records)) not in Records.question_views
    setting = Records(**options)
    scales = np.minimum(np.multiply(_ADVISERS, setting.knowledge["scale"][0]), PARAMETERS["scale"].high)
    advisers = [make_batch_agent(f"stubborn:knowledge.scale={scale}", Records.name, 0, **options) for scale in scales]
    numbers = np.arange(games)
    lineups = np.stack([0 * numbers, np.where(numbers % 2, 2 + numbers // 2 % (len(advisers) - 1), 1)], axis=1)
    revisions = _Revisions()
    if progress:
        announce_requests([(player, games * typical_moves(setting, player))])
    with progress_bar("advice: games", games, progress) as advance:
        deals = spread(seed, games)
        play_games(Records.name, [player, *advisers], deals, lineups, options, watcher=revisions, advance=advance)
    cards = np.hstack(revisions.cards)
    usable = (cards[1] > 0) & (cards[4] > 0)
    game, first, advice, record, second = cards[:, usable]
    gap = np.log10(advice) - np.log10(first)
    distance = 10 ** abs(gap)
    weights = np.clip((np.log10(second) - np.log10(first)) / np.where(gap, gap, 1), 0, 1)
    clear = distance >= real_weights("distance")[0].low  # a weight on nearer advice is mostly rounding
    return AdviceTaking(
        _bands("distance", np.where(game % 2 == 0, distance, np.nan), weights, game),
        _bands("record", np.where(clear, record, np.nan), weights, game),
        games, len(usable), int((~usable).sum()),
    )  # fmt: skip


def _bands(by: str, factors: Array, weights: Array, games: Array) -> list[Band]:
    """In the bands of the figures for real people."""
    bands = []
    for real in real_weights(by):
        if (inside := (factors >= real.low) & (factors < real.high)).any():
            own = weights[inside]
            bands.append(Band(real.low, real.high, float(own.mean()), _interval(own, games[inside]), len(own)))
    return bands


def _interval(weights: Array, games: Array) -> tuple[float, float]:
    """Student's 95% interval, with each game as one observation, since its cards share an adviser."""
    from scipy.special import stdtrit

    mean = weights.mean()
    residuals = np.bincount(np.unique(games, return_inverse=True)[1], weights - mean)
    if (count := len(residuals)) < _FEWEST_GAMES:
        return 0.0, 1.0
    reach = stdtrit(count - 1, 0.975) * np.sqrt(count / (count - 1) * residuals @ residuals) / len(weights)
    if np.ptp(weights) < 1e-3:  # no spread to go by; other weights could still turn up in this share of games
        reach = (1 - 0.05 ** (1 / count)) * max(mean, 1 - mean)
    return float(max(mean - reach, 0)), float(min(mean + reach, 1))
