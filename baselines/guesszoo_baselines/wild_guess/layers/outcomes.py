"""The `outcomes` layer, which goes before and after the rest of a Wild Guess network on the `full` view.

The network estimates chances of winning, as logits, from the features in `wild_guess/pile_features.py`. Where the
outcome of a decision is sure, it is shown the afterstate of each choice, and its first output is that position's
chance. Where the next card is unknown, it is shown the present position, and its other outputs are the chances after
each outcome. A call's worth is then their mean over the cards that the next one may be.

The outcomes are a miss and a hit for each sort of card (a known one; an unknown wild; an unknown 1, 2 or higher
number, blocked or not), and then each target of a wild. The weight `cards` has a row for each kind of card, with its
number, whether it is wild, and its set of right calls. The weight `players` holds the number of seats.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import READY, Array, inline, kernel
from guesszoo.game import Game
from guesszoo.wild_guess.observations import RECALL_SEAT, RECALL_SEATS_AT
from guesszoo.wild_guess.state import HEARTS, MAX_PLAYERS, SEND
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest
from guesszoo_baselines.wild_guess.afterstates import HIT, MISS, TARGETS, look_ahead, rules_for
from guesszoo_baselines.wild_guess.pile_features import describe_piles
from guesszoo_baselines.wild_guess.pile_tally import IS_WILD, NUMBER, RIGHT_CALLS, block_of, lookups

TARGETS_AT = 16  # the first outcome after the misses and hits
OUTPUTS = TARGETS_AT - 1  # a known card's miss and hit share the first
_CARDS = 2  # a place in a seat's pile sizes
_KNOWN, _WILD, _PLAIN = range(3)  # sorts of card; the plain ones take six places
_SHARPNESS = 1e6  # a checkpoint is played by sampling, and this one should take its best action


class Positions(NamedTuple):
    """What the network is shown for some decisions."""

    features: Array  # int8
    won: Array  # the observer has no card left
    places: Array  # by decision and outcome: which of all the positions' outputs, counted row by row, estimates it


def card_table(setting: Game) -> Array:
    """The weight `cards` for this table's deck."""
    rules = setting.rules[0]
    return np.stack([rules[name][1 : rules["kinds"] + 1] for name in ("number", "wild", "right_calls")], axis=1)


@inline
def sort_of(cards: Array, kind: int, block: int, known: bool) -> int:
    """Which pair of outcomes is about this card, where the next seat has this block card."""
    if known:
        return _KNOWN
    if cards[kind - 1, IS_WILD]:
        return _WILD
    blocked = cards[kind - 1, RIGHT_CALLS] >> HEARTS & block != 0
    return int(_PLAIN + 2 * (min(max(cards[kind - 1, NUMBER], 1), 3) - 1) + blocked)


@kernel
def _weigh(observations: Array, cards: Array, players: int, chances: Array, worths: Array) -> None:
    unseen = RECALL_SEATS_AT + players * RECALL_SEAT
    for row in range(len(observations)):
        full, worth = observations[row], worths[row]
        top, block, total = widened(full[unseen + len(cards) + 1]), block_of(full, 1), 0.0
        known = 0 < top <= len(cards)
        for kind in range(top if known else 1, (top if known else len(cards)) + 1):
            count, miss = 1 if known else full[unseen + kind - 1], 2 * sort_of(cards, kind, block, known)
            total += count
            for call in range(SEND + 1):
                worth[call] += count * chances[row, miss + (cards[kind - 1, RIGHT_CALLS] >> call & 1)]
        for call in range(SEND + 1):
            worth[call] /= max(total, 1.0)
        for target in range(1, players):
            worth[SEND + target] = chances[row, TARGETS_AT + target - 1]


class Layer(FirstLayer):
    def __init__(self, weights: Mapping[str, Array]) -> None:
        super().__init__(weights)
        self.cards, self._players = weights["cards"].astype(np.int64), int(weights["players"].item())
        if not 2 <= self._players <= MAX_PLAYERS:
            raise ValueError(f"it is for {self._players} players")
        self._lookups = lookups(self.cards, self._players)

    def misfit(self, setting: Game) -> str | None:
        if setting.name != "wild_guess" or setting.num_players != self._players:
            return f"its first layer is for wild_guess with {self._players} players"
        if not np.array_equal(self.cards, card_table(setting)):
            return "it was trained on a deck with other kinds of card, so it would misread this one's"
        return None

    def describe(self, observations: Array) -> Positions:
        if observations.shape[1] < RECALL_SEATS_AT + self._players * (RECALL_SEAT + 3) + len(self.cards):
            raise ValueError("it needs the full view")
        rules = rules_for(self.cards, self._players, observations.shape[1])
        positions, rows = look_ahead(np.require(observations, np.int8, READY), rules)
        unknown = OUTPUTS * rows[:, [MISS]] + np.arange(1, OUTPUTS)
        places = np.hstack([OUTPUTS * rows[:, [MISS, HIT]], unknown, OUTPUTS * rows[:, TARGETS:]])
        features = describe_piles(_as_bytes(positions), self._lookups, self._players)
        return Positions(features, positions[:, RECALL_SEATS_AT + _CARDS] == 0, places)

    def estimates(self, positions: Positions, outputs: Array) -> Array:
        """Each outcome's chance of winning. A hit on a known wild gets the place of its best target in `positions`."""
        if outputs.shape[1] != OUTPUTS:
            raise ValueError(f"it has {outputs.shape[1]} outputs")
        chances, places = np.where(positions.won[:, None], np.float32(1), outputs).ravel(), positions.places
        wilds = np.flatnonzero(places[:, HIT] < 0)
        places[wilds, HIT] = places[wilds, TARGETS_AT + chances[places[wilds, TARGETS_AT:]].argmax(axis=1)]
        estimates: Array = chances[places]
        return estimates

    def weigh(self, observations: Array, chances: Array) -> Array:
        """Each action's chance of winning, from each outcome's."""
        worths = np.zeros((len(observations), SEND + self._players), np.float32)
        _weigh(_as_bytes(observations), self.cards, self._players, chances, worths)
        return worths

    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        positions = self.describe(observations)
        outputs = 0.5 * np.tanh(0.5 * rest(positions.features.astype(np.float32))) + 0.5
        return self.weigh(observations, self.estimates(positions, outputs)) * np.float32(_SHARPNESS)


def _as_bytes(observations: Array) -> Array:
    """Unsigned, so that no value can index before a table's start."""
    return np.require(observations, np.int8, READY).view(np.uint8)
