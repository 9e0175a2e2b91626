"""games.csv: a row a game."""

from collections.abc import Sequence

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.messages import spreadsheet_text
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.tournaments.plan import Plan, Schedule
from guesszoo_evaluation.tournaments.playing import WHOLE_WIN, Results

_SHARES = np.array([f"{share / WHOLE_WIN:.12g}" for share in range(WHOLE_WIN + 1)], object)


def header(plan: Plan) -> str:
    behaviour, has_seeds = BEHAVIOURS[plan.config.game], len(plan.members) > len(plan.config.entrants)
    by_seat = ["player", *["agent"] * has_seeds, "share", behaviour.standing, "illegal", "forfeits"]
    columns = ["game", "deal", "seed", "lineup", "rotation", "winner", "truncated", behaviour.length[1]]
    columns += [f"{name}_{seat}" for name in by_seat for seat in range(plan.seats)]
    # Excel needs the mark to read UTF-8, but it trips other readers, so it is there only when needed.
    mark = "" if str(plan.config.entrants).isascii() else "\ufeff"
    return mark + ",".join(columns) + "\n"


def rows(plan: Plan, games: range, schedule: Schedule, results: Results) -> str:
    """Built column by column from tables of ready cells, which is several times faster than the csv module."""
    names, entrants = list(plan.config.entrants), plan.entrant_of[schedule.members]
    winners = (results.shares > 0).sum(axis=1)
    winner = _cells(names)[entrants[np.arange(len(games)), results.shares.argmax(axis=1)]]
    winner[winners == 0] = ""
    for row in np.flatnonzero(winners > 1).tolist():
        winner[row] = _cell(" & ".join(names[entrant] for entrant in entrants[row][results.shares[row] > 0]))
    columns = [_numbers(column) for column in (np.arange(games.start, games.stop) + 1, schedule.deals + 1)]
    columns += [_numbers(column) for column in (schedule.seeds, schedule.lineups + 1, schedule.rotations)]
    columns += [winner, _numbers(winners == 0), _numbers(results.lengths), *_cells(names)[entrants.T]]
    if len(plan.members) > len(names):
        columns += list(
            _cells([each for agents in plan.config.entrants.values() for each in agents])[schedule.members.T]
        )
    columns += list(_SHARES[results.shares.T])
    columns += [_numbers(seat) for part in (results.standings, results.illegal, results.forfeits) for seat in part.T]
    return "\n".join(map(",".join, zip(*(column.tolist() for column in columns), strict=True))) + "\n"


def _numbers(values: Array) -> Array:
    distinct, places = np.unique(values.astype(np.int64), return_inverse=True)
    cells: Array = np.array(list(map(str, distinct.tolist())), object)[places]
    return cells


def _cell(text: str) -> str:
    """Always in quotes, since some spreadsheets split at semicolons."""
    return '"' + spreadsheet_text(text).replace('"', '""') + '"'


def _cells(texts: Sequence[str]) -> Array:
    return np.array([_cell(text) for text in texts], object)
