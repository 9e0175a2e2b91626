"""`guesszoo humans`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, stdout_kept_clean

_REASONS = {
    "control": "with social 0",
    "blank": "with a blank",
    "zero": "with a zero",
    "negative": "with a negative number",
    "extreme": "with a number beyond 1e-30 to 1e30",
    "leftover": "too few to fill another table",
}


def humans(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    tables: Annotated[
        Path, Argument(help="A table with the columns group, question, truth, first and second; or saved games.")
    ],
    players: Annotated[int | None, Option(help="Seats at each table.  [default: 5, or those of saved games]")] = None,
    seed: Annotated[int, Option(help="For the agent's random choices.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Score a Records agent against real people, in each of their seats in turn."""
    from guesszoo.messages import plain
    from guesszoo_evaluation import against_humans
    from guesszoo_evaluation.marks import show_marks, show_player
    from guesszoo_evaluation.transcripts import require_readable

    with stdout_kept_clean():
        result = against_humans(agent, tables, players, seed)
    require_readable(result.agent, result.text)
    for note in result.notes:
        print(f"note: {note}", file=sys.stderr)
    if as_json:
        print_json(result.to_dict())
        return
    low, high = result.ci95
    reasons = ", ".join(f"{count:,} {_REASONS[reason]}" for reason, count in result.left_out.items() if count)
    print(f"{show_player(result.agent, result.played)} in the seats of {plain(tables)}")
    margin = f"{result.margin:+.3f} points a question (95% interval {low:+.3f} to {high:+.3f})"
    print(f"  margin     {f'{margin} {show_marks(result.marks)}'.rstrip()}; people get 0")
    print(
        f"  seats      {result.seats:,}: {result.tables:,} tables of {result.players} on {result.questions:,} questions"
    )
    print(
        f"  error      {result.error_before:.3f} before, {result.error_after:.3f} after; "
        f"people {result.people_error_after:.3f} after (median |log10(estimate / truth)|)"
    )
    print(f"  left out   {sum(result.left_out.values()):,} rows{': ' if reasons else ''}{reasons}")
