"""Who sits with whom. A line-up is an order around the table, so its rotations are all the same line-up."""

import itertools
import math

import numpy as np

from guesszoo.compiled.jit import Array

_CANDIDATES = 200  # for each base line-up of a sample


def choose_lineups(entrants: int, seats: int, limit: int, seed: int) -> tuple[list[list[int]], int]:
    """All line-ups, or a balanced sample of at most `limit` (but at least one an entrant); and how many there are.

    With fewer entrants than seats, all are at every table and some sit twice.
    """
    if entrants >= seats and (count := math.perm(entrants, seats) // seats) > limit:
        return _sample(entrants, seats, limit, seed), count
    if entrants >= seats:
        tables = itertools.combinations(range(entrants), seats)
        every = [[first, *order] for first, *rest in tables for order in itertools.permutations(rest)]
    else:
        orders = (order for order in itertools.product(range(entrants), repeat=seats) if len(set(order)) == entrants)
        every = [list(order) for order in orders if order == min(order[r:] + order[:r] for r in range(seats))]
    return every if len(every) <= limit else _sample(entrants, seats, limit, seed), len(every)


def _sample(entrants: int, seats: int, limit: int, seed: int) -> list[list[int]]:
    """A cyclic design: each base line-up is repeated with everybody shifted on, so all play exactly equally often.

    How often two entrants meet then depends only on the gap between their numbers. Each base is the candidate that
    best evens out those gaps, among all pairs and among neighbours.
    """
    rng = np.random.default_rng(seed)
    together, neighbours = np.zeros(entrants), np.zeros(entrants)
    bases: list[Array] = []
    for _ in range(max(1, limit // entrants)):
        orders = rng.random((_CANDIDATES, entrants)).argsort(axis=1)
        if not bases:  # a gap of one links everybody with everybody, which ratings need
            orders = np.hstack(
                [np.tile([0, 1], (_CANDIDATES, 1)), 2 + rng.random((_CANDIDATES, entrants - 2)).argsort()]
            )
        candidates = rng.permuted(orders[:, np.arange(seats) % entrants], axis=1)
        by_distance = [
            np.eye(entrants)[(np.roll(candidates, places, axis=1) - candidates) % entrants].sum(axis=1)
            for places in range(1, seats)
        ]
        met, followed = together + sum(by_distance), neighbours + by_distance[0]
        best = int((4 * met[:, 1:].var(axis=1) + followed[:, 1:].var(axis=1)).argmin())
        together, neighbours = met[best], followed[best]
        bases.append(candidates[best])
    return [((base + shift) % entrants).tolist() for base in bases for shift in range(entrants)]
