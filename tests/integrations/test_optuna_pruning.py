"""The example of the hook, with the real Optuna."""

import runpy
from pathlib import Path

import optuna

tune = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "optuna_pruning.py"))["tune"]


class AllButTheFirst(optuna.pruners.BasePruner):
    def prune(self, study, trial):
        return trial.number > 0


def test_a_pruned_trial_stops_training_at_once(tmp_path):
    whole, pruned = tune(tmp_path, trials=2, steps=150_000, pruner=AllButTheFirst()).trials
    assert (whole.state.name, pruned.state.name) == ("COMPLETE", "PRUNED")
    assert len(whole.intermediate_values) > len(pruned.intermediate_values) == 1
    assert [file.parent.name for file in tmp_path.glob("*/evaluation.json")] == ["trial0"]
