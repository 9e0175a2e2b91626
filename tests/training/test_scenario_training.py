"""Training on a mix of scenarios."""

from collections import Counter

import numpy as np
import pytest

from guesszoo import InputError
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_training import load_config, train
from selfplay.small import small_config, small_trainer
from training.tiny import RECORDS, tiny_config

MIX = 'scenarios=["expert", {name="mine", rivals=["mean", "median"], env={knowledge="gaussian"}, weight=3, current=1}]'


def test_each_scenario_has_its_share_of_the_tables_and_its_own_rules_and_rivals(tmp_path):
    league = small_trainer(tmp_path, "peak", MIX, "selfplay.current=0", "selfplay.past=0", "selfplay.n_envs=402").league
    expert, mine = (division.tables for division in league._divisions)
    assert (len(expert.lineups), len(mine.lineups)) == (101, 301)
    assert (expert.game.honest, mine.game.honest, mine.game.options["knowledge"]) == (True, False, "gaussian")
    assert not mine.lineups.any()
    assert (np.sort(expert.lineups) == [0, 1, 2, 2]).all()
    gaps = Counter(((expert.lineups == 1).argmax(axis=1) - expert.lineups.argmin(axis=1)) % 4)
    assert sorted(gaps) == [1, 2, 3]


def test_hindsight_stays_with_its_decision_across_tables(tmp_path):
    trainer = small_trainer(tmp_path, "peak", MIX)
    trainer.play(12)
    kept = {name: column[: trainer.buffer.size] for name, column in trainer.buffer.columns.items()}
    assert kept["reward"].any()
    np.testing.assert_allclose(
        kept["margins"][np.arange(len(kept["reward"])), kept["action"]], kept["reward"], atol=1e-6
    )


@pytest.mark.parametrize("algorithm", ["selfplay", "sb3"])
def test_a_run_is_evaluated_in_its_scenarios_and_is_honest_only_if_all_are(tmp_path, algorithm):
    overrides = ['scenarios=["people", "novice", "liar"]', "evaluation={games=40}", "steps=300"]
    config = small_config("peak", *overrides)
    if algorithm == "sb3":
        config = load_config(tiny_config(tmp_path), [*RECORDS, *overrides])
    with pytest.warns(UserWarning, match="test scenarios.*novice"):
        run = train(config, tmp_path / "run")
    assert list(run.evaluation) == ["people", "novice", "liar"]
    assert "trained on this scenario" in run.evaluation["novice"]["marks"]
    assert "honest" not in load_checkpoint(run.folder).options
    assert load_config(run.folder / "config.toml") == config


def test_the_learner_carries_its_knowledge_in_training_and_in_the_final_evaluation(tmp_path):
    overrides = ["learner.knowledge={scale=0}", "env.knowledge=gaussian", "opponents=random", "selfplay.past=0"]
    tables = small_trainer(tmp_path, "peak", *overrides).league.tables
    exact = tables.game.games["value"][:, 0, :4] == tables.game.games["answer"][:, None]
    np.testing.assert_equal(exact, tables.lineups == 0)
    overrides += ["init=pretrained:people", "steps=0", "evaluation={games=200, against='stubborn'}"]
    found = train(small_config("peak", *overrides, "learner.knowledge={bias=3}"), tmp_path / "run").evaluation
    assert found["stubborn"]["win_rate"] < 0.05


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["scenarios=experts"], "must be one of"),
        (['scenarios=["wary_2", "wary_6"]', "env={action_mode='discrete', reward='margin'}"], "num_players is 2 and 6"),
        (["scenarios=[{weight=2}]"], "give a scenario's name"),
        (["scenarios=[{rivals=['humann']}]"], "no agent 'humann'"),
        (["learner.knowledge.tails=2"], "can carry"),
    ],
)
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        train(small_config("peak", *overrides), tmp_path / "run")
    assert not (tmp_path / "run").exists()
