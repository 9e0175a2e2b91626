"""Batches of games that fit one `full` observation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guesszoo.actions import as_array
from guesszoo.batch import Batch
from guesszoo.errors import InputError
from guesszoo.jit import Array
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
    possible = (full >= layout.low).all() and (full <= layout.high).all() and _adds_up(game, full.astype(int))
    if possible:
        games.reset()
        kernels.imagine_all(game.games, game.rules, full.astype(np.int8), spread(seed, count))
    if not possible or not np.array_equal(games.observe_seats([0], [0], "full")[0][0], full):
        raise InputError("no game fits this observation; did it come from a game with another deck or max_turns?")
    return games


def _adds_up(game: WildGuess, full: Array) -> bool:
    """Whether the cards of an observation are all there, so that the kernel may trust its counts."""
    part = {name: full[place] for name, place in game.layouts["full"].slices.items()}
    over, choosing = part["over"][0], part["choosing"][0]
    counts = np.append(0, part["unseen_kinds"])
    hidden, movers = part["in_box"][0], 0
    for seat in range(game.num_players):
        guess_size, pass_size, moves, dealt = (
            part[f"seat{seat}_{name}"][0] for name in ("guess_size", "pass_size", "to_move", "dealt")
        )
        guess, passed = part[f"seat{seat}_guess"][:guess_size], part[f"seat{seat}_pass"][:pass_size]
        unknown = guess_size - (seat == 0) if dealt else 0
        if guess_size == 0 and (dealt or not (moves and (over or choosing))):
            return False
        if moves and choosing and not (pass_size and game.rules[0]["wild"][passed[0]]):
            return False
        known = np.concatenate([guess[unknown:], passed])
        if not known.all():
            return False
        counts += np.bincount(known, minlength=len(counts))
        hidden, movers = hidden + unknown, movers + moves
    return bool(
        movers == 1
        and hidden == part["unseen_kinds"].sum()
        and (counts[1:] <= game.cards.counts()).all()
        and counts.sum() + part["discarded"][0] == len(game.deck)
        and part["turns_left"][0] <= game.rules[0]["max_turns"]
    )
