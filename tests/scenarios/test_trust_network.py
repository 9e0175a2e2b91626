"""The `trust` layer, in NumPy and in torch, and the training that goes with it."""

from pathlib import Path

import numpy as np
import pytest
import torch

from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo.records.modes import GRID, REPEAT
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.records.layers.trust import add_peaks, describe_seats, output_count
from guesszoo_evaluation.scenarios import run_scenarios
from guesszoo_training import load_config, train
from guesszoo_training.records.layers.trust import Trust
from guesszoo_training.records.network import TrustNetwork

BRIEF = ["selfplay.n_envs=256", "selfplay.batch_size=512", "evaluation.games=0"]
TRUST = [*BRIEF, "env.action_mode=discrete", "selfplay.records_network=trust"]


def observed(players, moves=7, **options):
    games, random = records_v0.batch(16, num_players=players, seed=0, **options), np.random.default_rng(0)
    step = games.reset()
    for _ in range(moves):
        step = games.step(random.uniform(-0.1, 0.1, (16, players, 1)))
    return step.observation[:, 0].copy()


def logits(checkpoint, observations):
    return Network(checkpoint.layers, checkpoint.weights)(observations, np.zeros((len(observations), 0), np.float32))


@pytest.mark.parametrize("moves", [6, 7])
def test_torch_gives_the_checkpoints_logits(moves):
    seen, random = observed(3, moves), np.random.default_rng(1)
    outputs = random.normal(0, 2, (16, output_count(3))).astype(np.float32)
    in_torch, _ = Trust("trust", {})(torch.from_numpy(seen), torch.zeros(16, 0), None, lambda _: torch.tensor(outputs))
    np.testing.assert_allclose(in_torch, add_peaks(describe_seats(seen).cues, outputs), atol=1e-3)


def test_the_rivals_seats_do_not_matter_and_a_tight_table_looks_like_a_less_tight_one():
    seen, slices = observed(3), records_v0.GAME(num_players=3).layouts["discrete"].slices
    names = np.concatenate([[name] * (part.stop - part.start) for name, part in slices.items()])
    order = np.arange(len(names))
    for name in ("first_estimates", "first_roundness", "positions"):
        order[slices[name]] = order[slices[name]][[0, 2, 1]]
    one, two = (np.char.startswith(names, f"seat{seat}_") for seat in (1, 2))
    order[one], order[two] = order[two], order[one]
    np.testing.assert_allclose(describe_seats(seen[:, order]).features, describe_seats(seen).features, atol=1e-6)

    honest = observed(3, honest=True, knowledge={"model": "gaussian", "scale": 0.02})
    ratios = np.char.startswith(names, "seat") | np.isin(names, ["first_estimates", "hunch_bias", "hunch_error"])
    tighter = honest * np.where(ratios | (names == "last_hunch"), np.float32(0.25), 1)
    differs = ~np.isclose(describe_seats(tighter).features, describe_seats(honest).features, atol=1e-4).all(axis=0)
    assert differs.sum() == 1  # the unit itself


def test_outputs_of_another_width_are_refused_before_compiled_code_reads_them():
    with pytest.raises(ValueError, match="outputs"):
        add_peaks(describe_seats(observed(3)).cues, np.zeros((16, REPEAT), np.float32))


@pytest.mark.slow
def test_it_learns_to_follow_the_expert_and_goes_on_from_its_checkpoint(tmp_path):
    run = train("records_expert", tmp_path / "first", overrides=[*TRUST, "steps=150000"])
    assert run_scenarios(run.folder, "records", 1000, only=["expert"]).summary.references["median"].lead_ci95[0] > 0.1
    checkpoint, seen = load_checkpoint(run.folder), observed(4, honest=True)
    in_torch = TrustNetwork.like(checkpoint)(torch.from_numpy(seen), torch.zeros(16, 0), [16])[0]
    np.testing.assert_allclose(in_torch.detach(), logits(checkpoint, seen), atol=1e-3)
    for own in ('"trust"', "false"):  # as the game's own network, and as any checkpoint
        still = ["steps=1", f"init='{run.folder}'", "selfplay.learning_rate=1e-9", f"selfplay.records_network={own}"]
        again = train("records_expert", tmp_path / own.strip('"'), overrides=[*BRIEF, *still])
        np.testing.assert_allclose(logits(load_checkpoint(again.folder), seen), logits(checkpoint, seen), atol=1e-2)


@pytest.mark.parametrize("mode", ["discrete", "relative_discrete"])
def test_secrecy_spreads_the_first_estimates_evenly(tmp_path, mode):
    secretive = ["selfplay.secrecy=10", "selfplay.learning_rate=0.01", f"env.action_mode={mode}", "opponents=median"]
    run = train("records_demo", tmp_path, overrides=[*BRIEF, "steps=40000", *secretive])
    games, ids = records_v0.batch(16, action_mode=mode, seed=0), np.arange(16)
    agent, step = make_agent(run.folder, "records", seed=0), games.reset()
    agent.reset_batch(ids)
    chances = agent.chances({"observation": step.observation[:, 0], "action_mask": step.action_mask[:, 0]}, ids)
    shifts = GRID if mode == "discrete" else 2 * np.linspace(-1, 1, 41) ** 3
    quarters = np.histogram(shifts, [-3, -1.1, -1e-6, 1.1, 3], weights=chances.mean(axis=0)[: len(shifts)])[0]
    np.testing.assert_allclose(quarters, 0.25, atol=0.06)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["selfplay.memory_size=8"], "memory_size does not go with"),
        (["selfplay.records_network=false", "selfplay.hindsight=false", "env.action_mode=continuous"], "secrecy needs"),
    ],
)
def test_settings_that_do_not_fit_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        load_config(Path(__file__).parents[2] / "recipes/league/records_league.toml", changes)
