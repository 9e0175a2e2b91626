"""Making positions from a seed. A position depends on its own number alone, so a longer set begins with a shorter."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.compiled.outcome import TRUNCATED
from guesszoo.errors import InputError
from guesszoo.messages import quoted
from guesszoo.options import whole
from guesszoo.registry import known_game
from guesszoo.seeds import MAX_SEED, hashed, spread
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import carry
from guesszoo_baselines.games import find_scenario
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.design import Match
from guesszoo_evaluation.games import EXAMINERS
from guesszoo_evaluation.match import Watcher, play_games
from guesszoo_evaluation.positions.examiner import Examiner, Topic, Worths
from guesszoo_evaluation.scenarios import scenario_match

DEFAULT_COUNT, MAX_COUNT = 300, 5000
_MOST_STEPS = 80  # before a position, which keeps its prompt short


@dataclass(frozen=True, kw_only=True, eq=False)
class Position:
    id: str  # such as "records-v1-0-17": the game, the set's version and seed, and a number from 1
    game: str
    topic: Topic
    deal: int  # the game's seed
    lineup: Array  # by seat, an index into `players_of`
    moves: Sequence[Any]  # the actions of each step before it
    worths: Worths

    @property
    def seat(self) -> int:
        return int(self.lineup.argmin())


@functools.cache
def examiner_of(game: str) -> Examiner:
    if (kind := EXAMINERS[known_game(game)]) is None:
        raise InputError(f"{game} has no positions")
    return kind()


@functools.cache
def match_of(game: str, scenario: str) -> Match:
    """For its options. Positions have deals of their own."""
    return scenario_match(game, find_scenario(game, scenario), 1, 0)


@functools.cache
def players_of(game: str, scenario: str) -> list[BatchAgent]:
    """The bots that play up to a position: one that stands in for the agent, and then the rivals."""
    table = find_scenario(game, scenario)
    names = (examiner_of(game).references[0], *table.rivals)
    players = [make_batch_agent(name, game, 0, **match_of(game, scenario).options) for name in names]
    carry(players[0], table.learner)
    return players


def make_set(game: str, count: int = DEFAULT_COUNT, seed: int = 0) -> list[Position]:
    numbers = range(1, whole("count", count, 1, MAX_COUNT) + 1)
    return _kept_set(known_game(game), whole("seed", seed, 0, MAX_SEED), numbers)


def find_position(position_id: str) -> Position:
    if not isinstance(position_id, str) or not (
        parts := re.fullmatch(r"(\w+)-v(\d{1,9})-(\d{1,20})-(\d{1,9})", position_id)
    ):
        raise InputError(f'a position has an id such as "records-v1-0-17"; got {quoted(str(position_id))}')
    game, (version, seed, number) = known_game(parts[1]), map(int, parts.groups()[1:])
    if version != examiner_of(game).version:
        raise InputError(f"{position_id} is of version {version}, and this guesszoo has {examiner_of(game).version}")
    whole("a position's number", number, 1, MAX_COUNT)
    return _kept_alone(game, whole("seed", seed, 0, MAX_SEED), range(number, number + 1))[0]


def _make(game: str, seed: int, numbers: range) -> list[Position]:
    examiner, found = examiner_of(game), dict[str, Position]()
    ids = {number: f"{game}-v{examiner.version}-{seed}-{number}" for number in numbers}
    for topic in dict.fromkeys(examiner.topics):
        missing = [
            name for number, name in ids.items() if examiner.topics[(number - 1) % len(examiner.topics)] == topic
        ]
        attempts = range(1)
        while missing:  # not every game has a decision that fits
            found |= _Search(game, topic, missing, attempts).run()
            missing, attempts = [name for name in missing if name not in found], range(attempts.stop, 4 * attempts.stop)
    return [found[name] for name in ids.values()]


_kept_set, _kept_alone = functools.lru_cache(maxsize=4)(_make), functools.lru_cache(maxsize=1024)(_make)


class _Search(Watcher):
    """Plays a game for each id and attempt. An id gets the first decision that fits, in its first game that has one."""

    def __init__(self, game: str, topic: Topic, ids: Sequence[str], attempts: range) -> None:
        self._game, self._topic, self._ids, self._each = game, topic, ids, len(attempts)
        self._options = match_of(game, topic.scenario).options
        keys = [hashed("guesszoo position", name, attempt) for name in ids for attempt in attempts]
        chance = np.array([spread(key, 3 + self._options["num_players"]) for key in keys])
        self._deals, self._starts, self._seeds = chance[:, :3].T
        self._lineups = chance[:, 3:].argsort(axis=1)
        self._records: list[Array] = []  # of all games, before each step
        self._moves: list[Array] = []
        self._found: dict[str, Position] = {}
        self._wanted = np.ones(len(keys), bool)

    def run(self) -> dict[str, Position]:
        players, count = players_of(self._game, self._topic.scenario), len(self._deals)
        play_games(self._game, players, self._deals, self._lineups, self._options, watcher=self, at_once=count)
        return self._found

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._records.append(tables.game.games.copy())
        if 0 not in turns:
            return
        starts = np.array(self._topic.starts)[self._starts % np.uint64(len(self._topic.starts))]
        begun = tables.game.games[examiner_of(self._game).clock] >= starts
        for row, seat in zip(turns[0].rows.tolist(), turns[0].seats.tolist(), strict=True):
            if begun[row] and self._wanted[row]:
                self._appraise(tables, row, seat)

    def after(self, tables: SeatedGames, games: Array) -> None:
        self._moves.append(tables.chosen)
        tables.game.games["over"][~self._wanted | (len(self._moves) > _MOST_STEPS)] = TRUNCATED

    def _appraise(self, tables: SeatedGames, row: int, seat: int) -> None:
        history, place = [records[row : row + 1] for records in self._records], row // self._each
        if worths := examiner_of(self._game).appraise(self._topic, tables.game, history, seat, int(self._seeds[row])):
            self._wanted[row : (place + 1) * self._each] = False  # but an earlier attempt may still replace it
            self._found[self._ids[place]] = Position(
                id=self._ids[place],
                game=self._game,
                topic=self._topic,
                deal=int(self._deals[row]),
                lineup=self._lineups[row],
                moves=[moves[row] for moves in self._moves],
                worths=worths,
            )
