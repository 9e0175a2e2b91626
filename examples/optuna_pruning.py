"""Tune a learning rate with Optuna, which stops the poor trials early. It needs `pip install optuna`, and no network.

The hook that `train` calls with each batch of figures does the reporting. A tracker such as Weights & Biases or MLflow
takes the same two arguments: `progress=lambda steps, figures: wandb.log(dict(figures), step=steps)`.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

import optuna

from guesszoo_training import train


def tune(folder: Path, trials: int, steps: int, pruner: optuna.pruners.BasePruner | None = None) -> optuna.Study:
    def objective(trial: optuna.Trial) -> float:
        def report(done: int, figures: Mapping[str, float]) -> None:
            if "rollout/win_rate" in figures:
                trial.report(figures["rollout/win_rate"], done)
                if trial.should_prune():
                    raise optuna.TrialPruned

        rate = trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True)
        config = {"game": "records", "steps": steps, "selfplay": {"learning_rate": rate}, "evaluation": {"games": 2000}}
        (result,) = train(config, folder / f"trial{trial.number}", progress=report).evaluation.values()
        return float(result["win_rate"])

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=pruner or optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=steps // 4),
    )
    study.optimize(objective, n_trials=trials)
    return study


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/optuna"))
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--steps", type=int, default=500_000)
    arguments = parser.parse_args()
    print(tune(arguments.out, arguments.trials, arguments.steps).best_params)
