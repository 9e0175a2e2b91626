"""The record of any game in a tournament's games.csv."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import whole
from guesszoo.recording import GameRecord
from guesszoo.registry import game_class
from guesszoo.replay import make_record
from guesszoo_baselines.factory import carried_by
from guesszoo_evaluation.tournaments.folder import INPUTS, find_folder, read_plan, read_results
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.tournaments.playing import Results, play_range
from guesszoo_evaluation.workers.file_bundle import locate


def game_record(tournament: str | os.PathLike[str], game: int) -> GameRecord:
    """`tournament` is its folder or its games.csv, and `game` the number in that file's first column.

    Games with an outside agent come from their saved actions, so its code is never run. All others are played again.
    """
    folder = find_folder(tournament)
    plan = read_plan(folder)
    number = whole("the game's number", game, 1, plan.games) - 1
    job, place = divmod(number, plan.games_per_job)
    if (saved := read_results(folder, plan, job)) is None:
        raise InputError(f"{plain(folder)}: game {game} is not played yet or its file is damaged; use --resume")
    results, at = (saved, place) if saved.move_counts[place] else _play_again(plan, folder, saved, job, place)
    start, schedule = int(results.move_counts[:at].sum()), plan.schedule(range(number, number + 1))
    members, kind = schedule.members[0].tolist(), game_class(plan.config.game)
    options = {**locate(plan.options, folder / INPUTS), kind.view_option: [saved.views[member] for member in members]}
    options |= kind(**options).with_carried([carried_by(plan.members[member].agent) for member in members])
    moves = results.moves[start : start + results.move_counts[at]].tolist()
    actions = [int(move) if move.is_integer() and abs(move) < 2**53 else move for move in moves]
    names = [list(plan.config.entrants)[plan.members[member].entrant] for member in members]
    return make_record(plan.config.game, int(schedule.seeds[0]), actions, options, players=names)


def _play_again(plan: Plan, folder: Path, saved: Results, job: int, place: int) -> tuple[Results, int]:
    """First the game alone; then its whole job, since a network's arithmetic can depend on the size of its batch."""
    whole_job = plan.job(job)
    for games, at in ((whole_job[place : place + 1], 0), (whole_job, place)):
        again = play_range(plan, folder / INPUTS, games, replaying=True)
        if end_alike(again, at, saved, place):
            return again, at
    raise differs_now(plan, folder, whole_job[place])


def end_alike(again: Results, at: Any, saved: Results, places: Any) -> bool:
    outcome = ("shares", "lengths", "standings", "illegal")
    return all(np.array_equal(getattr(again, name)[at], getattr(saved, name)[places]) for name in outcome)


def differs_now(plan: Plan, folder: Path, game: int, which: str = "game") -> InputError:
    return InputError(
        f"{plain(folder)}: {which} {game + 1} ends differently when played again; "
        f"replay it with guesszoo {plain(plan.guesszoo)}, which played the tournament"
    )
