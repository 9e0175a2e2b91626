"""A tournament's decisions as a table: its games' actions go through the match loop once more, without the agents."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.messages import plain
from guesszoo.options import flag
from guesszoo.registry import game_class
from guesszoo_baselines.factory import carried_by
from guesszoo_baselines.seating import Learner, SeatedGames, Turn
from guesszoo_evaluation.decisions.files import check_decisions_file, writing_decisions
from guesszoo_evaluation.decisions.recorder import Recorder
from guesszoo_evaluation.decisions.saved_games import write_saved_decisions
from guesszoo_evaluation.match import Watcher, Watchers, play_games
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.saved_games import record_files
from guesszoo_evaluation.tournaments.agent_proxy import FAULTS
from guesszoo_evaluation.tournaments.folder import INPUTS, PLAN, find_folder, read_plan, read_results
from guesszoo_evaluation.tournaments.game_records import differs_now, end_alike
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.tournaments.playing import WHOLE_WIN, Results, play_range
from guesszoo_evaluation.workers.file_bundle import locate

_SOME_GAME = "a game in the job that starts with game"


def write_decisions(
    tournament: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    observations: bool = False,
    progress: bool = False,
) -> None:
    """Write each decision of a finished tournament to a .parquet or .csv `file`, with `observations` if asked.

    Games whose actions were not saved are played again. No outside agent's code is run.
    In place of a tournament it takes a record, or a folder of them such as `guesszoo serve` saves.
    """
    check_decisions_file(file, flag("observations", observations))
    if not Path(tournament, PLAN).expanduser().exists() and record_files(tournament):
        write_saved_decisions(tournament, file, observations, progress)
        return
    plan = read_plan(folder := find_folder(tournament))
    game, options = plan.config.game, locate(plan.options, folder / INPUTS)
    setting = game_class(game)(**options)
    views = known_views = [setting.views[0]] * len(plan.members)
    for job in range(plan.jobs):
        saved = _saved(folder, plan, job)
        views = [new or old for new, old in zip(saved.views, views, strict=True)]
        known_views = [new or old for new, old in zip(saved.known_views or saved.views, known_views, strict=True)]
    option = setting.view_option
    agents = [Learner({option: view}, carried_by(each.agent)) for view, each in zip(views, plan.members, strict=True)]
    agents += [Learner({option: view}) for view in set(known_views)]  # so that the games deal what those views show
    by_agent = {"agent": plan.member_names, option: views}
    if len(plan.members) > len(plan.config.entrants):
        by_agent["training_seed"] = [agent for own in plan.config.entrants.values() for agent in own]
    config = plan.config.model_dump(mode="json")
    with (
        writing_decisions(file, setting, config, by_agent, observations, {"fault": FAULTS}) as table,
        progress_bar("decisions: games", plan.games, progress) as advance,
    ):
        for job in range(plan.jobs):
            games, saved = plan.job(job), _saved(folder, plan, job)
            schedule, script = plan.schedule(games), _Script(plan, folder, job, saved, known_views)
            recorder = Recorder(table, np.arange(games.start, games.stop) + 1, schedule.deals + 1, script.faults)
            watcher = Watchers(script, recorder)
            played = play_games(
                game, agents, schedule.seeds, schedule.members, options, watcher=watcher, advance=advance
            )
            if not np.array_equal(np.rint(played.shares * WHOLE_WIN), saved.shares):
                raise script.differs
            recorder.flush()


def _saved(folder: Path, plan: Plan, job: int) -> Results:
    if (saved := read_results(folder, plan, job)) is None:
        raise InputError(f"{plain(folder)}: the tournament is not finished, or job {job} is damaged; use --resume")
    return saved


class _Script(Watcher):
    """Makes each seat act as it did in one job."""

    def __init__(self, plan: Plan, folder: Path, job: int, saved: Results, known_views: list[str]) -> None:
        self.differs, self._known_views = differs_now(plan, folder, plan.job(job).start, _SOME_GAME), known_views
        self._moves, self._ends, counts = saved.moves, saved.move_counts.cumsum(), saved.move_counts
        # Version 1 says only which seats forfeited in a game, so each of their moves there has the fault "unknown".
        self._unsure = saved.forfeits > 0 if saved.move_faults is None else np.zeros(saved.forfeits.shape, bool)
        self._faults = np.full(len(saved.moves), -1, np.int8) if saved.move_faults is None else saved.move_faults
        if (unsaved := counts == 0).any():
            again = play_range(plan, folder / INPUTS, plan.job(job), replaying=True)
            if not end_alike(again, unsaved, saved, unsaved):
                raise self.differs
            self._ends = np.where(unsaved, len(saved.moves) + again.move_counts.cumsum(), self._ends)
            self._moves, counts = np.concatenate([saved.moves, again.moves]), counts + again.move_counts
            self._faults = np.concatenate([self._faults, np.full(len(again.moves), -1, np.int8)])
        self._next = self._ends - counts

    def before(self, tables: SeatedGames, games: Array, turns: Mapping[int, Turn], actions: dict[int, Any]) -> None:
        tables.known_views[: len(self._known_views)] = self._known_views
        self._now = np.empty(tables.lineups.shape, np.int8)
        together = tables.game.simultaneous
        for member, (rows, seats, _) in turns.items():
            own = games[rows]
            if ((at := self._next[own] + seats * together) >= self._ends[own]).any():
                raise self.differs
            moves = self._moves[at]
            if size := tables.game.mask_size(tables.views[member]):  # a forfeit may lie beyond the choices
                actions[member] = [int(move) if move < size else move for move in moves.tolist()]
            else:
                actions[member] = moves
            self._now[rows, seats] = np.where(self._unsure[own, seats], 0, self._faults[at])
        moving = np.concatenate([turn.rows for turn in turns.values()])
        self._next[games[moving]] += tables.game.num_players if together else 1

    def faults(self, rows: Array, seats: Array) -> dict[str, Array]:
        return {"fault": self._now[rows, seats]}
