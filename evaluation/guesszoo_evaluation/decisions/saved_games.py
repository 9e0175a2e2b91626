"""The decisions of recorded games, with who made each and how long a person took."""

import itertools
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import per_seat
from guesszoo.recording import GameRecord, Note
from guesszoo.registry import game_class
from guesszoo.replay import env_options
from guesszoo_baselines.seating import Learner, SeatedGames, Turn
from guesszoo_evaluation.decisions.files import writing_decisions
from guesszoo_evaluation.decisions.recorder import Recorder
from guesszoo_evaluation.match import Watcher, Watchers, play_games
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.saved_games import load_records

PERSON = "person"  # in the column `agent`
_FAULTS = ("forfeit", "stand-in")


def write_saved_decisions(
    source: str | os.PathLike[str], file: str | os.PathLike[str], observations: bool, progress: bool
) -> None:
    """The games go through the match loop once more, one by one, since each carries its own questions or deck."""
    records = load_records(source)
    _require_one_kind(records, source)
    kind = game_class(records[0].game)
    with env_options(records[0]) as options:
        setting = kind(**options)
    scripts = [_Script(record) for record in records]
    movers = list(dict.fromkeys(mover for script in scripts for mover in script.movers()))
    people = list(dict.fromkeys(person for record in records for person in record.people or () if person))
    by_agent = {"agent": [name for name, _ in movers], kind.view_option: [view for _, view in movers]}
    config = {"game": kind.name, "games": len(records)}
    with (
        writing_decisions(file, setting, config, by_agent, observations, {"player": people, "fault": _FAULTS}) as table,
        progress_bar("decisions: games", len(records), progress) as advance,
    ):
        for number, (record, script) in enumerate(zip(records, scripts, strict=True), 1):
            columns = partial(script.columns, movers, people)
            recorder = Recorder(table, np.array([number]), np.array([number]), columns)
            seats = [Learner({kind.view_option: view}) for view in script.views]
            seeds, lineups = np.array([record.seed], np.uint64), np.arange(len(seats))[None]
            with env_options(record) as options:
                play_games(
                    kind.name, seats, seeds, lineups, options, watcher=Watchers(script, recorder), advance=advance
                )
            recorder.flush()


def _require_one_kind(records: list[GameRecord], source: str | os.PathLike[str]) -> None:
    """A table's columns depend on the game, the number of seats and the deck."""
    kinds = sorted({f"{record.game}_{record.options['num_players']}" for record in records})
    if len(kinds) > 1:
        raise InputError(
            f"{plain(source)} holds games of several kinds, and a table of decisions has one. Name the folder of "
            f"one of them: {', '.join(kinds)}"
        )
    if len({record.deck for record in records}) > 1:
        raise InputError(f"{plain(source)} holds games with different decks; keep each deck's in a folder of its own")
    if any(record.reset_options for record in records):
        raise InputError(f"{plain(source)} holds a game with a fixed deal, whose decisions cannot be written")


class _Script(Watcher):
    """Makes each seat act as it does in one record."""

    def __init__(self, record: GameRecord) -> None:
        seats, option = record.options["num_players"], game_class(record.game).view_option
        self.views = per_seat(option, record.options[option], seats)
        self._record, self._played = record, 0
        self._people = record.people or [None] * seats
        names = record.players or [f"player_{seat}" for seat in range(seats)]
        self._names = [PERSON if person else name for name, person in zip(names, self._people, strict=True)]
        self._notes = {note.step: note for note in record.notes}
        self._now: dict[int, Note] = {}  # by seat, on the moves that are being played

    def movers(self) -> list[tuple[str, str]]:
        """Each name and view under which a move may have been made."""
        stand_ins = {note.stand_in for note in self._record.notes if note.stand_in}
        return [*zip(self._names, self.views, strict=True), *itertools.product(sorted(stand_ins), self.views)]

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        self._now = {}
        for seat in sorted(turns):  # each seat has an agent of its own
            action = self._record.actions[self._played]
            actions[seat] = [int(action) if tables.game.mask_size(self.views[seat]) else action]
            self._now[seat] = self._notes.get(self._played, Note(step=self._played))
            self._played += 1

    def columns(self, movers: list[tuple[str, str]], people: list[str], rows: Array, seats: Array) -> dict[str, Array]:
        """A stand-in's move is under its own name, and no person's."""
        agents, players, faults = [], [], []
        for seat, note in self._now.items():
            person = None if note.stand_in else self._people[seat]
            agents.append(movers.index((note.stand_in or self._names[seat], self.views[seat])))
            players.append(people.index(person) if person else -1)
            faults.append(0 if note.forfeited else 1 if note.stand_in else -1)
        return {
            "agent": np.array(agents, np.int32),
            "player": np.array(players, np.int32),
            "seconds": np.array([note.seconds for note in self._now.values()], float),  # None becomes NaN
            "fault": np.array(faults, np.int8),
            "blind": np.full(len(rows), bool(self._record.conditions.get("blind"))),
        }
