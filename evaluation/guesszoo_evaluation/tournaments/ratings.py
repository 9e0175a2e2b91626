"""Ratings by Luce's choice model: a seat wins with probability proportional to its entrant's strength.

This is the Plackett-Luce model of first places, and with two players it is Bradley-Terry, the model behind Elo.
"""

import math

import numpy as np
from scipy.special import logsumexp

from guesszoo.compiled.jit import Array

AVERAGE = 1500.0  # the rating of the field's mean strength
_POINTS = 400 / math.log(10)  # so that 400 points mean ten times the strength
_CHUNK = 2**22  # numbers in the Hessians of the fits made at once


def fit_ratings(seated: Array, wins: Array, decided: Array, prior: Array) -> Array:
    """Maximum-likelihood ratings, (fits, entrants), for many sets of results at once.

    `seated[lineup, entrant]` counts seats, `wins[fit, entrant]` wins and `decided[fit, lineup]` games that were won.
    `prior[fit, entrant]` is a made-up win and loss against a fixed rival, which keeps a rating finite without either.
    """
    step = max(1, _CHUNK // (seated.shape[1] * max(seated.shape)))
    parts = (slice(at, at + step) for at in range(0, len(wins), step))
    logs = np.concatenate([_newton(seated, wins[part], decided[part], prior[part]) for part in parts])
    # Centring on the mean strength, not the mean rating, keeps a hopeless entrant's vague rating from blurring all.
    ratings: Array = AVERAGE + _POINTS * (logs - logsumexp(logs, axis=1, keepdims=True) + math.log(logs.shape[1]))
    return ratings


def _newton(seated: Array, wins: Array, decided: Array, prior: Array) -> Array:
    logs, diagonal = np.zeros(wins.shape), np.arange(wins.shape[1])
    made_up = prior.sum(axis=2)
    moving = np.arange(len(wins))
    for _ in range(200):
        strengths = np.exp(logs[moving])
        chances = strengths[:, None, :] * seated / (strengths @ seated.T)[:, :, None]
        expected, against_rival = chances * decided[moving, :, None], strengths / (1 + strengths)
        expected_wins = expected.sum(axis=1)
        slope = wins[moving] - expected_wins + prior[moving, :, 0] - made_up[moving] * against_rival
        curvature = -expected.transpose(0, 2, 1) @ chances
        curvature[:, diagonal, diagonal] += expected_wins + made_up[moving] * against_rival / (1 + strengths) + 1e-6
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        size = np.maximum(2 * np.abs(step).max(axis=1, keepdims=True), 1e-12)
        logs[moving] += step * np.log1p(size) / size  # the longest step that is sure to raise the likelihood
        if not len(moving := moving[size[:, 0] > 1e-6]):
            break
    return logs
