"""Programs written against a release, and files stored with it, keep working."""

import json
from pathlib import Path

import numpy as np
import pytest

from guesszoo_baselines import make_agent
from release import surface

RELEASE = Path(__file__).parents[1] / "stored" / "release_0.1.0"
COMMANDS = json.loads((RELEASE / "commands.json").read_text())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_keeps_its_flags(command):
    now = surface.describe_commands()[command]
    for flag, old in COMMANDS[command].items():
        assert [now[flag][key] for key in ("place", "switch", "default")] == [
            old[key] for key in ("place", "switch", "default")
        ], flag
        assert now[flag]["repeats"] >= old["repeats"], flag
    assert {flag for flag in now if now[flag]["required"]} <= {
        f for f, old in COMMANDS[command].items() if old["required"]
    }


@pytest.mark.parametrize("table", surface.TABLES, ids=lambda table: " ".join(map(str, table)))
def test_every_agent_keeps_its_moves(table):
    key = " ".join(map(str, table)).replace(":v0", "")  # its name when the moves were stored
    with np.load(RELEASE / "moves.npz") as stored:
        np.testing.assert_allclose(surface.moves(*table), stored[key], atol=1e-5)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_stored_sb3_model_loads_and_plays_as_its_checkpoint(game):
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    from guesszoo.modules import game_module

    model = (MaskablePPO if game == "wild_guess" else PPO).load(RELEASE / f"sb3_{game}" / "model.zip")
    agent = make_agent(f"{RELEASE / f'sb3_{game}'}:deterministic=true", game)
    step = game_module(game).batch(32, seed=0).reset()
    agent.reset_batch(ids := np.arange(32))
    if game == "wild_guess":
        theirs = model.predict(step.observation, action_masks=step.action_mask, deterministic=True)[0]
        ours = agent.act_batch({"observation": step.observation, "action_mask": step.action_mask}, ids)
    else:
        theirs = model.predict(step.observation[:, 0], deterministic=True)[0]
        ours = agent.act_batch(step.observation[:, 0], ids)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
