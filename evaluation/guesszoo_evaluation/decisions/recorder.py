"""Turning the match loop's steps into rows, one for each decision."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.compiled.outcome import TRUNCATED
from guesszoo.interfaces.batch import Step
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_evaluation.decisions.files import DecisionsFile
from guesszoo_evaluation.match import Watcher, deciding, played_actions

_BYTES = 2**26  # of rows that are held before the ended games among them are written
_PART_ROWS = 2**16  # written at once: a part this small stays in the processor's cache, and needs no fresh memory


class Recorder(Watcher):
    """Holds a game's rows until it ends, since only then are its rewards known. Call `flush` after the last game.

    `numbers` and `deals` say what the list's games are called. `more(rows, seats)` gives further columns.
    """

    def __init__(
        self,
        file: DecisionsFile,
        numbers: Array,
        deals: Array,
        more: Callable[[Array, Array], dict[str, Array]] = lambda rows, seats: {},
    ) -> None:
        self._file, self._numbers, self._deals, self._more = file, numbers, deals, more
        self._ended = np.zeros(len(numbers), np.uint8)
        self._held: dict[str, Array] = {}
        self._count = 0
        self._steps = np.zeros(0, np.int32)

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        if not len(self._steps):
            self._steps = np.zeros(len(games), np.int32)
            self._latest = np.full(tables.lineups.shape, -1)  # where each seat's last decision is held
            self._earned = np.zeros(tables.lineups.shape)  # since then; before its first, since the deal
            self._shares = np.zeros((len(self._numbers), tables.game.num_players))
        self._rows, self._seats = rows, seats = deciding(tables, turns)
        self._terms = self._file.terms.before(tables, rows, seats)
        self._seen = self._observe(tables, rows, seats) if self._file.observations else {}
        self._ids = rows * tables.game.num_players + seats  # flat indices are several times faster than pairs
        self._settle(self._ids)

    def rewarded(self, tables: SeatedGames, games: Array, step: Step) -> None:
        rows, seats, ids = self._rows, self._seats, self._ids
        self._steps[rows] = steps = self._steps[rows] + 1
        self._earned += step.rewards
        new = {
            "game": games[rows],
            "step": steps,
            "seat": seats.astype(np.int16),
            "agent": tables.lineups.take(ids).astype(np.int32),
            "action": played_actions(tables, rows, seats),
            "reward": np.zeros(len(rows)),
            "illegal": step.illegal.take(ids),
            "last": np.zeros(len(rows), bool),
            **self._more(rows, seats),
            **self._file.terms.after(tables, rows, seats, self._terms),
            **self._seen,
        }
        if self._seen:
            new |= {f"final_{name}": np.zeros_like(values) for name, values in self._seen.items()}
        self._make_room(new, len(rows))
        for name, values in new.items():
            self._held[name][self._count : self._count + len(rows)] = values
        self._latest.put(ids, np.arange(self._count, self._count + len(rows)))
        self._count += len(rows)

    def finished(self, tables: SeatedGames, games: Array, rows: Array) -> None:
        self._ended[games[rows]], self._shares[games[rows]] = tables.game.games["over"][rows], tables.game.shares(rows)
        places, seats = np.nonzero(self._latest[rows] >= 0)
        self._settle(rows[places] * tables.game.num_players + seats)
        last = self._latest[rows[places], seats]
        self._held["last"][last] = True
        for name, values in self._observe(tables, rows[places], seats).items() if self._seen else ():
            self._held[f"final_{name}"][last] = values
        self._steps[rows], self._latest[rows], self._earned[rows] = 0, -1, 0

    def flush(self) -> None:
        """Write the games that have ended, and keep the others."""
        if not self._count:
            return
        games = self._held["game"][: self._count]
        ended = self._ended[games] != 0
        done, kept = np.flatnonzero(ended), np.flatnonzero(~ended)
        if len(done):
            keys = games[done] - games[done].min()
            done = done[keys.astype(np.min_scalar_type(keys.max())).argsort(kind="stable")]  # by radix, if short
            games = games.take(done)
            cuts = np.unique(games.searchsorted(games[::_PART_ROWS]))  # between games
            for part in np.split(done, cuts[1:]):
                self._write(part)
        for values in self._held.values():
            values[: len(kept)] = values.take(kept, axis=0)
        waiting = self._latest >= 0
        self._latest[waiting], self._count = np.searchsorted(kept, self._latest[waiting]), len(kept)

    def _write(self, places: Array) -> None:
        columns = {name: values.take(places, axis=0) for name, values in self._held.items()}
        games = columns.pop("game")
        outcome = {"share": self._shares[games, columns["seat"]], "truncated": self._ended[games] == TRUNCATED}
        self._file.write({"game": self._numbers[games], "deal": self._deals[games], **columns, **outcome})

    def _settle(self, ids: Array) -> None:
        """Credit these seats' last decisions with what they have earned since."""
        if self._held:
            ids = ids[self._latest.take(ids) >= 0]
            self._held["reward"][self._latest.take(ids)] = self._earned.take(ids)
            self._earned.put(ids, 0)

    def _make_room(self, new: Mapping[str, Array], rows: int) -> None:
        if not self._held:
            size = max(_BYTES // sum(values[0].nbytes for values in new.values()), self._latest.size)
            self._held = {name: np.empty((size, *values.shape[1:]), values.dtype) for name, values in new.items()}
        if self._count + rows > (size := len(self._held["game"])):
            self.flush()
            if self._count + rows > size * 3 // 4:  # the games in play are long, and would be moved again and again
                self._held = {name: np.concatenate([old, np.empty_like(old)]) for name, old in self._held.items()}

    def _observe(self, tables: SeatedGames, rows: Array, seats: Array) -> dict[str, Array]:
        """Padded to the longest of the file's views."""
        file = self._file
        seen = np.zeros((len(rows), file.observation_sizes.max()), file.observation_dtype)
        masks = np.zeros((len(rows), file.mask_sizes.max()), np.int8)
        views = np.array(tables.views)[tables.lineups[rows, seats]]
        for view in set(tables.views):
            own = np.flatnonzero(views == view)
            observations, own_masks = tables.game.observe(rows[own], seats[own], view)
            seen[own, : observations.shape[1]], masks[own, : own_masks.shape[1]] = observations, own_masks
        return {"observation": seen, "action_mask": masks} if masks.shape[1] else {"observation": seen}
