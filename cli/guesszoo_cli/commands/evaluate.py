"""`guesszoo evaluate`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, read_settings, show_rate, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation import Evaluation

_DESIGN = ("replay_deals", "shuffle_rivals")


def evaluate(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    game: Annotated[str, Option(help="records or wild_guess.")],
    players: Annotated[int | None, Option(help="Seats at the table. [default: the game's]")] = None,
    against: Annotated[
        list[str] | None,
        Option(help="The agent in the other seats; repeat it for a mixed table. [default: human, or counter]"),
    ] = None,
    games: Annotated[int, Option(help="Rounded up to whole deals.")] = 20_000,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="An env option, or replay_deals=false.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
    decisions: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each decision to this .parquet or .csv file.")
    ] = None,
    observations: Annotated[bool, Option("--observations", help="Add observations and masks to those rows.")] = False,
    transcripts: Annotated[
        Path | None, Option(metavar="FILE", help="Write text agents' prompts and replies to this JSON Lines file.")
    ] = None,
) -> None:
    """Play one agent against a table of others, equally often from every seat."""
    import guesszoo_evaluation
    from guesszoo.messages import plain
    from guesszoo.registry import game_class
    from guesszoo_baselines.factory import DEFAULT_OPPONENT

    options = read_settings([setting.removeprefix("env.") for setting in settings or ()])
    game_class(game).refuse_unknown(options, *_DESIGN)  # so that a stray key is refused, whatever its name
    design = {key: options.pop(key) for key in _DESIGN if key in options}
    if players is not None:
        options["num_players"] = players
    given = [against] if isinstance(against, str) else against or [DEFAULT_OPPONENT[game]]
    rivals = [rival for text in given for rival in _read_list(text)]
    with stdout_kept_clean():
        result = guesszoo_evaluation.evaluate(
            agent, game, against=rivals, games=games, seed=seed, progress=True,
            decisions=decisions, observations=observations, transcripts=transcripts, **design, **options,
        )  # fmt: skip
    if as_json:
        against_as_given = rivals if len(rivals) > 1 else rivals[0]
        print_json({"agent": agent, "against": against_as_given, "options": options, **result.to_dict()})
        return
    others = ", ".join(rivals) if len(rivals) > 1 else f"{result.num_players - 1} x {rivals[0]}"
    print(plain(f"{agent} against {others} in {game}"))
    _print_figures(result)
    if decisions:
        print(f"Decisions: {plain(decisions)}")
    if transcripts:
        print(f"Transcripts: {plain(transcripts)}")


def _read_list(text: str) -> list[str]:
    """A name, a TOML list of names, or names without arguments that have commas between them."""
    from guesszoo.files.config import parse_value

    if os.path.exists(text):  # noqa: PTH110 (a Path raises at a name that is too long)
        return [text]
    if text.startswith("[") and isinstance(listed := parse_value(text), list):
        return [str(name) for name in listed]
    return [text] if "=" in text else [name.strip() for name in text.split(",")]


def _print_figures(result: "Evaluation") -> None:
    from guesszoo_evaluation.behaviour import show_measure
    from guesszoo_evaluation.games import BEHAVIOURS
    from guesszoo_evaluation.transcripts import describe_usage

    seats, deals = result.num_players, len(result.scores)
    design = f"{deals:,} deals from each of {seats} seats" if result.replay_deals else "each on a deal of its own"
    print(f"  win rate   {show_rate(result.win_rate, result.ci95)}; even is {1 / seats:.1%}")
    print(f"  by seat    {'  '.join(f'{rate:.1%}' for rate in result.win_rate_by_seat)}")
    print(f"  games      {result.games:,}: {design}, seed {result.seed}")
    print(f"  truncated  {result.truncated:,} games, which nobody wins")
    print(f"  illegal    {result.illegal:,} moves")
    if result.text:
        print(f"  replies    {describe_usage(result.text)}")
    if result.clipped:
        print(f"  clipped    {result.clipped:,} actions")
    measures = [each for each in BEHAVIOURS[result.game].measures if result.behaviour[each.key]["cases"]]
    if measures:
        print("How it plays, with 95% intervals")
    for measure in measures:
        found = result.behaviour[measure.key]
        interval = " to ".join(show_measure(measure, end, 1) for end in found["ci95"] or ())
        print(f"  {measure.label:<23} {show_measure(measure, found['value'], 1):>6}   {interval}")
    for note in result.notes:
        print(note)
