"""The `people` trainer, its simulated tables, and the agents that it made."""

from pathlib import Path

import numpy as np
import pytest
from recipes.people.populations import SimulatedTables
from recipes.people.settings import PeopleSettings

from guesszoo.errors import InputError
from guesszoo.records.game import Records
from guesszoo.records.modes import KEEP, REPEAT
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.records.layers.candidates import describe_candidates
from guesszoo_evaluation import evaluate
from guesszoo_evaluation.humans.revising import revise
from guesszoo_training import train
from guesszoo_training.config import load_config

pytestmark = pytest.mark.slow  # the recipes do not ship

CONFIG = Path(__file__).parents[2] / "recipes/people/records_people.toml"
BRIEF = ["steps=6400", "checkpoint_every=3200", "evaluation.games=0", "settings.batch_size=64"]


def simulated(count, *overrides):
    config = load_config(CONFIG, overrides)
    return SimulatedTables(Records(**config.env), config.opponents, PeopleSettings(**config.section), seed=1).draw(
        count, seed=2
    )


@pytest.fixture(scope="module")
def tables():
    return simulated(2000)


def margin(name, tables):
    observations, margins = tables
    agent, ids = make_agent(name, "records", 5, seed=0), np.arange(len(margins))
    agent.reset_batch(ids)
    actions = agent.act_batch({"observation": observations, "action_mask": np.ones(margins.shape, np.int8)}, ids)
    return margins[ids, actions].mean()


def best_rank(tables):
    observations, margins = tables
    ranked = REPEAT + observations[:, Records(num_players=5).layouts["discrete"].slices["first_estimates"]].argsort()
    return np.take_along_axis(margins, ranked, axis=1).mean(axis=0).max()


def test_keeping_breaks_even_among_simulated_people_who_all_keep(tables):
    _, margins = simulated(2000, "opponents=human:keep=1", "settings.populations.talking=0")
    assert margins[:, KEEP].mean() == pytest.approx(0, abs=0.06)
    assert (margins[:, KEEP] == margins[:, REPEAT]).all()
    assert tables[1][:, KEEP].mean() < -0.06


def test_training_learns_and_resumes_to_the_same_weights(tmp_path, tables):
    def interrupt(steps, figures):
        if steps == 6400:
            raise KeyboardInterrupt

    whole = train(CONFIG, tmp_path / "whole", overrides=BRIEF).folder
    assert margin(whole, tables) > best_rank(tables) + 0.03
    with pytest.raises(KeyboardInterrupt):
        train(CONFIG, tmp_path / "broken", overrides=BRIEF, progress=interrupt)
    assert load_checkpoint(tmp_path / "broken").notes["steps"] == 3200
    train(CONFIG, tmp_path / "broken", overrides=BRIEF, resume=True)
    np.testing.assert_equal(load_checkpoint(tmp_path / "broken").weights, load_checkpoint(whole).weights)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("env.honest=false", "env.honest true"),
        ("env.action_mode=continuous", "env.action_mode discrete"),
        ("opponents=median", "must be human bots"),
        ("settings.populations.tips=[0.5,0.1]", "low, high"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, override, message):
    with pytest.raises(InputError, match=message):
        train(CONFIG, tmp_path / "run", overrides=[override])


def test_candidates_refuse_observations_of_another_size():
    with pytest.raises(ValueError, match="no table of Records"):
        describe_candidates(np.zeros((1, 20), np.float32))


def test_the_shipped_agent_beats_every_rank_rule_in_simulation(tables):
    assert margin("pretrained:people", tables) > best_rank(tables) + 0.06


@pytest.mark.parametrize("players", range(2, 7))
def test_the_shipped_agents_play_ordinary_games_well(players):
    result = evaluate("pretrained:people", "records", players, against="human", games=240, seed=11)
    assert result.illegal == 0
    assert result.ci95[0] > 1 / players + 0.1


def test_the_shipped_agent_leaves_a_wild_hunch_in_any_unit():
    first = np.array([[3.0, 180, 200, 250, 300]])
    small, large = (revise(make_agent("pretrained:people", "records", 5, seed=0), first * unit) for unit in (1, 1e6))
    assert ((small >= 180) & (small <= 400)).all()
    assert large == pytest.approx(small * 1e6)
