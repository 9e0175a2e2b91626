"""PettingZoo's own checkers, and the faults that its users have met."""

import copy
import pickle
import random
import warnings
from collections import Counter

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test

from envs import payoffs
from envs.playing import (
    ALL_TABLES,
    BOTH_GAMES,
    SOME_TABLES,
    advance,
    choose,
    each,
    everything,
    is_over,
    plain,
    started,
    trace,
)
from guesszoo import records_v0, records_v1, wild_guess_v0
from guesszoo.interfaces.base import IllegalActionWarning
from guesszoo.records.bank import load_bank

OTHER_OPTIONS = [
    ("wild_guess", {"num_players": 3, "max_turns": 4, "reward": "margin"}),
    ("records", {"num_players": 3, "honest": True, "reward": "margin"}),
]


@each(ALL_TABLES + OTHER_OPTIONS)
def test_the_stock_checkers_pass_with_no_warning_of_theirs(game, options):
    def seeded(env):
        env.reset(seed=0)
        for seat, agent in enumerate(env.possible_agents):
            env.action_space(agent).seed(seat)
        return env

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", IllegalActionWarning)  # some of them ignore masks
        if pettingzoo.__version__.startswith("1.27."):  # it warns of any masked observation but its own games'
            warnings.filterwarnings("ignore", "Observation (is not a NumPy array|space for each agent probably)")
        api_test(seeded(game.env(**options)), num_cycles=50)
        parallel_api_test(seeded(game.parallel_env(**options)), num_cycles=200)
        seed_test(lambda: game.env(**options), num_cycles=10)
        parallel_seed_test(lambda: game.parallel_env(**options), num_cycles=10)
        state_test(seeded(game.env(**options)), seeded(game.parallel_env(**options)), num_cycles=3)


@pytest.mark.parametrize("name", ["records", "wild_guess"])
def test_the_registry_makes_bare_envs(name):
    for kind, base in (("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)):
        env = pettingzoo.make(kind, f"guesszoo/{name}-v0", num_players=3)
        assert isinstance(env, base)
        assert env.unwrapped is env
        assert env.possible_agents == ["player_0", "player_1", "player_2"]


def test_the_defaults():
    assert (len(records_v0.env().possible_agents), len(wild_guess_v0.env().possible_agents)) == (4, 2)
    assert str(records_v0.env().action_space("player_0")) == "Box(-1.0, 1.0, (1,), float32)"
    assert wild_guess_v0.env(num_players=4).action_space("player_0").n == 9
    space = wild_guess_v0.env().observation_space("player_0")
    assert (space["observation"].dtype, space["action_mask"].dtype) == (np.int8, np.int8)
    assert space["observation"].shape[0] >= 100
    assert space == wild_guess_v0.env(view="recall").observation_space("player_0")


@each(SOME_TABLES)
def test_any_seat_can_be_observed_at_any_time_without_side_effects(game, options):
    env, rng, seen = started(game, options), random.Random(0), []
    keys = set(env.infos["player_0"])
    for agent in env.agent_iter():
        assert env.state_space.contains(env.state())
        for other in env.possible_agents:
            assert env.observation_space(other).contains(env.observe(other))
        for info in env.infos.values():
            assert set(info) == keys
            assert {type(value) for value in info.values()} <= {bool, int, float}
        seen.append(plain([agent, *env.last()]))
        env.step(None if is_over(env) else choose(env, agent, rng))
    assert all(env.observation_space(agent).contains(env.observe(agent)) for agent in env.possible_agents)
    assert seen == trace(started(game, options))


@each(SOME_TABLES)
def test_layouts_cover_observations_and_state(game, options):
    env = started(game, options)
    observations = [env.observe(agent) for agent in env.agents]
    arrays = [env.state(), *(seen["observation"] if isinstance(seen, dict) else seen for seen in observations)]
    for array, layout in zip(arrays, [env.state_layout(), *map(env.observation_layout, env.agents)], strict=True):
        assert [i for place in layout.values() for i in range(place.start, place.stop)] == list(range(len(array)))


@each(SOME_TABLES)
def test_each_seat_gets_its_own_payoff_once(game, options):
    for seed in range(5):
        env, rng = started(game, options, seed), random.Random(seed)
        start, given, received = env.snapshot(), Counter(), Counter()
        for agent in env.agent_iter():
            received[agent] += env.last()[1]
            env.step(None if is_over(env) else choose(env, agent, rng))
            given.update(env.rewards)
        end, seats = env.snapshot(), range(len(env.possible_agents))
        if options.get("reward") != "margin":
            expected = payoffs.win(len(seats), end.get("winners") or [s for s in seats if s == end["winner"]])
        elif game.GAME.simultaneous:
            expected = payoffs.margin(end["positions"])
        else:
            expected = payoffs.margin([len(start["guess"][s]) - len(end["guess"][s] + end["pass"][s]) for s in seats])
        for total in (given, received):
            assert [total[agent] for agent in env.possible_agents] == pytest.approx(expected)


def test_a_reward_runs_to_the_same_seats_next_decision():
    env = wild_guess_v0.env(reward="margin")
    deal = [["spades-1-color", "clubs-1-color"], ["spades-2-color", "clubs-1-color"]]
    env.reset(options={"deal": deal, "blocks": [["hearts", "diamonds"]] * 2})
    env.step(1)  # passes on one card
    env.step(1)  # which comes back with another
    assert (env.agent_selection, env.last()[1]) == ("player_0", 2 - 4)


@each(SOME_TABLES)
def test_results_that_are_kept_stay_as_they_were(game, options):
    env, rng, kept = started(game, options), random.Random(0), []
    for agent in env.agent_iter():
        results = [env.last(), env.rewards, env.infos, env.terminations, env.truncations, env.agents, env.state()]
        kept.append((results, plain(results)))
        env.step(None if is_over(env) else choose(env, agent, rng))
    env.reset()
    assert all(plain(results) == before for results, before in kept)


@each(BOTH_GAMES)
def test_a_caller_may_write_into_its_results(game, options):
    def scribble(result):
        if isinstance(result, np.ndarray):
            result.fill(9)
        elif isinstance(result, dict):
            for value in result.values():
                scribble(value)
            result.clear()

    tidy, messy, rng = game.parallel_env(**options), game.parallel_env(**options), random.Random(0)
    results = tidy.reset(seed=0), messy.reset(seed=0)
    while tidy.agents:
        assert plain(results[0]) == plain(results[1])
        for result in results[1]:
            scribble(result)
        actions = {agent: choose(tidy, agent, rng) for agent in tidy.agents}
        results = tidy.step(actions), messy.step(actions)


@each(SOME_TABLES)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
def test_a_copy_goes_on_identically_and_independently(game, options, clone):
    unused = clone(game.env(**options))
    unused.reset(seed=0)
    assert everything(unused) == everything(started(game, options))
    env = started(game, options, steps=7)
    twin, before = clone(env), everything(env)
    assert everything(twin) == before
    rest = trace(twin)
    twin.reset()
    assert everything(env) == before
    assert trace(env) == rest
    env.reset()
    assert trace(env) == trace(twin)


def test_a_copy_keeps_its_fixed_answers_when_the_original_gets_others():
    env = records_v0.parallel_env(num_players=2, honest=True)
    env.reset(options={"answers": [1, 2]})
    twin = copy.deepcopy(env)
    env.reset(options={"answers": [3, 4]})
    for table in (env, twin):
        table.step(dict.fromkeys(table.agents, 0.0))
    assert (env.snapshot()["answer"], twin.snapshot()["answer"]) == (4, 2)


@each(SOME_TABLES)
def test_options_survive_a_seeded_reset_and_junk_is_ignored(game, options):
    env = started(game, options, seed=5, steps=9)
    env.reset(seed=3, options={"junk": 1})
    assert trace(env) == trace(started(game, options, seed=3))


@each(BOTH_GAMES)
def test_an_unseeded_reset_follows_from_the_last_seed_whoever_played(game, options):
    played, idle = started(game, options, steps=20), started(game, options)
    first = everything(idle)
    played.reset()
    idle.reset()
    assert everything(played) == everything(idle) != first
    unseeded = [game.env(**options) for _ in range(2)]
    for env in unseeded:
        env.reset()
    assert everything(unseeded[0]) != everything(unseeded[1])


def test_a_seed_gives_the_same_questions_and_hunches_whoever_plays():
    def cards(mode, seed):
        env, rng = started(records_v0, {"action_mode": mode}), random.Random(seed)
        tables = [advance(env, rng, 8).snapshot() for _ in range(7)]
        return [(table["question"], table["hunches"], table["sureness"]) for table in tables]

    assert cards("continuous", 1) == cards("discrete", 2) == cards(["number", "discrete"] * 2, 3)


@each(BOTH_GAMES)
def test_an_illegal_action_warns_once_and_is_flagged_until_the_seat_next_acts(game, options):
    env, rng = started(game, options), random.Random(0)
    masked = int(np.argmin(env.observe("player_0")["action_mask"]))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        env.step(masked)
        env.step(masked)
    assert [warning.category for warning in caught] == [IllegalActionWarning]
    advance(env, rng, 1)
    assert env.agent_selection == "player_0"
    assert [info["illegal"] for info in env.infos.values()] == [True, True, False]
    advance(env, rng, 1)
    assert [info["illegal"] for info in env.infos.values()] == [False, True, False]


@each(BOTH_GAMES)
@pytest.mark.parametrize("dead_steps", [0, 1, 3])
@pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")
def test_a_reset_after_illegal_moves_and_dead_steps_matches_a_fresh_env(game, options, dead_steps):
    env = started(game, options)
    while not is_over(env):
        env.step(int(np.argmin(env.last()[0]["action_mask"])) if env.agent_selection == "player_1" else 0)
    for _ in range(dead_steps):
        env.step(None)
    env.reset(seed=4)
    assert everything(env) == everything(started(game, options, seed=4))
    assert trace(env) == trace(started(game, options, seed=4))


def test_in_parallel_only_the_movers_action_counts():
    env, lone = (wild_guess_v0.parallel_env(num_players=3, illegal_action="raise") for _ in range(2))
    (_, infos), _, rng = env.reset(seed=0), lone.reset(seed=0), random.Random(0)
    while env.agents:
        (mover,) = [agent for agent, info in infos.items() if info["active"]]
        action = {mover: choose(env, mover, rng)}
        *_, infos = results = env.step({"player_0": 7, "player_1": None, "player_2": 99} | action)
        assert plain(results) == plain(lone.step(action))
        assert not any(info["illegal"] for info in infos.values())


@pytest.mark.parametrize(
    ("game", "changes"),
    [
        (
            wild_guess_v0,
            {"num_players": 3, "reward": "margin", "view": "table", "hand_size": 14, "max_turns": 20},
        ),
        (
            records_v1,
            {"num_players": 3, "reward": "margin", "action_mode": "discrete", "split": "test", "spreads": False}
            | {"knowledge": "gaussian", "honest": True, "finish": 20, "categories": load_bank().question(0).category},
        ),
    ],
    ids=["wild_guess", "records"],
)
def test_every_option_changes_the_game(game, changes):
    usual = trace(started(game, {}))
    for name, value in changes.items():
        assert trace(started(game, {name: value})) != usual, name
    assert set(game.env().game.options) - set(changes) <= {"illegal_action", "deck", "questions"}  # tested elsewhere
