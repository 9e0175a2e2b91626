"""Compiled code checks nothing, so each kind of mistake must be refused before it, with the game untouched."""

import random

import numpy as np
import pytest

from envs.playing import BOTH_GAMES, advance, choose_all, each, everything, plain, started, trace
from guesszoo import records_v0, wild_guess_v0
from guesszoo.errors import InputError

NAN, INF = float("nan"), float("inf")
NEVER = [None, "1", NAN, INF, -INF, True, 1j, [], [0, 1], {}, [[0], [0, 1]], np.array([NAN], "f4"), 10**400]
NOT_A_CHOICE = [-1, 99, 256, 2**32, 2**64, 0.5, 1.0, np.int8(-1), np.array([0]), np.array(99)]
BAD_ACTIONS = [
    (wild_guess_v0, {}, [*NEVER, *NOT_A_CHOICE, 7]),
    (records_v0, {"action_mode": "discrete"}, [*NEVER, *NOT_A_CHOICE, 47]),
    (records_v0, {"action_mode": "continuous"}, [*NEVER, np.array([INF], "f4"), np.zeros((1, 1), "f4")]),
    (records_v0, {"action_mode": "number"}, [*NEVER, 1.1e30, np.array([-2e30]), np.array([NAN])]),
]
every_space = pytest.mark.parametrize(
    ("game", "options", "bad"), BAD_ACTIONS, ids=["wild_guess", "discrete", "continuous", "number"]
)


def refused(call, *arguments, match=None, **options):
    with pytest.raises(InputError, match=match) as caught:
        call(*arguments, **options)
    assert len(str(caught.value)) < 700


@every_space
def test_an_action_outside_the_space(game, options, bad):
    env, parallel = started(game, options, steps=3), game.parallel_env(**options)
    parallel.reset(seed=0)
    before = everything(env), everything(parallel)
    last = parallel.agents[-1 if game.GAME.simultaneous else 0]
    for action in bad:
        refused(env.step, action, match="expected")
        refused(parallel.step, dict.fromkeys(parallel.agents, 0) | {last: action}, match="expected")
    refused(parallel.step, {}, match="player_0")
    refused(parallel.step, [0] * len(parallel.agents), match="dict")
    refused(parallel.step, dict.fromkeys([*parallel.agents, "player_9"], 0), match="player_9")
    assert (everything(env), everything(parallel)) == before
    assert trace(env) == trace(started(game, options, steps=3))


@every_space
def test_batch_actions_outside_the_space(game, options, bad):
    games = game.batch(5, seed=0, threads=2, **options)
    good = choose_all(games, games.reset(), np.random.default_rng(0))
    before = plain(games.state())
    for actions in (good[:4], good[:0], good[None], np.concatenate([good, good]), good > 0, good.astype(str), None, 0):
        refused(games.step, actions, match="expected")
    for action in bad:
        if np.ndim(action if not isinstance(action, list) else [0]) == 0 and action is not True:
            actions = good.astype(object)
            actions.flat[-1] = action
            refused(games.step, actions.tolist(), match="expected")
    assert plain(games.state()) == before


def test_batch_actions_for_seats_that_differ():
    games = records_v0.batch(2, num_players=2, action_mode=["discrete", "number"], seed=0)
    games.reset()
    before = plain(games.state())
    for actions in (np.zeros((2, 2)), [[0, 0]], [[0, 0], [1, NAN]], [[0, 0.5], [1, 1]], [[0, 0], [1]], None):
        refused(games.step, actions)
    assert plain(games.state()) == before


def test_any_number_in_the_space_may_be_written_as_python_writes_it():
    env = started(records_v0, {"action_mode": "number"})
    for action in (10**25, [10**25], -1e30, np.float32(0.1)):
        env.step(action)
    assert env.snapshot()["first"] == [1e25, 1e25, -1e30, 0.1]


@each(BOTH_GAMES)
def test_a_masked_out_action_when_asked_to_raise(game, options):
    options = {**options, "illegal_action": "raise"}
    env, parallel, games = started(game, options, steps=1), game.parallel_env(**options), game.batch(5, **options)
    parallel.reset(seed=0)
    actions, masked = choose_all(games, games.reset(), np.random.default_rng(0)), games.action_space.n - 1
    actions.flat[-1] = masked
    before = everything(env), everything(parallel), plain(games.state())
    refused(env.step, masked, match="illegal for player_1")
    last = parallel.agents[-1 if game.GAME.simultaneous else 0]
    refused(parallel.step, dict.fromkeys(parallel.agents, 0) | {last: masked}, match=f"illegal for {last}")
    refused(games.step, actions, match="illegal in game 4")
    assert (everything(env), everything(parallel), plain(games.state())) == before


@each(BOTH_GAMES)
def test_calls_before_the_start_and_after_the_end(game, options):
    env, parallel, games = game.env(**options), game.parallel_env(**options), game.batch(2, **options)
    early = [env.last, env.state, env.snapshot, games.state, games.current, lambda: next(env.agent_iter())]
    early += [
        lambda: env.step(0),
        lambda: env.observe("player_0"),
        lambda: parallel.step({}),
        lambda: games.step([0, 0]),
    ]
    for call in early:
        with pytest.raises(RuntimeError, match=r"reset\(\) first"):
            call()
    env = advance(started(game, options), random.Random(0))
    before = everything(env)
    refused(env.step, 0, match="None")
    assert everything(env) == before
    trace(env)
    with pytest.raises(RuntimeError, match="over"):
        env.step(None)


SHARED_OPTIONS = [
    ({"num_players": 1}, "from 2 to"),
    ({"num_players": 7}, "from 2 to"),
    ({"num_players": 2.0}, "whole number"),
    ({"num_players": "2"}, "whole number"),
    ({"num_player": 2}, "did you mean 'num_players'"),
    ({"reward": "dense"}, "'win', 'margin'"),
    ({"illegal_action": None}, "'miss', 'raise'"),
]
OWN_OPTIONS = {
    wild_guess_v0: [
        ({"num_players": 5}, "from 2 to 4"),
        ({"view": "all"}, "'table', 'recall', 'full'"),
        ({"view": ["table"]}, "each of the 2 seats"),
        ({"view": ["table", 3]}, "'table', 'recall', 'full'"),
        ({"hand_size": 0}, "from 1 to 32"),
        ({"hand_size": 17, "num_players": 4}, "from 1 to 16"),
        ({"max_turns": 0}, "max_turns"),
        ({"max_turns": 2**31}, "max_turns"),
        ({"max_turns": None}, "max_turns"),
        ({"deck": 3}, "path"),
        ({"deck": "missing.toml"}, "missing.toml"),
        ({"honest": True}, "allowed: .*hand_size"),
    ],
    records_v0: [
        ({"action_mode": "box"}, "'continuous', 'discrete', 'number'"),
        ({"action_mode": ["number"] * 3}, "each of the 4 seats"),
        ({"split": "dev"}, "'all', 'train', 'test'"),
        ({"honest": "no"}, "True or False"),
        ({"questions": 3}, "path"),
        ({"questions": "missing.csv"}, "missing.csv"),
        ({"knowledge": "oracle"}, "'gaussian'"),
        ({"knowledge": None}, "'gaussian'"),
        ({"knowledge": {"scal": 1}}, "did you mean 'scale'"),
        ({"knowledge": {"scale": -1}}, "from 0 to"),
        ({"knowledge": {"bias": NAN}}, "bias"),
        ({"knowledge": {"bias": [0, 0]}}, "each of the 4 seats"),
        ({"knowledge": {"one_digit": 0.9, "halves": 0.9}}, "add up"),
        ({"view": "full"}, "allowed: .*action_mode"),
    ],
}
both = pytest.mark.parametrize("game", [wild_guess_v0, records_v0], ids=["wild_guess", "records"])


@both
def test_a_bad_option_is_refused_with_what_is_allowed(game):
    for options, message in SHARED_OPTIONS + OWN_OPTIONS[game]:
        refused(game.env, match=message, **options)
        refused(game.parallel_env, match=message, **options)
        refused(game.batch, 2, match=message, **options)
    refused(game.env, render_mode="text", match="'ansi', 'rgb_array', 'human'")
    refused(game.env, rendermode="ansi", match="did you mean 'render_mode'")
    refused(game.batch, 2, thread=2, match="did you mean 'threads'")


@both
def test_bad_sizes_seeds_seats_and_rows(game):
    for size in (0, -1, 2.5, "4", None, True, 2**40):
        refused(game.batch, size, match="num_envs")
        refused(game.batch, 2, threads=size, match="threads")
    refused(game.batch, 2, autoreset="no", match="autoreset")
    env, games = started(game, {}, steps=3), game.batch(2, seed=0)
    games.reset()
    before = everything(env), plain(games.state())
    for seed in (-1, 2**64, 1.5, "1"):
        refused(game.batch, 2, seed=seed, match="seed")
        refused(env.reset, seed=seed, match="seed")
        refused(env.resample, "player_0", seed, match="seed")
        refused(games.reset, seeds=[0, seed], match="seed")
    for seeds in (3, [1], np.arange(3), np.array([1, -1]), np.zeros(2), np.zeros((2, 1), int)):
        refused(games.reset, seeds=seeds, match="seeds")
    for agent in ("player_9", 0, None):
        for call in (env.observe, env.resample, env.observation_layout):
            refused(call, agent, match="player_0, player_1")
    for index in (-1, 4, 0.0):
        for call in (games.observe, games.snapshot, games.observation_layout):
            refused(call, index)
        for call in (games.restart, games.shares, lambda rows: games.observe_seats([0], rows, games.game.views[0])):
            refused(call, [index])
    refused(games.observe, 0, view="all", match="view")
    assert (everything(env), plain(games.state())) == before


CARD = "hearts-1-suit"
FIXED = {
    wild_guess_v0: [
        ({"deal": [[CARD]]}, "each of the 2 seats"),
        ({"deal": [[CARD], []]}, "at least one card"),
        ({"deal": [CARD, CARD]}, "must be a list"),
        ({"deal": [[CARD], [7]]}, "not a card"),
        ({"deal": [[CARD], ["stars-1-suit"]]}, "not a card"),
        ({"deal": [[CARD], ["hearts-4-suit"]]}, "the deck holds 0"),
        ({"deal": [[CARD] * 2, [CARD]]}, "the deck holds 2"),
        ({"deal": [[CARD] * 300, [CARD]]}, "the deck holds 2"),
        ({"deal": [[CARD], [CARD]], "blocks": [["hearts", "spades"]]}, "each of the 2 seats"),
        ({"blocks": [["hearts", "hearts"]] * 2}, "two different suits"),
        ({"blocks": [["hearts", "red"]] * 2}, "'spades'"),
        ({"blocks": ["hearts", "spades"]}, "two different suits"),
    ],
    records_v0: [
        *[({"answers": [5, answer]}, "an answer") for answer in (0, -1, NAN, INF, 2e30, "5", None, [5])],
        ({"answers": 5}, "must be a list"),
        ({"hunches": [1, 2, 3, 4]}, "must be a list"),
        ({"hunches": [[1, 2, 3]]}, "each of the 4 seats"),
        *[({"answers": [5], "hunches": [[1, 2, 3, hunch]]}, "a hunch") for hunch in (0, -1, NAN, 1e99)],
    ],
}


@both
def test_an_impossible_deal_leaves_the_running_game_alone(game):
    env, games = started(game, {}, steps=3), game.batch(2, seed=0)
    games.reset()
    before = everything(env), plain(games.state())
    for options, message in [*FIXED[game], (["deal"], "dict")]:
        refused(env.reset, seed=1, options=options, match=message)
        refused(games.reset, seed=1, options=options, match=message)
    assert (everything(env), plain(games.state())) == before
    assert trace(env) == trace(started(game, {}, steps=3))


def test_extreme_answers_and_knowledge_stay_within_the_spaces():
    wide = {"scale": 3, "tails": 1, "bias": 3, "bias_range": 3, "bias_sd": 3, "question_sd": 2, "skill_sd": 2}
    env = records_v0.env(num_players=3, action_mode=["continuous", "discrete", "number"], knowledge=wide)
    for seed, number in enumerate([1e30, -1e30, 0, 5e-324]):
        env.reset(seed=seed, options={"answers": [1e30, 1e-30] * 50})
        while not env.terminations["player_0"]:
            env.step(
                {"player_0": (-1) ** seed * 1e300, "player_1": 42 * (seed % 2), "player_2": number}[env.agent_selection]
            )
            assert env.state_space.contains(env.state())
            assert all(env.observation_space(agent).contains(env.observe(agent)) for agent in env.agents)
