"""Batches of games that fit one `full` observation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.actions import as_array
from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.interfaces.batch import Batch
from guesszoo.seeds import spread
from guesszoo.wild_guess import kernels, layouts
from guesszoo.wild_guess.deck import load_deck
from guesszoo.wild_guess.game import WildGuess


def sample_games(observation: Any, count: int, seed: int | None = None, **options: Any) -> Batch:
    """`count` games in play, each drawn evenly from those that fit a `"full"` observation.

    The observer sits in seat 0. Pass the options of the observed game, where they are not the default ones.
    `current()` gives the first step, and finished games are left standing unless `autoreset=True`.
    """
    if isinstance(observation, Mapping):
        observation = observation.get("observation")
    if "num_players" not in options:
        deck = load_deck(options.get("deck"))
        sizes = {layouts.observation_layouts(deck, n)["full"].size: n for n in WildGuess.player_counts}
        options["num_players"] = sizes.get(np.size(observation), 2)
    games = Batch(WildGuess, count, seed=seed, **{"autoreset": False, "view": "full", **options})
    game = games.game
    assert isinstance(game, WildGuess)
    layout = game.layouts["full"]
    wanted = f'a "full" observation for {game.num_players} players, of {layout.size} whole numbers'
    full = as_array(observation, "iu", wanted, (layout.size,))
    games.reset()
    if not (
        _within_limits(game, full)
        and kernels.imagine_all(game.games, game.rules, full.astype(np.int8), spread(seed, count))
        and np.array_equal(games.observe_seats([0], [0], "full")[0][0], full)
    ):
        raise InputError("no game fits this observation; did it come from a game with another deck or max_turns?")
    return games


def _within_limits(game: WildGuess, full: Array) -> bool:
    """Whether an observation keeps to its bounds, to the deck's count of each card, and to `max_turns`."""
    layout = game.layouts["full"]
    if (full < layout.low).any() or (full > layout.high).any():
        return False
    part = {name: full[place].astype(int) for name, place in layout.slices.items()}
    piles = [part[f"seat{seat}_{pile}"] for seat in range(game.num_players) for pile in ("guess", "pass")]
    counts = part["unseen_kinds"] + np.bincount(np.concatenate(piles), minlength=len(game.cards.kinds) + 1)[1:]
    return bool((counts <= game.cards.counts()).all() and part["turns_left"][0] <= game.rules[0]["max_turns"])
