"""A fixed first layer that restates the `recall` view in the terms that decide a game of Wild Guess.

A card's suit matters only through whether the next seat blocks it, and pile sizes through exact small values and
differences. A small network is slow to find either. Each feature is a sum of ReLUs of the raw observation, so a
checkpoint holds this layer as an ordinary `linear` and `relu`.
"""

import itertools

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.layout import Layout

_WILD, _NUMBER, _KNOWN, _FACE = 4, 5, 7, 8  # places in a card, and its size

Hinge = tuple[tuple[tuple[int, int], ...], int]  # relu of the sum of (place, factor) terms and a constant
Feature = list[tuple[Hinge, int]]  # hinges and their factors


def _value(place: int, factor: int = 1) -> Feature:
    return [((((place, 1),), 0), factor)]  # no observed value is negative


def _at_least(least: int, *terms: tuple[int, int]) -> Feature:
    return [((terms, 1 - least), 1), ((terms, -least), -1)]


def _blocked(card: int, block: int) -> Feature:
    return [((((card + suit, 1), (block + suit, 1)), -1), 1) for suit in range(4)]


def _list_features(layout: Layout, players: int) -> list[Feature]:
    at = {name: places.start for name, places in layout.slices.items()}
    suits, red = at["unseen_suits"], at["unseen_colors"]
    features = [_value(at[name]) for name in ("ask", "choosing", "unseen")]
    features += [_value(at[name] + suit) for name in ("seat0_next", "seat1_block") for suit in range(4)]
    features += [_value(suits + a) + _value(suits + b, -1) for a, b in itertools.combinations(range(4), 2)]
    features += [_at_least(lead, (red, 1), (red + 1, -1)) for lead in (0, 1)]
    for seat in range(players):
        guess, passed = at[f"seat{seat}_guess_size"], at[f"seat{seat}_pass_size"]
        features += [_value(guess), _value(passed)]
        features += [_at_least(size, (guess, 1)) for size in range(2, 10)]
        features += [_at_least(size, (passed, 1)) for size in range(1, 7)]
        for pile in ("next", "top"):
            for card in range(at[f"seat{seat}_{pile}"], layout.slices[f"seat{seat}_{pile}"].stop, _FACE):
                features += [_value(card + _WILD), _value(card + _NUMBER), _value(card + _KNOWN)]
                features.append(_blocked(card, at[f"seat{(seat + 1) % players}_block"]))
    for a, b in itertools.combinations(range(players), 2):
        sizes = (at[f"seat{a}_guess_size"], 1), (at[f"seat{b}_guess_size"], -1)
        features += [_at_least(lead, *sizes) for lead in range(-1, 3)]
    return features


class Features:
    def __init__(self, layout: Layout, players: int) -> None:
        features = _list_features(layout, players)
        hinges = list(dict.fromkeys(hinge for feature in features for hinge, _ in feature))
        self.size = len(features)
        self._weight = np.zeros((len(hinges), layout.size), np.float32)
        self._bias = np.array([constant for _, constant in hinges], np.float32)
        self._sums = np.zeros((len(features), len(hinges)), np.float32)
        for row, (terms, _) in enumerate(hinges):
            for place, factor in terms:
                self._weight[row, place] = factor
        for row, feature in enumerate(features):
            for hinge, factor in feature:
                self._sums[row, hinges.index(hinge)] = factor

    def __call__(self, observations: Array) -> Array:
        hinges = np.maximum(observations.astype(np.float32) @ self._weight.T + self._bias, 0)
        features: Array = (hinges @ self._sums.T).astype(np.int8)
        return features

    def put_before(self, layers: list[str], weights: dict[str, Array]) -> tuple[list[str], dict[str, Array]]:
        """Turn an exported network that takes features into one that takes observations."""
        joined: dict[str, Array] = {"0.weight": self._weight.astype(np.int8), "0.bias": self._bias}
        for key, array in weights.items():
            index, name = key.split(".")
            joined[f"{int(index) + 2}.{name}"] = array @ self._sums if key == "0.weight" else array
        return ["linear", "relu", *layers], joined
