"""What every built-in agent promises, and how agents are named."""

import copy
import pickle

import numpy as np
import pytest

from guesszoo import records_v0, wild_guess_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.batching import one_row
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.games import ROSTERS
from guesszoo_evaluation import evaluate

ENVS = {"records": records_v0, "wild_guess": wild_guess_v0}
SHORT = {"records": {}, "wild_guess": {"hand_size": 4, "max_turns": 60}}
ALL = [(game, name) for game in ROSTERS for name in ROSTERS[game].bots] + [("wild_guess", "pretrained")]
ALL.remove(("wild_guess", "solver"))  # it is for two players; test_endgames.py holds it to the same promises
STEPS = 16


def watch(game, needs, count):
    """One seat's observations at each step of `count` games among random players."""
    games = ENVS[game].batch(count, num_players=3, seed=1, **needs, **SHORT[game])
    step, random, seen = games.reset(), np.random.default_rng(0), []
    for _ in range(STEPS):
        if game == "records":
            seen.append(step.observation[:, 0])
            step = games.step(random.uniform(-0.1, 0.1, (count, 3, 1)))
        else:
            seen.append({"observation": step.observation, "action_mask": step.action_mask})
            step = games.step((random.random(step.action_mask.shape) * step.action_mask).argmax(axis=1))
    return seen


def three_player(game, name, seed=0):
    return make_agent(name, game, 3, seed, **SHORT[game])


@pytest.mark.parametrize(("game", "name"), ALL)
def test_act_agrees_with_act_batch(game, name):
    single, batched = three_player(game, name), three_player(game, name)
    seen = watch(game, single.needs, 4)
    batched.reset_batch(np.arange(4))
    together = np.array([batched.act_batch(observations, np.arange(4)) for observations in seen])
    for row in range(4):
        single.reset()
        np.testing.assert_array_equal([single.act(one_row(each, row)) for each in seen], together[:, row])


@pytest.mark.parametrize(("game", "name"), ALL)
def test_a_games_choices_depend_on_its_seed_and_not_on_the_batch(game, name):
    whole, part = three_player(game, name), three_player(game, name)
    seen, seeds = watch(game, whole.needs, 8), np.arange(100, 108)
    rows, ids = np.array([6, 1, 3]), np.array([40, 2, 17])
    whole.reset_batch(np.arange(8), seeds)
    part.reset_batch(ids)
    for observations in seen:  # an earlier game under the same ids must leave no trace
        part.act_batch(one_row(observations, rows[::-1]), ids)
    part.reset_batch(ids, seeds[rows])
    for observations in seen:
        expected = whole.act_batch(observations, np.arange(8))[rows]
        np.testing.assert_array_equal(part.act_batch(one_row(observations, rows), ids), expected)


@pytest.mark.parametrize(("game", "name"), ALL)
def test_a_copy_goes_on_alike(game, name):
    agent = three_player(game, name)
    seen, ids = watch(game, agent.needs, 4), np.arange(4)
    agent.reset_batch(ids)
    for observations in seen[:8]:
        agent.act_batch(observations, ids)
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    for observations in seen[8:]:
        expected = agent.act_batch(observations, ids)
        for twin in twins:
            np.testing.assert_array_equal(twin.act_batch(observations, ids), expected)


@pytest.mark.parametrize(("game", "name"), ALL)
def test_every_action_is_legal_at_the_smallest_and_largest_table(game, name):
    for players in (2, 6 if game == "records" else 4):
        result = evaluate(name, game, players, name, games=24, illegal_action="raise")
        assert result.illegal == 0
        assert result.decisions > 24 * players


@pytest.mark.parametrize(("game", "name"), ALL)
def test_an_observation_of_another_shape_is_refused(game, name):
    agent = three_player(game, name)
    observation = one_row(watch(game, agent.needs, 1)[0], 0)
    with pytest.raises(InputError, match="4 players"):
        make_agent(name, game, 4).act(observation)
    with pytest.raises(InputError, match="this agent observes"):
        agent.act({"observation": observation} if game == "records" else observation["observation"])


@pytest.mark.parametrize(("game", "name"), [("records", "random"), ("records", "human"), ("wild_guess", "forgetful")])
def test_the_seed_changes_random_choices(game, name):
    agents = [three_player(game, name, seed) for seed in (0, 1)]
    observations = watch(game, agents[0].needs, 64)[1]
    for agent in agents:
        agent.reset_batch(np.arange(64))
    assert not np.array_equal(*(agent.act_batch(observations, np.arange(64)) for agent in agents))


@pytest.mark.parametrize("ids", [[1], [-1], [0.0], [[0]]])
def test_only_ids_that_were_reset_may_act(ids):
    agent = three_player("records", "tactician")
    agent.reset_batch([0])
    with pytest.raises(InputError, match="reset_batch"):
        agent.act_batch(watch("records", agent.needs, 1)[1], ids)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("median", ("median", {})),
        ("median:factor=1.3", ("median", {"factor": 1.3})),
        ("planner:samples=8, detours=1", ("planner", {"samples": 8, "detours": 1})),
        ("pretrained:people", ("pretrained:people", {})),
        ("python:a.b:make:word=hello,flag=true", ("python:a.b:make", {"word": "hello", "flag": True})),
    ],
)
def test_names_carry_arguments(name, parts):
    assert split_name(name) == parts


@pytest.mark.parametrize(
    ("game", "name", "message"),
    [
        ("wild_guess", "planer", "did you mean 'planner'"),
        ("wild_guess", "median", "no agent 'median' for wild_guess"),
        ("wild_guess", "runs/nowhere", "a run folder or checkpoint that exists"),
        ("wild_guess", "pretrained:nobody", "there are: pretrained"),
        ("wild_guess", "counter:recall=1", "takes no arguments"),
        ("wild_guess", "forgetful:recall=2", "recall must be a number from 0 to 1"),
        ("wild_guess", "planner:sample=3", "did you mean 'samples'"),
        ("wild_guess", "planner:samples=-1", "samples must be a whole number"),
        ("wild_guess", "planner:detours=9", "detours must be a whole number from 0 to 8"),
        ("records", "median:factor=high", "factor must be a number"),
        ("records", "bluffer:factor=0", "factor must be a number from 0.01 to 100"),
        ("records", "bayes:seat=4", "seat must be a whole number from 0 to 3"),
        ("records", "python:math", "python:module:factory"),
        ("records", "python:no_such_module:make", "PYTHONPATH"),
        ("records", "python:math:pi", "no function or class 'pi'"),
        ("records", "python:builtins:dict", "needs"),
        ("records", 3, "an agent is a name, a path"),
        ("chess", "random", "wild_guess"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(game, name, message):
    with pytest.raises(InputError, match=message):
        make_agent(name, game)


def test_needs_follow_the_table_where_a_bot_can_play_from_it():
    assert make_agent("counter", "wild_guess").needs == {"view": "recall"}
    assert make_agent("counter", "wild_guess", view="full").needs == {"view": "full"}
    assert make_agent("counter", "wild_guess", view="table").needs == {"view": "recall"}
    assert make_agent("planner", "wild_guess").needs == {"view": "full"}
    assert make_agent("bayes", "records", action_mode="discrete").needs == {"action_mode": "continuous"}
