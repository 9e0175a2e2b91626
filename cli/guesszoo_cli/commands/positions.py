"""`guesszoo positions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation.positions.scoring import PositionsResult


def positions(
    game: Annotated[str, Option(help="records or wild_guess.")],
    agents: Annotated[
        list[str] | None,
        Argument(metavar="AGENT...", help="Bots, networks, llm:model=NAME,base_url=URL or python:module:factory."),
    ] = None,
    count: Annotated[int, Option(help="How many positions. A language model gets one request for each.")] = 300,
    seed: Annotated[int, Option(help="Names the set. Another seed makes a fresh one.")] = 0,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write the leaderboard as a page.")] = None,
    transcripts: Annotated[Path | None, Option(metavar="FILE", help="Write all prompts and replies.")] = None,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write the set as JSON Lines.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Score agents on single decisions of known worth. It is the cheapest way to score a language model."""
    from guesszoo.errors import InputError
    from guesszoo.files.atomic import write_atomic
    from guesszoo.files.outputs import check_outputs, output_file
    from guesszoo_evaluation.positions.export import export_positions
    from guesszoo_evaluation.positions.leaderboard import leaderboard_page
    from guesszoo_evaluation.positions.scoring import score_positions
    from guesszoo_evaluation.transcripts import as_json_lines, require_readable

    if not agents and (export is None or html or transcripts or as_json):
        raise InputError("name an agent to score; without one, only --export FILE does anything")
    check_outputs({"leaderboard": html, "transcripts": transcripts, "positions": export})
    if export:
        with output_file(export, "positions"):
            write_atomic(export, as_json_lines(export_positions(game, count, seed)))
    if not agents:
        return
    with stdout_kept_clean():
        results = score_positions(agents, game, count, seed, transcripts=transcripts, progress=True)
    if len(results) == 1:  # among several it comes last with its marks, since the others' replies are paid for
        require_readable(results[0].agent, results[0].text)
    if as_json:
        print_json([result.to_dict() for result in results] if len(results) > 1 else results[0].to_dict())
    else:
        _show(results)
    if html:
        with output_file(html, "leaderboard"):
            write_atomic(html, leaderboard_page(results))


def _show(results: "list[PositionsResult]") -> None:
    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import show_marks
    from guesszoo_evaluation.positions.leaderboard import NOTE, leaderboard

    board = leaderboard(results)
    rows = [(board.columns, ""), *((row.cells, show_marks(row.marks)) for row in board.rows)]
    widths = [max(len(cells[column]) for cells, _ in rows) for column in range(len(board.columns))]
    print(board.title)
    for (name, *figures), marks in rows:  # not a rich table, which would wrap the marks off their figure's line
        print("  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), marks]).rstrip())
    print(NOTE)
    for row in board.rows:
        for label, examples in row.examples.items():
            each = examples[0]
            print(
                plain(f"{label} of {row.cells[0]}: {each.answer or 'a forfeit or illegal move'} in {each.position} ")
                + f"({each.skill}) scored {each.score:.0%}, and the best is {each.best_answer}."
            )
