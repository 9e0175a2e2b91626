"""SB3's other algorithms from a config, and users' own SB3 models as agent files."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

from guesszoo import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.one_seat.sb3_env import OneSeatVecEnv
from guesszoo_evaluation import run_tournament
from guesszoo_training import export_sb3, load_config, train
from training.tiny import RECORDS, tiny_config

EXAMPLES = Path(__file__).parents[2] / "examples" / "sb3"
SHORT = ["env.hand_size=6", "sb3.net_arch=[32]"]


@pytest.mark.parametrize(
    ("preset", "overrides", "weaker"),
    [
        ("wild_guess_a2c", [*SHORT, "steps=60000", "sb3.n_steps=4", "sb3.learning_rate=0.01"], "random"),
        ("wild_guess_dqn", [*SHORT, "steps=40000", "sb3.learning_rate=0.005"], "random"),
        ("wild_guess_recurrent_ppo", [*SHORT, "steps=40000", "sb3.memory_size=16", "sb3.learning_rate=0.01"], "random"),
        ("records_sac", ["steps=30000", "sb3.net_arch=[32]", "sb3.learning_rate=0.005"], "stubborn"),
    ],
)
@pytest.mark.slow
def test_each_algorithm_learns_resumes_and_enters_a_tournament(tmp_path, preset, overrides, weaker):
    config = load_config(EXAMPLES / f"{preset}.toml", [*overrides, "evaluation.games=0"])
    run = train(config, tmp_path)
    assert train(config.model_copy(update={"steps": run.steps + 1}), tmp_path, resume=True).steps > run.steps
    entrants = {"learned": str(tmp_path), "weaker": weaker}
    found = run_tournament({"game": config.game, "deals": 300, "env": config.table_options, "entrants": entrants})
    best = found.standings["standings"][0]
    assert (best["name"], best["tied_with"], best["illegal"]) == ("learned", [], 0)


@pytest.mark.parametrize("algorithm", ["a2c", "recurrent_ppo", "dqn", "sac"])
def test_a_run_resumes_to_the_same_weights(tmp_path, algorithm):
    def stop(steps, figures):
        if steps == 1536:
            raise KeyboardInterrupt

    replay = {"buffer_size": 800, "learning_starts": 500} if algorithm in ("dqn", "sac") else {}
    settings = {"algorithm": algorithm, "n_envs": 8, "n_steps": 32, "net_arch": [8], **replay}
    config = {"game": "records", "steps": 2048, "checkpoint_every": 1024, "evaluation": {"games": 0}, "sb3": settings}
    config["env"] = {"action_mode": "discrete" if algorithm == "dqn" else "continuous"}
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "cut", progress=stop)
    folders = train(config, tmp_path / "cut", resume=True).folder, train(config, tmp_path / "whole").folder
    np.testing.assert_equal(*(load_checkpoint(folder).weights for folder in folders))


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        (["sb3.tau=0.5"], "tau"),
        (["sb3.algorithm=a2c"], "batch_size"),
        (["sb3.anneal_noise=true"], "anneal_noise"),
        ([*RECORDS, "env.action_mode=continuous", "sb3.anneal_noise=true", "sb3.ent_coef=0.1"], "ent_coef"),
        (["network=python:own_networks:Gated", "sb3.shared_arch=[8]"], "shared_arch"),
    ],
)
def test_a_key_that_would_have_no_effect_is_refused(tmp_path, overrides, key):
    with pytest.raises(InputError, match=rf"no use for sb3\.{key}"):
        load_config(tiny_config(tmp_path), overrides)


class Wavy(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, 6)
        self.layer = torch.nn.Linear(observation_space.shape[0], 6)

    def forward(self, observations):
        return self.layer(observations).sin()


@pytest.mark.parametrize(
    ("kind", "game", "options", "policy"),
    [
        (sb3.PPO, "records", {}, {}),
        (sb3.PPO, "records", {"normalised": True}, {}),
        (sb3.A2C, "records", {"action_mode": "discrete"}, {"features_extractor_class": Wavy}),
        (sb3.SAC, "records", {"num_players": 2}, {}),
        (sb3.TD3, "records", {}, {"activation_fn": torch.nn.ELU}),
        (sb3.DQN, "wild_guess", {"masks": False, "view": "table"}, {}),
        (sb3_contrib.RecurrentPPO, "records", {}, {"lstm_hidden_size": 8}),
    ],
)
def test_a_users_model_becomes_an_agent_that_makes_its_moves(tmp_path, kind, game, options, policy):
    table = {key: value for key, value in options.items() if key != "normalised"}
    raw = OneSeatVecEnv(game, 16, **table)
    env = VecNormalize(raw) if "normalised" in options else raw
    small = {"buffer_size": 100} if kind in (sb3.SAC, sb3.TD3, sb3.DQN) else {}
    name = "MlpLstmPolicy" if kind is sb3_contrib.RecurrentPPO else "MlpPolicy"
    model = kind(name, env, policy_kwargs={"net_arch": [8], **policy}, seed=0, **small)
    for parameter in model.policy.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    seen, env.training, state = env.reset(), False, None
    path = export_sb3(model, tmp_path / "mine.safetensors", game, **table)
    table.pop("masks", None)
    agent = make_agent(f"{path}:deterministic=true", game, **table)
    agent.reset_batch(ids := np.arange(16))
    for _ in range(4):
        theirs, state = model.predict(seen, state, deterministic=True)
        plain = env.get_original_obs() if "normalised" in options else seen
        if game == "wild_guess":
            suits = np.tile(np.int8([0, 0, 1, 1, 1, 1, 0]), (16, 1))
            ours = agent.act_batch({"observation": plain, "action_mask": suits}, ids) - 2
        elif "action_mode" in table:
            ours = agent.act_batch({"observation": plain, "action_mask": np.ones((16, 47), np.int8)}, ids)
        else:
            ours = agent.act_batch(plain, ids)
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
        seen = env.step(theirs)[0]


def test_a_model_of_another_table_is_refused_and_no_other_file_is_replaced(tmp_path):
    model = sb3.PPO("MlpPolicy", gymnasium.make("guesszoo/Records-v0", num_players=3))
    with pytest.raises(InputError, match="fit no action_mode of records with 4 players"):
        export_sb3(model, tmp_path / "mine.safetensors", "records")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        export_sb3(model, tmp_path / "notes.txt", "records", num_players=3)
