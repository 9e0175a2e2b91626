"""Plays one of our vector envs beside the stock one, and compares all that they return."""

import copy

import gymnasium
import numpy as np

RECORDS, WILD_GUESS = (f"guesszoo_baselines:guesszoo/{name}" for name in ("Records-v1", "WildGuess-v0"))
SHORT = {RECORDS: {"finish": 6, "reward": "margin"}, WILD_GUESS: {"hand_size": 2, "max_turns": 7, "masks": False}}
COUNT, STEPS = 3, 14


class Kept(dict):
    """The sync env takes `reset_mask` out of its options, after which `RecordEpisodeStatistics` forgets every game."""

    def pop(self, key):
        return self[key]


def comparable(value):
    """Without clock readings, and without the values that Gymnasium's `_key` masks mark as absent."""
    if isinstance(value, dict):
        return {key: _part(comparable(each), value.get(f"_{key}")) for key, each in value.items() if key != "t"}
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return [comparable(each) for each in value]
    return round(value, 5) if isinstance(value, float) else np.asarray(value) if hasattr(value, "shape") else value


def _part(value, given):
    if given is None:
        return value
    if isinstance(value, dict):
        return {key: each if len(each) != len(given) else _part(each, given) for key, each in value.items()}
    return [each for each, kept in zip(value, given, strict=True) if kept]


def assert_same(ours, theirs):
    np.testing.assert_equal(comparable(ours), comparable(theirs))


def some_actions(space, step):
    if isinstance(space, gymnasium.spaces.Discrete):
        return (np.arange(COUNT) + step) % space.n
    return np.full((COUNT, 1), 0.01 * step, np.float32)


def play_gymnasium(envs, steps=STEPS, convert=np.asarray):
    """Every result, with a reset of some games wherever the mode asks for one."""
    results = [copy.deepcopy(envs.reset(seed=4))]
    for step in range(steps):
        results.append(copy.deepcopy(envs.step(convert(some_actions(envs.single_action_space, step)))))
        ended = np.asarray(results[-1][2] | results[-1][3])
        if envs.metadata["autoreset_mode"].value == "Disabled" and ended.any():
            results.append(copy.deepcopy(envs.reset(options=Kept(reset_mask=ended))))
    return results


def play_sb3(envs, steps=STEPS):
    results = [envs.reset().copy()]
    for step in range(steps):
        results += [copy.deepcopy(envs.step(some_actions(envs.action_space, step)))]
    return [*results, envs.unwrapped.reset_infos]
