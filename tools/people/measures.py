"""Figures that describe estimates, measured in the same way on real and simulated ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.records.game import RecordsV0
from guesszoo.records.state import HUNCH
from guesszoo.seeds import spread

_CLEAR_GAP = 0.05  # in log10; a weight on nearer advice is mostly rounding


def draw_hunches(knowledge: dict[str, Any] | str, tables: int, players: int, seed: int) -> tuple[Array, Array]:
    """The hunches on the first card of fresh games, and the answers."""
    game = RecordsV0(tables, num_players=players, knowledge=knowledge)
    game.kernels.start(game.games, game.rules, game.deck, np.arange(tables), spread(seed, tables))
    return game.games["value"][:, HUNCH, :players].copy(), game.games["answer"].copy()


def roundness(values: Array) -> dict[str, float]:
    """The shares of numbers like 200, like 250 but no rounder, like 230, and like 234."""
    leading = values / 10 ** (np.floor(np.log10(values) + 1e-12) - 2)
    within = [np.mean(abs(leading - np.rint(leading / step) * step) < 1e-7) for step in (100, 50, 10, 1)]
    return dict(zip(("one_digit", "halves", "two_digits", "three_digits"), np.diff([0, *within]).tolist(), strict=True))


def others(values: Array) -> Array:
    """For each seat, the other seats' values: `(tables, players, players - 1)`."""
    return np.stack([np.delete(values, seat, axis=1) for seat in range(values.shape[1])], axis=1)


def weights_on_advice(first: Array, second: Array) -> tuple[Array, Array]:
    """The part of the way to the others' median that people went, in logs: where it was higher, and lower."""
    gap = np.median(others(np.log10(first)), axis=2) - np.log10(first)
    moved = np.log10(second / first)
    return moved[gap > _CLEAR_GAP] / gap[gap > _CLEAR_GAP], moved[gap < -_CLEAR_GAP] / gap[gap < -_CLEAR_GAP]


def habits(first: Array, second: Array) -> dict[str, float]:
    """For each parameter of the `human` bot, the figure that it chiefly moves."""
    kept = second == first
    adopted = (others(first) == second[..., None]).any(axis=2) & ~kept
    up, down = weights_on_advice(first, second)
    movers = [weights[weights != 0] for weights in (up, down)]
    digits = roundness(second[~kept & ~adopted])
    return {
        "keep": float(kept.mean()),
        "adopt": float(adopted.mean()),
        # Not medians, which stick at the simple fractions that round numbers give.
        "up": float(np.clip(movers[0], -0.5, 1.5).mean()),
        "down": float(np.clip(movers[1], -0.5, 1.5).mean()),
        "noise": float(np.mean([np.clip(weights, -0.5, 1.5).std() for weights in movers])),
        **{name: digits[name] for name in ("one_digit", "halves", "two_digits")},
    }


def resampled(clusters: Sequence[Array], draws: int) -> Array:
    """How often each row counts in each draw of a bootstrap that resamples every kind of cluster, such as people."""
    generator, counts = np.random.default_rng(0), np.ones((draws, len(clusters[0])), np.float32)
    for labels in clusters:
        names, cluster = np.unique(labels, return_inverse=True)
        counts *= generator.multinomial(len(names), np.full(len(names), 1 / len(names)), draws)[:, cluster]
    return counts


def closest_tied(second: Array, truth: Array) -> float:
    """The share of tables at which two or more are closest."""
    distance = abs(second - truth[:, None])
    return float(np.mean(np.isclose(distance, distance.min(axis=1, keepdims=True), rtol=1e-11, atol=0).sum(axis=1) > 1))
