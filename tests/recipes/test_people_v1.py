"""`pretrained:people_v1`, and the simulated crowds that it is trained in."""

from pathlib import Path

import numpy as np
import pytest
from recipes.people.crowds import SimulatedCrowds
from recipes.people.settings import PeopleSettings

from guesszoo import records_v0
from guesszoo.records.game import Records
from guesszoo.records.modes import KEEP, REPEAT
from guesszoo.records.spread import STEPS
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import PRETRAINED
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.records.layers.spread_candidates import describe_candidates
from guesszoo_evaluation import evaluate
from guesszoo_evaluation.humans.revising import revise
from guesszoo_training import train
from guesszoo_training.config import load_config

pytestmark = pytest.mark.slow  # the recipes do not ship

AGENT = "pretrained:people_v1"
CONFIG = Path(__file__).parents[2] / "recipes/people/records_people_v1.toml"
every_size = pytest.mark.parametrize("players", range(2, 7))


def margins(agent, players, tables):
    """On simulated first cards: the mean margins of a `spread` agent, the median and the second-highest estimate."""
    config = load_config(CONFIG, [f"env.num_players={players}", "settings.first_cards=1"])
    setting, ids = Records(**config.env), np.arange(tables)
    crowds = SimulatedCrowds(setting, config.tables[0].opponents, PeopleSettings(**config.section))
    seen, by_action = crowds.draw(tables, seed=1)
    seated = make_agent(agent, "records", players, seed=0)
    seated.reset_batch(ids)
    masks = np.ones((tables, setting.mask_size("spread")), np.int8)
    chosen = seated.act_batch({"observation": seen, "action_mask": masks}, ids) - REPEAT
    ranked = seen[:, setting.layouts["spread"].slices["deviations"]].argsort(axis=1)
    middle = ranked[:, players // 2] if players % 2 else np.full(tables, players + len(STEPS) // 2)
    return np.array([by_action[ids, actions].mean() for actions in (chosen, middle, ranked[:, -2])], np.float64)


def revised(first):
    first = np.array(first, float)
    return revise(make_agent(AGENT, "records", first.shape[1], seed=0), first)


def test_it_stays_within_a_table_of_years():
    second = revised([[1905, 1890, 1900, 1912]] * 200)
    assert ((second >= 1880) & (second <= 1925) & (second % 1 == 0)).all()


@every_size
@pytest.mark.parametrize("spread", [1e-4, 0.005, 0.1, 1])
def test_it_stays_near_the_table_at_any_spread(players, spread):
    logs = 3.3 + spread * np.random.default_rng(0).normal(size=(100, players))
    second, low, high = np.log10(revised(10**logs)), logs.min(axis=1)[:, None], logs.max(axis=1)[:, None]
    assert ((second > low - 2 * spread) & (second < high + 2 * spread)).all()
    assert np.mean((second > low - spread / 100) & (second < high + spread / 100)) > 0.6


@pytest.mark.parametrize("wild", [1e-9, 19, 1e20])
def test_one_wild_estimate_does_not_draw_it_away_even_if_it_is_its_own(wild):
    second = revised([[wild, 1905, 1890, 1900, 1912]])
    assert ((second >= 1880) & (second <= 1925)).all()


def test_the_unit_makes_no_difference():
    first = np.array([[3.0, 180, 200, 250, 300], [1905, 1890, 1900, 1912, 1931]])
    assert revised(first * 1e6) == pytest.approx(revised(first) * 1e6)


@every_size
def test_it_comes_from_the_preset_and_announces_its_hunch(players):
    checkpoint = load_checkpoint(PRETRAINED / f"records_{players}_people_v1.safetensors")
    config = load_config(CONFIG)
    assert checkpoint.options | {"questions": "v0"} == config.env | {"num_players": players}
    assert (checkpoint.notes["seed"], checkpoint.notes["steps"]) == (config.seed, config.steps)
    env = records_v0.env(num_players=players, action_mode="spread")
    env.reset(seed=0)
    assert make_agent(AGENT, "records", players).act(env.observe("player_0")) == KEEP
    result = evaluate(AGENT, "records", players, against="wary", games=240, seed=11, illegal_action="raise")
    assert result.ci95[0] > 1 / players + 0.1


@pytest.mark.parametrize("players", range(3, 7))
def test_it_beats_both_simple_rules_in_simulation(players):
    agent, *rules = margins(AGENT, players, 2500)
    assert agent > max(rules) + 0.02


def test_with_one_rival_it_is_level_with_the_better_rule():
    agent, *rules = margins(AGENT, 2, 2500)
    assert agent > max(rules) - 0.02


def test_it_leans_upward_at_wide_tables_and_not_at_tight_ones():
    def lean(spread):
        first = np.rint(1900 * 10 ** (spread * np.random.default_rng(0).normal(size=(200, 5))))
        return np.sign(revised(first) - np.median(first, axis=1, keepdims=True)).mean()

    assert lean(0.3) > 0.2
    assert abs(lean(0.005)) < 0.2


@pytest.mark.parametrize("tight", [0, 1])
def test_keeping_breaks_even_in_a_crowd_that_all_keep(tight):
    def keeping(*overrides):
        crowds = [f"settings.crowds.tight={tight}", "settings.crowds.informed=0"]
        config = load_config(CONFIG, [*crowds, *overrides])
        tables = SimulatedCrowds(Records(**config.env), config.opponents, PeopleSettings(**config.section))
        return tables.draw(2000, seed=2)[1][:, 0].mean()

    assert keeping("opponents=human:keep=1") == pytest.approx(0, abs=0.05)
    assert keeping() < -0.08


def test_training_learns(tmp_path):
    run = train(CONFIG, tmp_path, overrides=["steps=6400", "settings.batch_size=64", "evaluation.games=0"])
    agent, median, second_highest = margins(str(run.folder), 5, 2000)
    assert agent > (median + second_highest) / 2


def test_another_trainer_can_start_from_it(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(f'game = "records"\nalgorithm = "selfplay"\ninit = "{AGENT}"\nsteps = 0\n')
    run = train(config, tmp_path / "run", overrides=["env.action_mode=spread", "evaluation.games=0"])
    assert evaluate(run.folder, "records", games=40) == evaluate(AGENT, "records", games=40)


def test_the_layer_sees_the_number_that_an_action_would_write():
    env = records_v0.env(num_players=4, action_mode="spread", honest=True)
    first = [1905, 1890, 1900, 1912]
    env.reset(seed=0, options={"hunches": [first]})
    features, ties = describe_candidates(env.observe("player_0")["observation"][None])[0], []
    for action in range(len(features)):
        twin = env.resample("player_0", 0)
        twin.step(REPEAT + action)
        ties.append(twin.snapshot()["pending"][0] in first[1:])
    assert sum(ties) > 3
    assert features[:, 18].tolist() == ties


def test_the_layer_refuses_observations_of_another_size():
    with pytest.raises(ValueError, match="no table of Records"):
        describe_candidates(np.zeros((1, 20), np.float32))
