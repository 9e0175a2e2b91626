"""A bot that revises as people do. Its defaults are fitted to real tables by `tools/people`."""

import math
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw, uniform
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.records.hunches import normal
from guesszoo.records.numbers import LN10, LOG_UNIT, rounded
from guesszoo.records.state import MAX_PLAYERS
from guesszoo_baselines.agent import CompiledBot
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, median, to_action

FITTED: dict[str, float] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
HABITS = np.dtype([(name, "f8") for name in FITTED])
SETTINGS = [
    ("habits", HABITS),
    *[(name, "i8") for name in ("heard_at", "rivals", "mantissa_at")],
    ("scratch", "f4", (MAX_PLAYERS,)),
]


@inline
def _nearest(values: Array, aim: float) -> Any:
    nearest = values[0]
    for value in values:
        nearest = value if abs(value - aim) < abs(nearest - aim) else nearest
    return nearest


@inline
def revision(habits: Any, heard: Array, mantissa: float, key: Any, scratch: Array) -> Any:
    """log10 of the second estimate over the hunch. `heard` has the others' first estimates in the same terms."""
    kind = uniform(key) - habits.keep
    if kind < 0:
        return 0.0
    advice = median(heard)
    for place in range(len(heard)):
        scratch[place] = abs(heard[place])
    bits = draw(key, 0)
    aim = advice * (habits.up if advice > 0 else habits.down) + habits.noise * median(scratch) * normal(bits, 0)
    if kind < habits.adopt:
        return _nearest(heard, aim)
    style = uniform(bits) - habits.one_digit
    step = 1.0 + 9 * (style < habits.halves + habits.two_digits) + 40 * (style < habits.halves) + 50 * (style < 0)
    # The hunch's exponent is hidden, but its mantissa is enough to tell which numbers are round.
    log = mantissa + aim
    return rounded(math.exp(LN10 * log), int(log / LOG_UNIT), step)[1] * LOG_UNIT - mantissa


@kernel
def _revise(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    own = settings[0]
    at, mantissa_at, scratch = own.heard_at, own.mantissa_at, own.scratch[: own.rivals]
    for row in range(len(actions)):
        actions[row] = 0.0
        if observations[row, SECOND_ROUND_AT]:
            heard = observations[row, at : at + len(scratch)]
            shift = revision(own.habits, heard, observations[row, mantissa_at], keys[row], scratch)
            actions[row] = to_action(shift) if abs(shift) > 1e-6 else 0.0


class Human(CompiledBot):
    """Announces its hunch. Then it keeps it, adopts a rival's number, or moves toward the others and rounds.

    It aims `up` (or `down`) times the way to a higher (or lower) median of the others, give or take `noise` times its
    median distance from them. `keep` and `adopt` are shares of all revisions, and the roundings shares of the rest.
    """

    views = ("continuous",)
    kernel = staticmethod(_revise)
    settings = np.zeros(1, SETTINGS)

    def __init__(
        self,
        setting: Game,
        seed: int | None,
        *,
        keep: float = FITTED["keep"],
        adopt: float = FITTED["adopt"],
        up: float = FITTED["up"],
        down: float = FITTED["down"],
        noise: float = FITTED["noise"],
        one_digit: float = FITTED["one_digit"],
        halves: float = FITTED["halves"],
        two_digits: float = FITTED["two_digits"],
    ) -> None:
        super().__init__(setting, seed)
        shares = {"keep": keep, "adopt": adopt, "one_digit": one_digit, "halves": halves, "two_digits": two_digits}
        self.settings = self.settings.copy()
        self.settings["heard_at"], self.settings["rivals"] = self.at("first_estimates") + 1, self.num_players - 1
        self.settings["mantissa_at"] = self.at("hunch_mantissa")
        for name, value in (shares | {"up": up, "down": down, "noise": noise}).items():
            self.habits[name] = number(name, value, 0, 1 if name in shares else 2)
        if (total := one_digit + halves + two_digits) > 1 + 1e-9:
            raise InputError(f"one_digit, halves and two_digits are shares of one whole, but add up to {total:g}")

    @property
    def habits(self) -> Array:
        """One record of `HABITS`."""
        return self.settings["habits"]

    @habits.setter
    def habits(self, habits: Array) -> None:
        self.settings["habits"] = habits
