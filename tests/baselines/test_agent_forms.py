"""An agent may be given in any form, and says what a result must tell of it."""

import dataclasses
import shutil
import tomllib
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from guesszoo import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import split_name
from guesszoo_baselines.facts import AgentFacts, facts_of
from guesszoo_baselines.networks.checkpoint import load_checkpoint, save_checkpoint

OLD = Path(__file__).parents[1] / "stored" / "release_0.2.0"


class Keeper:
    def __init__(self):
        self.needs = {"action_mode": "continuous"}

    def reset(self):
        pass

    def act(self, observation):
        return np.zeros(1, np.float32)


def make_keeper():
    return Keeper()


def first_observations(opponents):
    env = gymnasium.make("guesszoo/Records-v0", opponents=opponents)
    env.reset(seed=3)
    return [env.step(np.float32([0.1]))[0] for _ in range(4)]


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (Keeper, "Keeper"),
        (Keeper(), "Keeper"),
        (make_keeper, "make_keeper"),
        (partial(make_keeper), "make_keeper"),
        (f"python:{__name__}:Keeper", f"python:{__name__}:Keeper"),
        (make_agent("stubborn", "records"), "stubborn"),
    ],
)
def test_every_form_is_named_and_can_be_an_opponent(form, name):
    for games_at_once in (None, 2):
        assert facts_of(make_batch_agent(form, "records", games_at_once=games_at_once)) == AgentFacts(name)
    np.testing.assert_equal(first_observations(form), first_observations("stubborn"))


def test_envs_that_are_given_one_built_agent_do_not_share_it():
    random = make_agent("random", "records", seed=0)
    alone = first_observations(random)
    env, other = (gymnasium.make("guesszoo/Records-v0", opponents=[random, Keeper]) for _ in range(2))
    for each in (env, other):
        each.reset(seed=3)
    for _ in range(4):
        np.testing.assert_equal(env.step(np.float32([0.1]))[0], other.step(np.float32([0.1]))[0])
    np.testing.assert_equal(first_observations(random), alone)


def test_what_is_no_agent_is_refused():
    with pytest.raises(InputError, match="a name, a path, a class, a function or an object; got a int"):
        make_batch_agent(3, "records")


@pytest.mark.parametrize(
    "name", ["median:factor=9,factor=1", "median:factor=9:factor=1", "wary:knowledge.scale=1,par=1,knowledge.scale=2"]
)
def test_a_repeated_argument_is_refused(name):
    with pytest.raises(InputError, match="twice"):
        make_agent(name, "records")


def test_commas_in_brackets_and_quotes_belong_to_the_value():
    name = 'llm:url=http://[::1]:80/v1,thinking={on=true,most=[1,2]},stop="},a=1", last=2'
    arguments = {"url": "http://[::1]:80/v1", "thinking": {"on": True, "most": [1, 2]}, "stop": "},a=1", "last": 2}
    assert split_name(name) == ("llm", arguments)


def test_a_network_says_its_version_and_how_it_plays():
    sampled, greedy = (
        facts_of(make_agent(name, "records")) for name in ("pretrained", "pretrained:deterministic=true")
    )
    assert (sampled.name, sampled.plays, sampled.unfinished) == ("pretrained:v2", "sampled", False)
    assert (greedy.name, greedy.plays) == ("pretrained:v2:deterministic=true", "greedy")


def test_a_checkpoint_sets_how_it_plays_and_its_name_may_say_otherwise(tmp_path):
    checkpoint, path = make_agent("pretrained:v0", "records").checkpoint, tmp_path / "greedy.safetensors"
    save_checkpoint(path, checkpoint.played(greedy=True))
    plays = [facts_of(make_agent(name, "records")).plays for name in (path, f"{path}:deterministic=false")]
    assert plays == ["greedy", "sampled"]
    dqn = load_checkpoint(OLD / "run_dqn")
    with pytest.raises(InputError, match="can only play greedily"):
        make_agent(f"{OLD / 'run_dqn'}:deterministic=false", dqn.game, **dqn.options)


def test_a_checkpoint_says_how_far_its_run_got_and_where_it_trained(tmp_path):
    notes = {"steps": 5, "planned_steps": 9, "scenarios": ["novice"]}
    checkpoint, path = make_agent("pretrained:v0", "records").checkpoint, tmp_path / "half.safetensors"
    save_checkpoint(path, dataclasses.replace(checkpoint, notes=notes))
    facts = facts_of(make_batch_agent(path, "records"))
    assert (facts.steps, facts.planned_steps, facts.unfinished, facts.trained_on) == (5, 9, True, ("novice",))


def test_the_folder_of_an_old_run_tells_the_same(tmp_path):
    folder = Path(shutil.copytree(OLD / "run_selfplay_records", tmp_path / "run"))
    checkpoint, config = load_checkpoint(folder), folder / "config.toml"
    before = tomllib.loads(config.read_text())
    own = '\n[[scenarios]]\nname = "novice"\n\n[[scenarios]]\nname = "turncoat"\nrivals = ["wary"]\n'
    config.write_text(f"steps = {before['steps']}\n{own}")
    for path in (folder, folder / "checkpoint.safetensors"):
        facts = facts_of(make_agent(path, "records", **checkpoint.options))
        assert (facts.unfinished, facts.planned_steps, facts.trained_on) == (True, before["steps"], ("novice",))
    (folder / "evaluation.json").write_text("{}")
    assert not facts_of(make_agent(folder, "records", **checkpoint.options)).unfinished


def test_a_factory_that_gathers_its_keywords_as_options_gets_only_the_usual_ones():
    given = {}

    def make(**options):
        given.update(options)
        return make_agent("median", "records")

    make_agent(make, "records")
    assert set(given) == {"game", "num_players", "seed"}
