"""Programs written against a release, and files stored with it, keep working."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest

from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import as_first_released
from release import surface

STORED = Path(__file__).parents[1] / "stored"
RELEASE = STORED / "release_0.1.0"
COMMANDS = json.loads((STORED / "release_0.2.0" / "commands.json").read_text())
MOVES = {table: moves for folder in STORED.glob("release_*") for table, moves in np.load(folder / "moves.npz").items()}
# Their default is now None, and the command then takes the same number in every case that the release knew, but for
# the games of a language model. CHANGELOG.md has that step.
DECIDED_LATER = {("evaluate", "--games"), ("grade", "--games"), ("sweep", "--seeds"), ("humans", "--players")}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_keeps_its_flags(command):
    now, before = surface.describe_commands()[command], COMMANDS[command]
    for flag, old in before.items():
        assert now[flag]["switch"] == old["switch"], flag
        assert now[flag]["default"] == (None if (command, flag) in DECIDED_LATER else old["default"]), flag
        assert now[flag]["repeats"] >= old["repeats"], flag
    assert arguments(now)[: len(arguments(before))] == arguments(before)
    assert {flag for flag in now if now[flag]["required"]} <= {flag for flag in before if before[flag]["required"]}


def arguments(flags):
    """Those that are given by their place, in order."""
    return sorted((flag for flag in flags if flags[flag]["place"] is not None), key=lambda flag: flags[flag]["place"])


@pytest.mark.parametrize("table", MOVES)
def test_every_agent_keeps_its_moves(table):
    game, name, players = table.split()
    np.testing.assert_allclose(surface.moves(game, as_first_released(name), int(players)), MOVES[table], atol=1e-5)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_stored_sb3_model_loads_and_plays_as_its_checkpoint(game):
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import PPO

    model = (MaskablePPO if game == "wild_guess" else PPO).load(RELEASE / f"sb3_{game}" / "model.zip")
    agent = make_agent(f"{RELEASE / f'sb3_{game}'}:deterministic=true", game)
    step = importlib.import_module(f"guesszoo.{game}_v0").batch(32, seed=0).reset()
    agent.reset_batch(ids := np.arange(32))
    if game == "wild_guess":
        theirs = model.predict(step.observation, action_masks=step.action_mask, deterministic=True)[0]
        ours = agent.act_batch({"observation": step.observation, "action_mask": step.action_mask}, ids)
    else:
        theirs = model.predict(step.observation[:, 0], deterministic=True)[0]
        ours = agent.act_batch(step.observation[:, 0], ids)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
