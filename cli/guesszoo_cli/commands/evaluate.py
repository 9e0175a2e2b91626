"""`guesszoo evaluate`."""

from typing import Annotated

from typer import Argument, Option

from guesszoo_cli.output import print_json, read_settings, show_rate, stdout_kept_clean


def evaluate(
    agent: Annotated[str, Argument(help="A bot, pretrained, a run folder or checkpoint, or python:module:factory.")],
    game: Annotated[str, Option(help="records or wild_guess.")],
    players: Annotated[int | None, Option(help="Seats at the table. [default: the game's]")] = None,
    against: Annotated[str | None, Option(help="The agent in all other seats. [default: human, or counter]")] = None,
    games: Annotated[int, Option(help="Rounded up to whole deals.")] = 20_000,
    seed: Annotated[int, Option(help="Names the list of deals.")] = 0,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="An env option.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Play one agent against a table of another, each deal from every seat."""
    import guesszoo_evaluation
    from guesszoo.messages import plain
    from guesszoo.registry import game_class
    from guesszoo_baselines.factory import DEFAULT_OPPONENT

    options = read_settings([setting.removeprefix("env.") for setting in settings or ()])
    if players is not None:
        options["num_players"] = players
    game_class(game)(**options)  # so that a stray key is refused as an env option, whatever its name
    against = DEFAULT_OPPONENT[game] if against is None else against
    with stdout_kept_clean():
        result = guesszoo_evaluation.evaluate(
            agent, game, against=against, games=games, seed=seed, progress=True, **options
        )
    if as_json:
        print_json({"agent": agent, "against": against, "options": options, **result.to_dict()})
        return
    seats = result.num_players
    print(f"{plain(agent)} against {seats - 1} x {plain(against)} in {game}")
    print(f"  win rate   {show_rate(result.win_rate, result.ci95)}; even is {1 / seats:.1%}")
    print(f"  by seat    {'  '.join(f'{rate:.1%}' for rate in result.win_rate_by_seat)}")
    print(f"  games      {result.games:,}: {len(result.scores):,} deals from each of {seats} seats, seed {seed}")
    print(f"  truncated  {result.truncated:,} games, which nobody wins")
    print(f"  illegal    {result.illegal:,} moves")
