"""Observations from real games, on which a network from elsewhere is tried before it may play."""

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.game import Game
from guesszoo.interfaces.batch import Batch

_GAMES, _STEPS = 16, 24


def real_observations(setting: Game, view: str) -> tuple[Array, Array]:
    """Observations and masks from random play, shaped `(steps, games, size)`. Continuous actions have empty masks."""
    games = Batch(type(setting), _GAMES, seed=0, **{**setting.options, setting.view_option: view})
    step, random = games.reset(), np.random.default_rng(0)
    observations, masks = [], []
    for _ in range(_STEPS):
        seen, allowed = np.array(step.observation), step.action_mask
        if allowed is None:
            allowed, actions = np.zeros((*seen.shape[:-1], 0), np.int8), random.normal(0, 0.1, (*seen.shape[:-1], 1))
        else:
            allowed, actions = np.array(allowed), np.where(allowed, random.random(allowed.shape), -1).argmax(axis=-1)
        observations.append(seen[:, 0] if setting.simultaneous else seen)
        masks.append(allowed[:, 0] if setting.simultaneous else allowed)
        step = games.step(actions)
    return np.stack(observations), np.stack(masks)
