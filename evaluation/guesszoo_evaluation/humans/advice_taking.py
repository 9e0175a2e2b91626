"""How far an agent of Records moves toward advice, measured as it is for real people in `advice.py`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.options import whole
from guesszoo.records.game import Records
from guesszoo.records.knowledge import PARAMETERS
from guesszoo.records.state import FIRST, FIRST_ERROR, SECOND_ROUND
from guesszoo.seeds import hashed, read_seed
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import AgentLike, make_agent
from guesszoo_baselines.llm.names import is_llm
from guesszoo_baselines.llm.seating import styled_for_rivals
from guesszoo_baselines.seating import SeatedGames, Turn, view_of
from guesszoo_baselines.text_seats import served_view
from guesszoo_evaluation.design import Match
from guesszoo_evaluation.evaluation import play_match
from guesszoo_evaluation.humans.advice import FURTHEST, Band, real_weights
from guesszoo_evaluation.intervals import jackknife_reach, ratio_reach, slope
from guesszoo_evaluation.match import Watcher
from guesszoo_evaluation.records.behaviour import forfeited
from guesszoo_evaluation.results import Result

MAX_GAMES = 10**6
_GAMES, _TEXT_GAMES = 4000, 64
_ADVISERS = (1, 0.1, 1, 0.35, 1, 2.5, 1, 6)  # their noise, as multiples of the agent's; every other one is its equal
_UNSCALED: dict[str, Any] = {"questions": "v0", "spreads": False}  # the bands are plain ratios, as in the studies
_KNOWN_AFTER = 3  # cards, before an adviser has a record
_GAMES_AT_ONCE = 16  # for an agent that plays one game at a time
_CARD = np.dtype(
    [
        ("game", "i8"),
        ("by_an_equal", "?"),
        ("record", "f8"),  # the adviser's mean error so far, over the agent's
        *((number, "f8") for number in ("first", "advice", "second", "answer")),
    ]
)


@dataclass(frozen=True, kw_only=True)
class AdviceTaking(Result):
    """A band in which the agent made too few decisions for an interval is left out."""

    agent: str  # its versioned name
    played: str | None  # as in `Evaluation`
    distance: list[Band]  # by the factor between its first estimate and an equal's
    record: list[Band]  # by the adviser's mean error so far, as a multiple of its own
    games: int
    cards: int
    unusable: int  # cards on which it forfeited a move, or wrote a number that has no logarithm
    marks: list[str]  # as in `Evaluation`
    text: dict[str, Any] | None  # as in `Evaluation`


class _Revisions(Watcher):
    """Notes each card of the agent in seat 0, whose adviser is in seat 1."""

    def __init__(self) -> None:
        self.cards: list[Array] = []

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        rows = turns[0].rows
        self._rows = rows = rows[tables.game.games["round"][rows] == SECOND_ROUND]
        table, cards = tables.game.games[rows], np.empty(len(rows), _CARD)
        own, advisers = table["history"][:, :2, FIRST_ERROR].T.astype(float) + 1e-9
        cards["game"], cards["by_an_equal"] = games[rows], tables.lineups[rows, 1] == 1
        cards["record"] = np.where(table["cards_used"] >= _KNOWN_AFTER, advisers / own, np.nan)
        cards["first"] = np.where(forfeited(tables, 0, rows, np.zeros_like(rows)), np.nan, table["value"][:, FIRST, 0])
        cards["advice"], cards["answer"] = table["value"][:, FIRST, 1], table["answer"]
        self.cards.append(cards)

    def after(self, tables: SeatedGames, games: Array) -> None:
        self.cards[-1]["second"] = tables.game.games["last_value"][self._rows, 1, 0]


def check_agents(agents: Sequence[AgentLike], options: Mapping[str, Any]) -> None:
    """Refuse bad options, or a mistake in a later model's name, before any model is paid for."""
    if fixed := [key for key in ("num_players", "honest", "action_mode") if key in options]:
        raise InputError(f"{fixed[0]} cannot be set: the weight on advice is measured with one adviser at a time")
    options = _UNSCALED | dict(options)
    Records(**options, num_players=2, honest=True)
    for name in filter(is_llm, agents):
        make_agent(name, Records.name, 2, 0, **options)


def weight_on_advice(
    agent: AgentLike, games: int | None = None, seed: int = 0, progress: bool = False, **options: Any
) -> AdviceTaking:
    """Play `agent` against one adviser at a time, who announces its hunch and keeps it. `options` are the env's.

    An agent that is given a hunch has it announced too. `llm` plays by hunch unless its name says otherwise.
    """
    check_agents([agent], options)
    game, seed, options = Records.name, read_seed(seed), _UNSCALED | options | {"num_players": 2}
    player = make_batch_agent(agent, game, hashed("advice", seed) % 2**31, games_at_once=_GAMES_AT_ONCE, **options)
    (player, _), _ = styled_for_rivals(game, [player, make_agent("stubborn", game, **options)], ["", ""])
    text_view = served_view(player.needs, game)
    games = whole("games", (_TEXT_GAMES if text_view else _GAMES) if games is None else games, 1, MAX_GAMES)
    has_hunch = (text_view or view_of(player, Records)) not in Records.question_views
    scales = np.minimum(np.multiply(_ADVISERS, Records(**options).knowledge["scale"][0]), PARAMETERS["scale"].high)
    advisers = [f"stubborn:knowledge.scale={scale}" for scale in scales]
    match = Match.of(game, advisers, games, seed, options | {"honest": has_hunch}, replay_deals=False)
    revisions = _Revisions()
    result = play_match(player, replace(match, changes_seats=False), progress=progress, watcher=revisions)
    cards = np.concatenate(revisions.cards)
    usable = cards[(cards["first"] > 0) & (cards["second"] > 0)]
    distance = 10 ** abs(np.log10(usable["advice"]) - np.log10(usable["first"]))
    clear = distance >= real_weights("distance")[0].low  # a move toward nearer advice is mostly rounding
    return AdviceTaking(
        agent=result.agent,
        played=result.played,
        distance=_bands("distance", np.where(usable["by_an_equal"], distance, np.nan), usable, has_hunch),
        record=_bands("record", np.where(clear, usable["record"], np.nan), usable, has_hunch),
        games=result.games,
        cards=len(cards),
        unusable=len(cards) - len(usable),
        marks=result.marks,
        text=result.text,
    )


def _bands(by: str, factors: Array, cards: Array, has_hunch: bool) -> list[Band]:
    """In the bands of the figures for real people."""
    bands = (
        _band(real.low, real.high, cards[(factors >= real.low) & (factors < real.high)], has_hunch)
        for real in real_weights(by)
    )
    return [band for band in bands if band]


def _band(low: float, high: float, cards: Array, has_hunch: bool) -> Band | None:
    """The intervals count each game as one observation, since its cards share an adviser."""
    first = np.log10(cards["first"])
    gap, move = np.log10(cards["advice"]) - first, np.log10(cards["second"]) - first
    near = abs(gap) <= np.log10(FURTHEST)
    instrument = gap
    if not has_hunch:
        # Such an agent may guess afresh, and so seem to follow advice whenever its first guess was far off.
        # Its slope therefore rests on the part of the gap that the error of that guess does not explain.
        errors = np.stack([np.ones(len(cards)), first - np.log10(cards["answer"])], axis=1)
        instrument = gap - errors @ np.linalg.lstsq(errors[near], gap[near], rcond=None)[0]
    game = np.unique(cards["game"], return_inverse=True)[1]
    terms = (instrument, gap, move, instrument * gap, instrument * move)
    sums, counts = np.stack([np.bincount(game, term * near) for term in terms], axis=1), np.bincount(game, near)
    shares = np.bincount(game, np.clip(move / gap, 0, 1))
    reach, clipped_reach = jackknife_reach(slope, sums, counts), ratio_reach(shares, np.bincount(game), bounded=True)
    if reach is None or clipped_reach is None:
        return None
    weight, clipped = float(slope(sums.sum(axis=0), counts.sum())), float(shares.sum() / len(cards))
    clipped_ci95 = max(clipped - clipped_reach, 0.0), min(clipped + clipped_reach, 1.0)
    return Band(low, high, weight, (weight - reach, weight + reach), len(cards), clipped, clipped_ci95)
