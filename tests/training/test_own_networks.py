"""Users' own networks, and starting from another network."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from guesszoo import InputError, game_module
from guesszoo_baselines import make_agent
from guesszoo_baselines.networks.checkpoint import load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_evaluation import evaluate
from guesszoo_training import load_config, train
from selfplay.small import PLAIN, small_config, small_trainer
from training.tiny import RECORDS, stop_after, tiny_config

OWN = Path(__file__).with_name("own")
GATED, ATTENDING = "network=python:own_networks:Gated", "network=python:own_networks:Attending"
OWN_MEMORY = (ATTENDING, "selfplay.net_arch=[64, 64]")  # the default, since the network leaves it no use
STILL = 1e-12  # a learning rate


@pytest.fixture(autouse=True)
def own_modules(monkeypatch):
    monkeypatch.syspath_prepend(OWN)


def outputs(agent, game, **options):
    """Its network's outputs along some games, memory and all."""
    agent = make_agent(agent, game, **options)
    network = Network(agent.checkpoint.layers, agent.checkpoint.weights)
    games = game_module(game).batch(6, seed=0, **options, **agent.needs)
    step, memory, found = games.reset(), np.zeros((6, network.memory_size), np.float32), []
    for _ in range(6):
        found.append(network(games.observe(0), memory))
        step = games.step(np.zeros((6, games.num_players)) if step.action_mask is None else step.action_mask.argmax(-1))
    return np.array(found)


def assert_alike(first, second):
    assert np.ptp(second, axis=1).max() > 0
    np.testing.assert_allclose(first, second, atol=1e-4 * max(np.abs(second).max(), 1))


@pytest.mark.slow
def test_a_transformer_with_a_memory_resumes_and_plays_with_neither_torch_nor_its_module(tmp_path):
    config = small_config("wild_guess", *OWN_MEMORY, "steps=500", "checkpoint_every=250", "selfplay.bptt_steps=4")
    whole = train(config, tmp_path / "whole").folder
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "cut", progress=stop_after(400))
    train(config, tmp_path / "cut", resume=True)
    np.testing.assert_equal(load_checkpoint(tmp_path / "cut").weights, load_checkpoint(whole).weights)
    script = f"""
import sys
sys.modules["torch"] = sys.modules["own_networks"] = None
from guesszoo_evaluation import evaluate
folder, graph = (evaluate(name, "wild_guess", 3, games=60) for name in {[str(whole), str(whole / "policy.onnx")]})
assert folder == graph and not folder.illegal
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_graph_gives_what_torch_gave_along_whole_games(tmp_path):
    trainer = small_trainer(tmp_path, "wild_guess", *OWN_MEMORY)
    torch.nn.init.normal_(trainer.network.actor.weight)
    trainer.play(9)
    observations, memory = (trainer.buffer.columns[name][: trainer.buffer.size] for name in ("observation", "memory"))
    with torch.no_grad():
        logits, _, remembered = trainer.network(torch.tensor(observations), torch.tensor(memory), [len(memory)])
    assert memory.any()
    assert_alike(Network(*trainer.network.export())(observations, memory), logits.numpy())
    assert_alike(memory, remembered.numpy())


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "recurrent_ppo"])
def test_a_users_network_trains_in_sb3(tmp_path, algorithm):
    overrides = [GATED, "network_options.width=5", f"sb3.algorithm={algorithm}", "steps=256"]
    run = train(tiny_config(tmp_path), tmp_path / "run", overrides=overrides)
    assert load_checkpoint(run.folder).weights["0.module.layers.0.weight"].shape[0] == 5
    assert run.evaluation["random"]["illegal"] == 0


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["network=own_networks.Gated"], "python:module:name"),
        (["network=python:nowhere:Net"], "on PYTHONPATH"),
        (["network=python:own_networks:Sizeless"], "needs `size`"),
        (["network=python:own_networks:WrongSize"], r"must return \(3, 8\).*returns \(3, 3\)"),
        ([GATED, "network_options.depth=2"], "depth"),
        (["network_options.depth=2"], "no effect without network"),
        ([ATTENDING], "has a memory, which SB3 cannot train"),
        (["init=counter"], "must be a run folder, checkpoint or shipped network"),
        (["init=pretrained:memory", "env.view=recall"], 'needs env.view = "table"'),
        (["init=pretrained:memory"], "has a memory"),
        (["init=pretrained", GATED], "not of the class"),
        (["init=pretrained", "sb3.algorithm=dqn"], "no run folder"),
        ([f"init={Path(__file__).parents[1] / 'stored' / 'run_v1'}", "env.num_players=3"], "num_players 2, not 3"),
        (["steps=0"], "unless init"),
        (["settings.rate=1"], r"\[settings\] has no effect"),
        (["sb3.algorithm=sac"], "sac needs continuous actions; wild_guess has none"),
        ([*RECORDS, "sb3.algorithm=dqn"], "dqn needs discrete actions; set env.action_mode to 'discrete'"),
        (["sb3.n_steps=100000000"], "the limit is"),
        (["sb3.n_epochs=100000000"], "n_epochs"),
        ([f"sb3.net_arch={[8192] * 10}"], "too large"),
        (["evaluation.games=1000000000"], "evaluation.games"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is frozen")
def test_a_mistake_is_named_before_a_folder_is_made(tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        train(tiny_config(tmp_path), tmp_path / "run", overrides=overrides)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("kind", "source", "overrides"),
    [
        ("wild_guess", "pretrained:v0", []),
        ("wild_guess", "pretrained", []),
        ("masked_gru", "pretrained:memory", ["selfplay.memory_size=0"]),
        ("peak", "pretrained:v1", []),
        ("peak", "pretrained:people", []),
        ("peak_gru", ["peak_gru"], []),
        ("continuous", ["continuous"], []),
        ("wild_guess", ["wild_guess", *OWN_MEMORY], [ATTENDING]),
    ],
)
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*is frozen")
def test_self_play_starts_from_any_network(tmp_path, kind, source, overrides):
    if isinstance(source, list):
        source = train(small_config(*source, "steps=1", "selfplay.learning_rate=0.1"), tmp_path / "source").folder
    config = small_config(kind, f"init={source}", "steps=1", f"selfplay.learning_rate={STILL}", *overrides)
    before = outputs(source, config.game, **config.table_options)
    assert_alike(outputs(train(config, tmp_path / "still").folder, config.game, **config.table_options), before)
    moved = train(small_config(kind, f"init={source}", "steps=1", *overrides), tmp_path / "moved").folder
    assert not np.allclose(outputs(moved, config.game, **config.table_options), before, atol=1e-3)


@pytest.mark.parametrize("overrides", [[], [*RECORDS, "env.action_mode=discrete"]])
def test_sb3_starts_from_a_shipped_network_and_resumes(tmp_path, overrides):
    config = load_config(
        tiny_config(tmp_path), [*overrides, "init=pretrained:v1", f"sb3.learning_rate={STILL}", "steps=1"]
    )
    train(config, tmp_path / "run")
    run = train(config.model_copy(update={"steps": 512}), tmp_path / "run", resume=True)
    assert run.steps == 512
    assert_alike(outputs(run.folder, config.game), outputs("pretrained:v1", config.game))


def test_dqn_starts_from_its_own_kind_of_run(tmp_path):
    config, dqn = tiny_config(tmp_path), ["sb3.algorithm=dqn", "steps=256", "evaluation.games=0"]
    source = train(config, tmp_path / "source", overrides=dqn).folder
    dqn += [f"init={source}", "seed=1", f"sb3.learning_rate={STILL}"]
    assert_alike(
        outputs(train(config, tmp_path / "run", overrides=dqn).folder, "wild_guess"), outputs(source, "wild_guess")
    )
    with pytest.raises(InputError, match="its net_arch is"):
        train(config, tmp_path / "other", overrides=[*dqn, "sb3.net_arch=[9]"])
    with pytest.raises(InputError, match="without masks or without chance"):
        train(config, tmp_path / "other", overrides=[f"init={source}"])


@pytest.mark.parametrize("source", ["pretrained:v1", "pretrained:people"])
def test_with_no_steps_a_run_plays_as_its_source_and_can_go_on(tmp_path, source):
    run = train(small_config("peak", f"init={source}", "steps=0"), tmp_path)
    assert evaluate(run.folder, "records", games=200) == evaluate(source, "records", games=200)
    assert train(small_config("peak", f"init={source}", "steps=1"), tmp_path, resume=True).steps > 0


@pytest.mark.parametrize("changed", ["deck.toml", "edited_networks.py", "source.safetensors"])
def test_a_run_does_not_resume_across_a_changed_file(tmp_path, monkeypatch, changed):
    stored = Path(__file__).parents[1] / "stored"
    shutil.copy(stored / "deck_v1.toml", tmp_path / "deck.toml")
    shutil.copy(OWN / "own_networks.py", tmp_path / "edited_networks.py")
    shutil.copy(stored / "run_v1" / "checkpoint.safetensors", tmp_path / "source.safetensors")
    monkeypatch.chdir(tmp_path)
    sys.modules.pop("edited_networks", None)
    monkeypatch.syspath_prepend(tmp_path)
    overrides = ["env.deck=deck.toml", "env.hand_size=2", "network=python:edited_networks:Gated", "steps=1"]
    overrides += ["opponents=source.safetensors"]
    train(tiny_config(tmp_path), "run", overrides=overrides)
    if changed.endswith("safetensors"):
        shutil.copy("run/checkpoint.safetensors", changed)
    else:
        Path(changed).write_text(Path(changed).read_text() + "\n# edited\n")
    with pytest.raises(InputError, match=f"the contents of .*{changed}"):
        train(tiny_config(tmp_path), "run", overrides=[*overrides, "steps=600"], resume=True)


def test_a_central_critic_learns_from_the_state_and_the_actor_never_sees_it(tmp_path):
    played = []
    for blind in (False, True):
        trainer = small_trainer(tmp_path, "peak", "selfplay.critic=state", *PLAIN)
        torch.nn.init.normal_(trainer.network.actor.weight)
        if blind:
            trainer.league.state = lambda turn, state=trainer.league.state: -state(turn)[::-1].copy()
        trainer.play(12)
        played.append({name: column[: trainer.buffer.size].copy() for name, column in trainer.buffer.columns.items()})
    for name in ("observation", "action", "log_prob"):
        np.testing.assert_equal(played[0][name], played[1][name])
    assert not np.allclose(played[0]["value"], played[1]["value"])
    before = trainer.central.layers[0].weight.clone()
    trainer.update(done=0)
    assert not torch.equal(before, trainer.central.layers[0].weight)
    assert trainer.network.export()[1]["0.weight"].shape[1] == trainer.run.setting.layouts["discrete"].size


def test_a_run_with_a_central_critic_resumes_to_the_same_weights(tmp_path):
    config = small_config("wild_guess", "selfplay.critic=state")
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "cut", progress=stop_after(1100))
    folders = train(config, tmp_path / "cut", resume=True).folder, train(config, tmp_path / "whole").folder
    np.testing.assert_equal(*(load_checkpoint(folder).weights for folder in folders))
