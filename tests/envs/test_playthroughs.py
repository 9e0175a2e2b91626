"""Recorded games that pin `_v0`: the deal, the rules, the rewards and the observations.

A difference means that trained policies and stored replays would break: give the game a new version, not a new
recording. To add a game to `RECORDINGS`, run `RECORD_PLAYTHROUGHS=1 pytest` once; it writes only missing files.
"""

import os
import random
import re
from pathlib import Path

import numpy as np
import pytest

from envs.playing import choose, is_over
from guesszoo import records_v0, wild_guess_v0

FOLDER = Path(__file__).with_name("playthroughs")
RECORDINGS = {
    "wild_guess_2_players": (wild_guess_v0, 1, {}),
    "wild_guess_3_views": (
        wild_guess_v0,
        5,
        {"num_players": 3, "view": ["table", "recall", "full"], "hand_size": 4, "reward": "margin"},
    ),
    "records_3_modes": (
        records_v0,
        1,
        {"num_players": 3, "action_mode": ["continuous", "discrete", "number"], "knowledge": "gaussian"},
    ),
    "records_human": (records_v0, 2, {"num_players": 2, "reward": "margin"}),
    "records_honest": (records_v0, 3, {"num_players": 2, "honest": True, "action_mode": "discrete"}),
}
# A bank of its own, so that correcting a shipped question changes no recording.
BANK = "question,answer\n" + "".join(f"Question {n},{float(f'{1.37**n:.4g}')}\n" for n in range(30))
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)")


def show(values):
    return " ".join(f"{value:.6g}" for value in np.trim_zeros(np.ravel(values), "b").tolist())


def describe(env, agent):
    """The lines for one decision. Segments that are all zero, and a segment's trailing zeros, are left out."""
    seen, reward, terminated, truncated, info = env.last()
    lines = [f"{agent}: reward {reward:g}" + ", terminated" * terminated + ", truncated" * truncated + f", {info}"]
    if isinstance(seen, dict):
        lines.append(f"  mask: {''.join('-x'[legal] for legal in seen['action_mask'])}")
        seen = seen["observation"]
    rows = {}
    for name, place in env.observation_layout(agent).items():
        if seen[place].any():
            owner, _, rest = name.partition("_") if name.startswith("seat") else ("table", "", name)
            rows.setdefault(owner, []).append(f"{rest} {show(seen[place])}")
    return lines + [f"  {owner}: {'; '.join(segments)}" for owner, segments in rows.items()]


def record(env, seed, actions):
    env.reset(seed=seed)
    lines, rng = [], random.Random(seed)
    for agent in env.agents:
        layout = env.observation_layout(agent)
        lines.append(f"{agent} observes {', '.join(f'{name} at {place.start}' for name, place in layout.items())}")
    if "guess" in (table := env.snapshot()):
        lines += [f"dealt {' '.join(pile)}" for pile in table["guess"]]
    for agent in env.agent_iter():
        lines += ["", *describe(env, agent)]
        if is_over(env):
            env.step(None)
            continue
        action = np.ravel(choose(env, agent, rng)).item() if actions is None else next(actions)
        action = action if isinstance(action, int) else round(action, 3)
        cards = env.snapshot().get("cards_used")
        env.step(action)
        lines.append(f"  plays {action}")
        table = env.snapshot()
        if cards is None:
            lines.append(f"  {table['last_turn']}")
        elif table["cards_used"] > cards:
            last = table["last"]
            numbers = "; ".join(f"{key} {show(last[key])}" for key in ("answer", "first", "second", "points"))
            lines.append(f"{last['question']}: {numbers}")
    return lines


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recorded_game_plays_as_it_did(name, tmp_path):
    game, seed, options = RECORDINGS[name]
    if game is records_v0:
        (tmp_path / "bank.csv").write_text(BANK)
        options = {**options, "questions": tmp_path / "bank.csv"}
    path = FOLDER / f"{name}.txt"
    if os.environ.get("RECORD_PLAYTHROUGHS") and not path.exists():
        path.write_text("\n".join(record(game.env(**options), seed, None)) + "\n")
    recorded = path.read_text().splitlines()
    actions = [line.split()[1] for line in recorded if line.startswith("  plays ")]
    played = record(game.env(**options), seed, (int(a) if a.isdigit() else float(a) for a in actions))
    for number, (was, now) in enumerate(zip(recorded, played, strict=True), 1):
        # Maths libraries may differ in a float's last bits.
        old, new, where = NUMBER.split(was), NUMBER.split(now), f"{path.name}, line {number}:\n{was}\n{now}"
        assert old[::2] == new[::2], where
        assert np.allclose(np.array(old[1::2], float), np.array(new[1::2], float), rtol=2e-5, atol=1e-6), where
