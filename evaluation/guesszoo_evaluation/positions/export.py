"""Positions for other tools: their prompts as rows, and the score of a reply without any server."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from guesszoo.errors import InputError
from guesszoo_evaluation.positions.answering import ask
from guesszoo_evaluation.positions.sets import DEFAULT_COUNT, Position, examiner_of, find_position, make_set

FORMAT, VERSION = "guesszoo-position", 1


class ScoredReply(NamedTuple):
    score: float  # the share of the attainable worth; 0 if the reply is unreadable
    answer: str | None  # what it was read as
    worth: float | None
    reason: str  # why it is unreadable, if so
    second_prompt: str | None  # what a game would then ask, once


class _Says:
    """A text agent with one reply to everything."""

    def __init__(self, reply: str) -> None:
        self.needs: dict[str, Any] = {"text": True}
        self._reply = reply

    def reset_batch(self, ids: Any, seeds: Any) -> None:
        pass

    def act_batch(self, observations: Any, ids: Any) -> list[str]:
        return [self._reply] * len(ids)


def export_positions(game: str, count: int = DEFAULT_COUNT, seed: int = 0) -> list[dict[str, Any]]:
    """A row for each position, ready for JSON. A model must be shown the `prompt` alone."""
    positions = make_set(game, count, seed)
    prompts, name = prompts_for(positions), examiner_of(game).name_answer
    return [
        {
            "format": FORMAT,
            "version": VERSION,
            "id": position.id,
            "skill": position.topic.skill,
            "prompt": prompts[position.id],
            "best_answer": name(position.worths.best_answer),
            "best_worth": position.worths.of(position.worths.best_answer),
            "least_worth": position.worths.least,
        }
        for position in positions
    ]


def prompts_for(positions: Sequence[Position]) -> dict[str, str]:
    """By id."""
    prompts = {}
    for scenario in dict.fromkeys(position.topic.scenario for position in positions):
        own = [position for position in positions if position.topic.scenario == scenario]
        for position, answer in zip(own, ask(_Says(""), "", own), strict=True):
            prompts[position.id] = answer.exchanges[0].prompt
    return prompts


def score_reply(position_id: str, reply: str) -> ScoredReply:
    """Reads a whole reply to an exported prompt as a game would, and scores it."""
    if not isinstance(reply, str):
        raise InputError(f"a reply must be text; got {type(reply).__name__}")
    position = find_position(position_id)
    (answer,) = ask(_Says(reply), "", [position])
    if answer.value is None:
        return ScoredReply(0.0, None, None, answer.exchanges[0].reason, answer.exchanges[-1].prompt)
    name, worths = examiner_of(position.game).name_answer, position.worths
    return ScoredReply(worths.share(answer.value), name(answer.value), worths.of(answer.value), "", None)
