"""Results on one set of positions as a ranked table, for the terminal and for a page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from guesszoo.registry import game_title
from guesszoo_baselines.llm.names import short_name
from guesszoo_evaluation.intervals import Interval
from guesszoo_evaluation.marks import show_player
from guesszoo_evaluation.pages.page import SHARED_FILES, assemble
from guesszoo_evaluation.positions.export import prompts_for
from guesszoo_evaluation.positions.scoring import Example, PositionsResult, SkillScore
from guesszoo_evaluation.positions.sets import make_set

NOTE = "Per cent of the attainable worth, +/- half the 95% interval. Leads are paired, position by position."
_FILES = (*SHARED_FILES, Path(__file__).with_name("leaderboard.css"), Path(__file__).with_name("leaderboard.js"))


class Row(NamedTuple):
    score: float
    cells: list[str]
    marks: list[str]
    examples: dict[str, list[Example]]  # by heading; a reference has none


class Board(NamedTuple):
    title: str
    columns: list[str]
    rows: list[Row]


def leaderboard(results: Sequence[PositionsResult]) -> Board:
    """The agents by rank, and then the references that are not among them."""
    ranked = sorted(results, key=lambda result: -result.score)
    top, shorts = ranked[0], [short_name(result.agent) for result in ranked]
    plain_bot, several, text = next(iter(top.references)), len(ranked) > 1, any(each.text for each in ranked)
    columns = ["agent", "score", f"lead on {plain_bot}", *["lead on next"] * several, *top.skills]
    columns += ["tokens", "unreadable"] * text
    rows = []
    for result, short, following in zip(ranked, shorts, [*ranked[1:], None], strict=True):
        other = result.references[plain_bot]
        cells = [show_player(short if shorts.count(short) == 1 else result.agent, result.played)]
        cells += [_percent(result.score, result.ci95), _percent(other.lead, other.lead_ci95, "+")]
        if several:
            lead = following and result.differences[following.agent]
            cells.append(_percent(lead.mean, lead.ci95, "+") if lead else "")
        cells += _skills(result.skills) + _cost(result.text) * text
        examples = {"Worst answer": result.worst, "Best answer": result.best}
        rows.append(Row(result.score, cells, result.marks, examples))
    for name, other in top.references.items():
        if name not in shorts:
            cells = [f"{name} (reference)", _percent(other.score, other.ci95), "", *[""] * several]
            rows.append(Row(other.score, cells + _skills(other.skills) + _cost(None) * text, [], {}))
    title = f"{game_title(top.game)}: {top.count:,} positions, version {top.version}, seed {top.seed}"
    return Board(title, columns, rows)


def leaderboard_page(results: Sequence[PositionsResult]) -> str:
    """One HTML document, which loads nothing else."""
    board, first = leaderboard(results), results[0]
    shown = {each.position for result in results for each in (*result.worst, *result.best)}
    prompts = prompts_for([each for each in make_set(first.game, first.count, first.seed) if each.id in shown])
    rows = [
        row._asdict() | {"examples": {label: [each.to_dict() for each in own] for label, own in row.examples.items()}}
        for row in board.rows
    ]
    return assemble(board.title, _FILES, board._asdict() | {"rows": rows, "note": NOTE, "prompts": prompts})


def _percent(value: float, ends: Interval, sign: str = "") -> str:
    return f"{100 * value:{sign}z.1f} +/-{50 * (ends[1] - ends[0]):.1f}"


def _skills(skills: Mapping[str, SkillScore]) -> list[str]:
    return [f"{100 * each.score:.0f} +/-{50 * (each.ci95[1] - each.ci95[0]):.0f}" for each in skills.values()]


def _cost(usage: Mapping[str, Any] | None) -> list[str]:
    if not usage:
        return ["", ""]
    tokens = usage["prompt_tokens"] + usage["completion_tokens"]
    return [f"{tokens:,}", f"{usage['unreadable']:,} of {usage['replies']:,}"]
