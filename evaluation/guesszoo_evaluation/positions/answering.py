"""Seats an agent in positions, replays their histories for it, and takes its answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.games import prompts_of
from guesszoo.registry import game_class
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.llm.seating import default_style
from guesszoo_baselines.seating import SeatedGames, Turn
from guesszoo_baselines.text_seats import Exchange
from guesszoo_evaluation.clipping import outside_space
from guesszoo_evaluation.positions.sets import Position, examiner_of, match_of, players_of
from guesszoo_evaluation.transcripts import Line, Transcript

_MOST_AT_ONCE = 256
_AGENT, _STAND_IN = 0, 1  # among the table's agents; the rivals follow


class Answer(NamedTuple):
    value: float | None  # None if the move was forfeited or illegal
    illegal: bool
    clipped: bool
    exchanges: list[Exchange]  # of a text agent
    lines: list[Line]  # the same, for a transcript


def ask(
    agent: BatchAgent, name: str, positions: Sequence[Position], advance: Callable[[int], None] = lambda count: None
) -> list[Answer]:
    """The positions are of one scenario, and the agent is built for its rules."""
    game, scenario = positions[0].game, positions[0].topic.scenario
    at_once = min(getattr(agent, "games_at_once", _MOST_AT_ONCE), _MOST_AT_ONCE, len(positions))
    tables = SeatedGames(game, at_once, [agent, *players_of(game, scenario)], **match_of(game, scenario).options)
    tables.carried_numbers[_AGENT] = tables.carried_numbers[_STAND_IN]
    if tables.text:
        tables.text.styles[_AGENT] = style_for(agent, game)
    answers = []
    for first in range(0, len(positions), at_once):
        some = positions[first : first + at_once]
        answers += _answer(tables, _replay(tables, some), name)
        advance(len(some))
    return answers


def style_for(agent: BatchAgent, game: str) -> str:
    """The worths are those of a seat that is not read the question."""
    wording, usual = prompts_of(game), default_style(game, against_bots=True)
    style: str = agent.needs.get(wording.option, usual)
    if wording.styles[style] in game_class(game).question_views:
        raise InputError(f"the positions of {game} go by {usual}, so leave out {wording.option}={style}")
    return style


def _replay(tables: SeatedGames, positions: Sequence[Position]) -> Turn:
    """Plays the moves that led to each position, and returns the agent's turn there."""
    game, rows = tables.game, np.arange(len(positions))
    seats = np.array([position.seat for position in positions])
    turn = Turn(rows, seats, rows * game.num_players + seats)
    players = _STAND_IN + np.array([position.lineup for position in positions])
    lineups = np.where(players == _STAND_IN, _AGENT, players)
    tables.deal(rows, [position.deal for position in positions], lineups)
    views = np.array([game.all_views.index(view) for view in tables.views])
    game.set_views(rows, views[players])  # the recorded actions are the stand-in's
    for step in range(max(len(position.moves) for position in positions)):
        moving = np.flatnonzero([step < len(position.moves) for position in positions])
        own = moving if game.simultaneous else moving[game.games["to_move"][moving] == seats[moving]]
        if len(own) and not tables.text:  # an agent with memory sees its turns; a prompt tells of them anyway
            tables.ask(_AGENT, Turn(*(part[own] for part in turn)))
        actions = np.zeros((len(game.games), *np.shape(positions[moving[0]].moves[step])), game.action_dtype)
        actions[moving] = [positions[row].moves[step] for row in moving.tolist()]
        tables.games.step_unobserved(actions, ~np.isin(np.arange(len(actions)), moving))
        if tables.text:
            tables.text.follow()
    game.set_views(rows, views[lineups])
    return turn


def _answer(tables: SeatedGames, turn: Turn, name: str) -> list[Answer]:
    game, view, count = tables.game, tables.views[_AGENT], len(turn.rows)
    actions = game.read_view_actions(tables.ask(_AGENT, turn), view, count)
    values = examiner_of(game.name).answers(game, turn.rows, turn.seats, actions).tolist()
    clipped = outside_space(actions, game.action_space(view)).tolist()
    masks = game.observe(turn.rows, turn.seats, view)[1]
    illegal = [False] * count
    if masks.shape[1] and not tables.text:
        illegal = (masks[turn.rows, actions.astype(np.int64)] == 0).tolist()
    answers = []
    for row, lines in enumerate(_transcribe(tables, turn.rows, name)):
        exchanges = [each for each in tables.text.exchanges if each.row == row] if tables.text else []
        # In a game a forfeit is played as a miss, which here must not pass for a planned one.
        void = illegal[row] or any(each.forfeited for each in exchanges)
        answers.append(Answer(None if void else values[row], illegal[row], clipped[row], exchanges, lines))
    return answers


def _transcribe(tables: SeatedGames, rows: Array, name: str) -> list[list[Line]]:
    if not tables.text:
        return [[] for _ in rows]
    by_row: list[list[Line]] = []
    transcript = Transcript([name], int, by_row.append)
    transcript.before(tables, rows, {}, {})
    transcript.finished(tables, rows, rows)
    return by_row
