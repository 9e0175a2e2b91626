"""`guesszoo evaluate`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, read_settings, stdout_kept_clean

if TYPE_CHECKING:
    from guesszoo_evaluation import Evaluation

_DESIGN = ("replay_deals", "shuffle_rivals", "reference")


def evaluate(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    game: Annotated[str, Option(help="records or wild_guess.")],
    players: Annotated[int | None, Option(help="Seats at the table. [default: the game's]")] = None,
    against: Annotated[
        list[str] | None,
        Option(help="The agent in the other seats; repeat it for a mixed table. [default: wary, or counter]"),
    ] = None,
    games: Annotated[int | None, Option(help="How many to play. [default: 20000, or 48 with llm]")] = None,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help=f"An env option, or one of {', '.join(_DESIGN)}."),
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
    from guesszoo_evaluation.transcripts import require_readable

    options = read_settings(settings)
    game_class(game).refuse_unknown(options, *_DESIGN)  # so that a stray key is refused, whatever its name
    design = {key: options.pop(key) for key in _DESIGN if key in options}
    if players is not None:
        options["num_players"] = players
    rivals = [rival for text in against or () for rival in _read_list(text)]
    with stdout_kept_clean():
        result = guesszoo_evaluation.evaluate(
            agent,
            game,
            against=rivals if against else None,
            games=games,
            seed=seed,
            progress=True,
            decisions=decisions,
            observations=observations,
            transcripts=transcripts,
            **design,
            **options,
        )
    for name, usage in {result.agent: result.text, **result.rivals_text}.items():
        require_readable(name, usage)
    if as_json:
        print_json(result.to_dict())
        return
    _print_figures(result)
    _print_behaviour(result)
    for note in result.notes:
        print(plain(note))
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
    from guesszoo.messages import plain
    from guesszoo_evaluation.marks import list_marks, show_lead, show_player, show_rate
    from guesszoo_evaluation.transcripts import describe_usage

    seats, deals, against = result.num_players, len(result.scores), result.against
    others = f"{seats - 1} x {against}" if isinstance(against, str) else ", ".join(against)
    design = f"{deals:,} deals from each of {seats} seats" if result.replay_deals else "each on a deal of its own"
    print(f"{show_player(result.agent, result.played)} against {plain(others)} in {result.game}")
    print(f"  win rate   {show_rate(result.win_rate, result.ci95, result.marks)}; even is {result.even_share:.1%}")
    if other := result.reference:
        rate = show_rate(other.win_rate, other.ci95, list_marks(truncated=other.truncated))
        print(f"  reference  {rate} for {other.agent} on the same deals")
        print(f"  lead       {show_lead(other.lead, other.lead_ci95)}, paired by deal")
    print(f"  by seat    {'  '.join(f'{rate:.1%}' for rate in result.win_rate_by_seat)}")
    print(f"  games      {result.games:,}: {design}, seed {result.seed}")
    if result.text:
        print(f"  replies    {describe_usage(result.text)}")


def _print_behaviour(result: "Evaluation") -> None:
    from guesszoo_evaluation.behaviour import show_measure
    from guesszoo_evaluation.games import BEHAVIOURS

    measures = [each for each in BEHAVIOURS[result.game].measures if result.behaviour[each.key]["cases"]]
    if measures:
        print("How it plays, with 95% intervals")
    for measure in measures:
        found = result.behaviour[measure.key]
        interval = " to ".join(show_measure(measure, end, 1) for end in found["ci95"] or ())
        print(f"  {measure.label:<23} {show_measure(measure, found['value'], 1):>6}   {interval}")
