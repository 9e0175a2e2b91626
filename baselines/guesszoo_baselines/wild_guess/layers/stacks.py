"""The `stacks` layer: a memory of three stacks of cells, each of which holds a suit, for Wild Guess's `table` view.

At each step a controller reads what the last two turns did. For each stack it picks an old stack to go on from and how
far to shift it, and for each top cell it may pick a card on view or an old top cell instead. All picks are soft, and
learned. The last stack is read at the depth that the size of the seat's guess pile gives. That, and a tally of the
suits turned up so far, make a belief about the seat's next card.

The weights `card_columns`, `columns` and `size_column` say where in an observation the cards, the controller's inputs
and that size lie. Each input is 1 if its column holds the entry of `values`.
"""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from guesszoo.compiled.jit import Array
from guesszoo_baselines.networks.first_layer import FirstLayer, Rest

STACKS, SUITS = 3, 4
MOST_PUSHED, MOST_POPPED = 4, 2  # in a round of a deck whose numbers go up to 3
SHIFTS = MOST_PUSHED + 1 + MOST_POPPED
WRITTEN, READ = 4, 3  # the top cells of each stack that may be written, and those that may be copied
CARDS = 3  # on view: the one that each seat turned up, and the one that the observer may look at
DOUBT = 0.01  # added to each suit of a cell before it is read as chances


def _softmax(logits: Array) -> Array:
    raised: Array = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


class Layer(FirstLayer):
    def __init__(self, weights: Mapping[str, Array]) -> None:
        super().__init__(weights)
        self._depth = int(weights["depth"].item())
        if not WRITTEN <= self._depth <= 127:
            raise ValueError(f"its stacks are {self._depth} deep")
        self.memory_size = (STACKS * self._depth + 1) * SUITS

    def _linear(self, name: str, values: Array) -> Array:
        result: Array = values @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
        return result

    def __call__(self, observations: Array, memory: Array, rest: Rest) -> Array:
        weights, count, depth = self.weights, len(observations), self._depth
        cards = observations[:, weights["card_columns"]].astype(np.float32)
        news = (observations[:, weights["columns"]] == weights["values"]).astype(np.float32)
        steering = np.maximum(self._linear("control", news), 0)
        shifts = _softmax(self._linear("shift", steering).reshape(count, STACKS, STACKS * SHIFTS))
        picks = _softmax(self._linear("write", steering).reshape(count, STACKS * WRITTEN, 1 + CARDS + STACKS * READ))

        old = memory[:, SUITS:].reshape(count, STACKS, depth, SUITS)
        padded = np.pad(old, ((0, 0), (0, 0), (MOST_PUSHED, MOST_POPPED), (0, 0)))
        shifted = sliding_window_view(padded, (depth, SUITS), axis=(2, 3))
        stacks = (shifts @ shifted.reshape(count, STACKS * SHIFTS, depth * SUITS)).reshape(old.shape)
        sources = np.concatenate([cards, old[:, :, :READ].reshape(count, STACKS * READ, SUITS)], axis=1)
        stacks[:, :, :WRITTEN] *= picks[:, :, :1].reshape(count, STACKS, WRITTEN, 1)
        stacks[:, :, :WRITTEN] += (picks[:, :, 1:] @ sources).reshape(count, STACKS, WRITTEN, SUITS)
        memory[:, SUITS:] = stacks.reshape(count, STACKS * depth * SUITS)
        memory[:, :SUITS] += cards[:, 0] + cards[:, 1]

        cell = stacks[np.arange(count), -1, (observations[:, weights["size_column"].item()] - 1).clip(0, depth - 1)]
        belief = _softmax(np.log(cell + DOUBT) + weights["counting"] * memory[:, :SUITS])
        return rest(np.concatenate([observations * weights["scale"], belief * weights["loudness"]], axis=1))
