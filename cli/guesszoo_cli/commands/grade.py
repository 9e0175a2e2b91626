"""`guesszoo grade`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, read_settings, stdout_kept_clean


def grade(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    game: Annotated[str, Option(help="A game with an exact solver: wild_guess.")],
    against: Annotated[str | None, Option(help="The agent in the other seat. [default: solver]")] = None,
    games: Annotated[int | None, Option(help="How many to play. [default: 4000, or 48 with llm]")] = None,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    budget: Annotated[int | None, Option(help="Positions that one verdict may visit. [default: 200000]")] = None,
    save: Annotated[Path | None, Option(metavar="OUT", help="Write the record of a game that it threw away.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="An env option.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Count the won endgames that an agent throws away against perfect play."""
    from guesszoo.files.outputs import check_outputs
    from guesszoo.messages import plain
    from guesszoo.registry import game_class
    from guesszoo.replay import save_record
    from guesszoo_evaluation import grading
    from guesszoo_evaluation.marks import show_player, show_rate
    from guesszoo_evaluation.transcripts import require_readable

    options = read_settings(settings)
    game_class(game)(**options)  # so that a stray key is refused as an env option, whatever its name
    check_outputs({"record": save})
    with stdout_kept_clean():
        result = grading.grade(agent, game, against, games, seed, budget=budget, progress=True, **options)
    require_readable(result.agent, result.text)
    saved = None
    if save and result.example:
        save_record(saved := save, result.example)
    if as_json:
        print_json({**result.to_dict(), "options": options, "saved": saved and str(saved)})
        return
    print(f"{show_player(result.agent, result.played)} against {plain(result.against)} in {game}")
    if result.thrown_away is None:
        print("  thrown away  nothing to count, since it began no endgame on the won side")
    else:
        print(
            f"  thrown away  {show_rate(result.thrown_away, result.ci95, result.marks)} of {result.won:,} won endgames"
        )
    if result.won_side is not None:
        print(f"  won side     {show_rate(result.won_side, result.won_side_ci95, result.marks)} when the endgame began")
    print(f"  win rate     {show_rate(result.win_rate, result.win_rate_ci95, result.marks)}")
    print(f"  endgames     {result.endgames:,} in {result.games:,} games with seed {seed}")
    print(f"  unsolved     {result.unsolved:,} endgames, which count in neither share")
    if saved:
        print(f"Wrote {plain(saved)}; guesszoo replay marks the move that lost it")
    elif save:
        print(f"It lost no won endgame, so {plain(save)} was not written")
