"""A tournament's games as web pages, with what its folder knows of the players' thinking."""

import json
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.errors import InputError
from guesszoo.files.atomic import write_atomic
from guesszoo.files.outputs import report_file
from guesszoo.messages import plain
from guesszoo.recording import GameRecord
from guesszoo_evaluation.games import PAGES
from guesszoo_evaluation.pages.replay import replay_page, with_chances, with_notes, with_replies
from guesszoo_evaluation.tournaments.folder import INPUTS, find_folder, read_plan, read_results
from guesszoo_evaluation.tournaments.game_records import game_record
from guesszoo_evaluation.tournaments.plan import Plan
from guesszoo_evaluation.transcripts import TRANSCRIPTS
from guesszoo_evaluation.workers.file_bundle import locate

_LINKED = 3  # games


def annotated_record(tournament: str | os.PathLike[str], game: int) -> GameRecord:
    """`game_record`, with networks' chances, models' replies and forfeits. No outside agent's code is run."""
    record, folder = game_record(tournament, game), find_folder(tournament)
    if PAGES[record.game] is None:
        return record
    plan = read_plan(folder)
    members = [plan.members[index] for index in plan.schedule(range(game - 1, game)).members[0].tolist()]
    ours = {seat: each.agent for seat, each in enumerate(members) if each.trial is None and not each.plays_in_text}
    record = with_chances(record, {seat: locate(name, folder / INPUTS) for seat, name in ours.items()})
    job, place = divmod(game - 1, plan.games_per_job)
    saved = read_results(folder, plan, job)
    assert saved  # or there would be no record
    if saved.move_faults is not None:
        faults = saved.move_faults[saved.move_counts[:place].sum() :][: saved.move_counts[place]]
        record = with_notes(record, {step: {"forfeited": True} for step in np.flatnonzero(faults >= 0).tolist()})
    lines = map(json.loads, saved.extras.get(TRANSCRIPTS, b"").splitlines())
    return with_replies(record, [line for line in lines if line["game"] == game])


def write_game_pages(folder: Path, plan: Plan, ranking: Sequence[str]) -> list[dict[str, Any]]:
    """A page for one game of each of the best few entrants. Returns, for the report, their numbers, files and players.

    It is always the entrant's first game that is not yet shown, so that no game is picked for its result.
    """
    names = np.array(plan.member_names)[plan.schedule(range(min(plan.games, plan.games_a_round))).members]
    chosen: list[int] = []
    for entrant in ranking[:_LINKED] if PAGES[plan.config.game] else ():
        own = (np.flatnonzero((names == entrant).any(axis=1)) + 1).tolist()
        chosen += [game for game in own if game not in chosen][:1]
    links = []
    for game in sorted(chosen):
        try:
            page = replay_page(
                annotated_record(folder, game), seats=[{"name": plain(name)} for name in names[game - 1]]
            )
        except InputError as error:  # the standings are worth more than a page
            warnings.warn(f"game {game} gets no page: {error}", stacklevel=2)
            continue
        file = f"replays/game-{game}.html"
        with report_file(folder / file):
            write_atomic(folder / file, page)
        links.append({"game": game, "file": file, "players": names[game - 1].tolist()})
    return links
