"""`guesszoo list`."""

from collections.abc import Iterator
from typing import Annotated, Any

from typer import Argument, Option

from guesszoo_cli.output import print_json

Entry = dict[str, Any]  # has "name", "game" and "description"


def listing(
    what: Annotated[str | None, Argument(metavar="[agents|presets|scenarios]", help="By default, all three.")] = None,
    game: Annotated[str | None, Option(help="Only those of this game.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """List the agents, presets and scenarios that can be named."""
    from guesszoo.options import choice
    from guesszoo.registry import game_names, known_game

    games = game_names() if game is None else [known_game(game)]
    kinds = list(_FINDERS) if what is None else [choice("what to list", what, list(_FINDERS))]
    found = {kind: [entry for each in games for entry in _FINDERS[kind](each)] for kind in kinds}
    if as_json:
        print_json(found)
    else:
        sections = [_section(kind, each, found[kind]) for kind in kinds for each in games]
        print("\n\n".join(sections))


def _agents(game: str) -> Iterator[Entry]:
    from guesszoo_baselines.catalogue import named_agents

    for name, description in named_agents(game).items():
        yield {"name": name, "game": game, "description": description}


def _presets(game: str) -> Iterator[Entry]:
    from guesszoo.files.config import find_config, presets, read_config

    for name, description in presets().items():
        if read_config(find_config(name)).get("game") == game:
            yield {"name": name, "game": game, "description": description}


def _scenarios(game: str) -> Iterator[Entry]:
    from guesszoo_baselines.games import SUITES, find_suite

    for scenario in SUITES[game]:
        last = find_suite(game, having=[scenario.name]).version
        retired = f" Only up to version {last} of the suite." * (last < find_suite(game).version)
        entry = {"name": scenario.name, "game": game, "description": scenario.asks + retired}
        yield entry | {"num_players": scenario.num_players, "test": scenario.test}


_FINDERS = {"agents": _agents, "presets": _presets, "scenarios": _scenarios}


def _section(kind: str, game: str, entries: list[Entry]) -> str:
    from guesszoo.messages import plain

    own = [entry for entry in entries if entry["game"] == game]
    width = max((len(entry["name"]) for entry in own), default=0)
    lines = [f"  {entry['name']:{width}}  {entry['description']}{' (test)' * entry.get('test', 0)}" for entry in own]
    return "\n".join([f"{kind.capitalize()} of {game}", *map(plain, lines or ["  none"])])
