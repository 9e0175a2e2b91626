"""Batches: the same games as the PettingZoo envs, however they are split up."""

import copy
import pickle
import random

import numpy as np
import pytest

from envs.playing import BOTH_GAMES, SOME_TABLES, choose, choose_all, each, is_over, plain, run, started
from guesszoo import records_v0, wild_guess_v0


def array_of(observation):
    return observation["observation"] if isinstance(observation, dict) else observation


def of_seat(values, row, seat):
    return values[seat][row] if isinstance(values, list) else values[row, seat]


def in_play(game, count, options, **more):
    games = game.batch(count, seed=0, **options, **more)
    games.reset()
    return games


@each(SOME_TABLES)
def test_aec_parallel_and_batch_play_the_same_games(game, options):
    seeds, rng = [3, 2**64 - 1, 0], np.random.default_rng(0)
    games = game.batch(len(seeds), **options)
    step, ended = games.reset(seeds=np.array(seeds, np.uint64)), 0
    turns, rounds = [started(game, options, seed) for seed in seeds], [game.parallel_env(**options) for _ in seeds]
    shown = [env.reset(seed=seed)[0] for env, seed in zip(rounds, seeds, strict=True)]
    agents, together = turns[0].possible_agents, game.GAME.simultaneous
    while ended < 2 * len(seeds):
        actions = choose_all(games, step, rng)
        before, state, step = step, games.state(), games.step(actions)
        finished = np.flatnonzero(step.terminated | step.truncated).tolist()
        for row, (aec, parallel) in enumerate(zip(turns, rounds, strict=True)):
            assert plain(shown[row]) == plain({agent: aec.observe(agent) for agent in agents})
            assert plain(state[row]) == plain(aec.state()) == plain(parallel.state())
            moves = {}
            for seat in range(len(agents)) if together else [before.to_move[row]]:
                seen = shown[row][agents[seat]]
                by_seat = together or isinstance(before.observation, list)
                observation = of_seat(before.observation, row, seat) if by_seat else before.observation[row]
                assert plain(observation) == plain(array_of(seen))
                if isinstance(seen, dict):
                    mask = of_seat(before.action_mask, row, seat) if together else before.action_mask[row]
                    assert plain(mask) == plain(seen["action_mask"])
                moves[agents[seat]] = of_seat(actions, row, seat) if together else actions[row]
            for agent, action in moves.items():
                assert aec.agent_selection == agent
                aec.step(action)
            shown[row], rewards, terminations, truncations, infos = parallel.step(moves)
            assert rewards == aec.rewards == dict(zip(agents, step.rewards[row], strict=True))
            assert terminations == aec.terminations == dict.fromkeys(agents, step.terminated[row])
            assert truncations == aec.truncations == dict.fromkeys(agents, step.truncated[row])
            assert all(aec.infos[agent].items() <= infos[agent].items() for agent in agents)
            if row in finished:
                for seat, agent in enumerate(agents):
                    final = of_seat(step.final_observation, finished.index(row), seat)
                    assert plain(final) == plain(array_of(shown[row][agent]))
                aec.reset()
                shown[row], ended = parallel.reset()[0], ended + 1


@each(BOTH_GAMES)
def test_a_seed_deals_the_same_games_in_a_batch_of_any_size(game, options):
    small, large = in_play(game, 3, options), in_play(game, 50, options)
    assert plain(small.state()) == plain(large.state()[:3])
    assert len(np.unique(large.state(), axis=0)) == 50
    assert started(game, options, seed=int(large.seeds[49])).snapshot() == large.snapshot(49)


@each(SOME_TABLES)
def test_threads_change_nothing(game, options, monkeypatch):
    monkeypatch.setattr("guesszoo.interfaces.threads.LEAST_DECISIONS", 1)
    one, *others = (plain(run(in_play(game, 37, options, threads=threads), 60)) for threads in (1, 2, 5))
    assert others == [one, one]


def test_the_shapes_of_a_step():
    step = run(in_play(wild_guess_v0, 5, {"num_players": 3}), 1)[1]
    size = step.observation.shape[1]
    assert (step.observation.shape, step.action_mask.shape, step.to_move.shape) == ((5, size), (5, 8), (5,))
    assert (step.rewards.shape, step.terminated.shape, step.final_observation.shape) == ((5, 3), (5,), (0, 3, size))
    for mode, actions in (("continuous", np.zeros((5, 3, 1), np.float32)), ("discrete", np.zeros((5, 3), np.int32))):
        games = in_play(records_v0, 5, {"num_players": 3, "action_mode": mode})
        step = games.step(actions)
        size = step.observation.shape[2]
        assert (step.observation.shape, step.final_observation.shape) == ((5, 3, size), (0, 3, size))
    assert step.action_mask.shape == (5, 3, games.action_space.n)


def test_truncation_gives_the_last_observation_and_the_flag_but_a_win_no_flag():
    deal = {"deal": [["spades-1-color"], ["clubs-1-color"]]}
    games, env = wild_guess_v0.batch(2, max_turns=1, seed=0), wild_guess_v0.env(max_turns=1)
    games.reset(seeds=[0, 0], options=deal)
    step = games.step([0, 1])
    assert (step.truncated.tolist(), step.terminated.tolist()) == ([True, False], [False, True])
    assert step.rewards.tolist() == [[0, 0], [1, -1]]
    for action in (0, 1):
        env.reset(seed=0, options=deal)
        env.step(action)
        assert step.final_observation[action].tolist() == [array_of(env.observe(a)).tolist() for a in env.agents]
    assert len(games.snapshot(0)["guess"][0]) == 15


@each(BOTH_GAMES)
def test_without_autoreset_finished_games_stand(game, options):
    games = in_play(game, 4, {**options, "reward": "margin", "illegal_action": "raise"}, autoreset=False)
    assert run(games, 300)[-1].terminated.all()
    before = plain(games.state())
    step = games.step(np.full((4, 3) if game.GAME.simultaneous else 4, games.action_space.n - 1))
    assert plain(games.state()) == before
    assert step.terminated.all()
    assert not step.rewards.any()
    games.restart([1])
    assert games.current().terminated.tolist() == [True, False, True, True]


def test_any_seat_can_be_observed_in_any_view():
    games, env = wild_guess_v0.batch(1, num_players=3), started(wild_guess_v0, {"num_players": 3, "view": "full"}, 8)
    games.reset(seeds=[8])
    rng = random.Random(0)
    while not is_over(env):
        assert games.observe(2, view="full")[0].tolist() == env.observe("player_2")["observation"].tolist()
        action = choose(env, env.agent_selection, rng)
        env.step(action)
        games.step([action])


def test_seats_with_different_views_may_give_their_actions_seat_by_seat():
    by_seat, flat = (in_play(wild_guess_v0, 2, {"view": ["table", "full"]}) for _ in range(2))
    assert plain(by_seat.step([np.array([0, 1]), np.array([5, 5])])) == plain(flat.step(np.array([0, 1])))


@each(BOTH_GAMES)
@pytest.mark.parametrize(
    "clone",
    [lambda g: g.copy(), copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))],
    ids=["copy", "deep", "pickle"],
)
def test_a_copy_goes_on_identically_and_independently(game, options, clone):
    games = in_play(game, 8, options, threads=2)
    run(games, 5)
    twin, before = clone(games), plain(games.state())
    rest = plain(run(twin, 100))
    assert plain(games.state()) == before
    assert plain(run(games, 100)) == rest


@each(BOTH_GAMES)
@pytest.mark.parametrize("count", [4, 40_000])  # a large batch reuses the memory of arrays that were dropped
def test_kept_arrays_are_never_overwritten(game, options, count):
    games, kept = in_play(game, count, options), []
    actions = np.zeros((count, 3) if game.GAME.simultaneous else count, int)
    games.warn_illegal = False
    keepers = [lambda array: array, lambda array: array[-3:].T, memoryview, lambda array: np.from_dlpack(array[:3])]
    for turn in range(10):
        step = games.step(actions + turn % 2)
        if turn % 2:  # the steps between are dropped
            for name in ("observation", "action_mask", "rewards", "terminated", "illegal", "to_move"):
                held = keepers[turn // 2 % 4](getattr(step, name))
                kept.append((held, np.array(held)))
        del step
    assert all(np.array_equal(held, before) for held, before in kept)


@each(BOTH_GAMES)
def test_reused_memory_leaves_no_trace_in_a_step(game, options):
    large, small, rng = in_play(game, 40_000, options), in_play(game, 20, options), np.random.default_rng(0)
    expected, large.warn_illegal = small.current(), False
    for _ in range(4):
        actions = choose_all(small, expected, rng)
        expected, step = small.step(actions), large.step(np.concatenate([actions] * 2000))
        for name in ("observation", "action_mask", "rewards", "illegal", "to_move"):
            assert plain(getattr(step, name)[:20]) == plain(getattr(expected, name))
            getattr(step, name).fill(99)
        del step


@each(BOTH_GAMES)
def test_actions_may_be_strided_read_only_or_of_any_integer_type(game, options):
    games = in_play(game, 6, options)
    actions = choose_all(games, games.current(), np.random.default_rng(0))
    frozen = actions.copy()
    frozen.flags.writeable = False
    expected = plain(games.copy().step(actions))
    for form in (actions.tolist(), frozen, actions.repeat(2, 0)[::2], *map(actions.astype, ("u1", ">i4", "u8"))):
        assert plain(games.copy().step(form)) == expected
