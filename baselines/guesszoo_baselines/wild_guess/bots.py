"""The simple bots of Wild Guess."""

from typing import Any

import numpy as np

from guesszoo.compiled.chance import mix, uniform
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.wild_guess.observations import HEADER, RECALL_SEAT, RECALL_SEATS_AT
from guesszoo.wild_guess.state import BLACK, HEARTS, RED, SEND, WORD
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.random_choices import RandomBot, any_legal

_CARDS, _KNOWN = 2, 7  # places in a seat's pile sizes, and in a card


@inline
def _count(recall: Array, mask: Array) -> Any:
    if not (mask[RED] or mask[HEARTS]):
        target = 1
        for seat in range(2, len(mask) - SEND):
            cards = RECALL_SEATS_AT + _CARDS
            if recall[cards + seat * RECALL_SEAT] < recall[cards + target * RECALL_SEAT]:
                target = seat
        return SEND + target
    # A known card is a count of one for its suit.
    own_next = RECALL_SEATS_AT + WORD
    at = own_next if recall[own_next + _KNOWN] else HEADER
    hearts, diamonds, spades, clubs = recall[at], recall[at + 1], recall[at + 2], recall[at + 3]
    color = RED if hearts + diamonds >= spades + clubs else BLACK
    suit = int(diamonds > hearts) if max(hearts, diamonds) >= max(spades, clubs) else 2 + int(clubs > spades)
    return color if mask[RED] else HEARTS + suit


@kernel
def _choose(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    recall = settings[0]
    for row in range(len(actions)):
        if recall < 1 and uniform(keys[row]) >= recall:
            actions[row] = any_legal(masks[row], mix(keys[row]))
        else:
            actions[row] = _count(observations[row], masks[row])


class Random(RandomBot):
    """Any legal call or target."""

    views = ("recall", "table", "full")


class Counter(CompiledBot):
    """Calls a known card right, else what is most common among the unseen; sends wilds to the fewest cards."""

    views = ("recall", "full")
    uses_chance = False
    kernel = staticmethod(_choose)
    settings = np.array([1.0])  # its recall


class Forgetful(Counter):
    """Plays like `counter` with probability `recall`, and otherwise at random."""

    uses_chance = True

    def __init__(self, setting: Game, seed: int | None, *, recall: float = 0.5) -> None:
        super().__init__(setting, seed)
        self.settings = np.array([number("recall", recall, 0, 1)])
