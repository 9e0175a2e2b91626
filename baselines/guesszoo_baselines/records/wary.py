"""A bot that revises as people do, and learns whom to trust. `tools/people` fits its trust."""

import math
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw, uniform
from guesszoo.compiled.jit import Array, inline, kernel
from guesszoo.game import Game
from guesszoo.options import number
from guesszoo.records.state import FINISH, FIRST_ERROR, HISTORY, MAX_PLAYERS
from guesszoo_baselines.records.bots import SECOND_ROUND_AT, to_action
from guesszoo_baselines.records.human import SETTINGS, Human, revision

_FITTED: dict[str, float] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_TRUST = np.dtype([(name, "f8") for name in (*_FITTED, "outrage")])
_SETTINGS = np.dtype(
    [*SETTINGS, ("model", _TRUST), ("errors_at", "i8"), *[(name, "f4", (MAX_PLAYERS,)) for name in ("trusts", "heard")]]
)
WIDEST_RATIO = 20.0  # of two records; one lucky card proves no more than this
# Assumed, since no adviser in the study was wild: the log odds of trust lost for each order of magnitude by which a
# rival's mean error exceeds one's own. Among estimates of years it changes nothing.
_OUTRAGE = 3.0
_CARDS_AT = 3  # in an observation


@inline
def trust_in(model: Any, error: float, own_error: float, cards: float) -> Any:
    """The factor on the weight that a stranger would get, for a rival with this mean error over these cards."""
    ratio = min(max((error + 1e-9) / (own_error + 1e-9), 1 / WIDEST_RATIO), WIDEST_RATIO)
    doubt = model.slope * cards / (cards + model.patience) * math.log(ratio / model.par)
    doubt += model.outrage * max(error - own_error, 0.0)
    return (1 + math.exp(-model.start)) / (1 + math.exp(doubt - model.start))


@kernel
def _revise(observations: Array, masks: Array, keys: Array, settings: Array, actions: Array) -> None:
    own = settings[0]
    trusts, heard = own.trusts, own.heard
    for row in range(len(actions)):
        seen, actions[row] = observations[row], 0.0
        if not seen[SECOND_ROUND_AT]:
            continue
        cards, most, count = max(np.rint(seen[_CARDS_AT] * FINISH), 0.0), 0.0, 0
        for rival in range(own.rivals):
            trusts[rival] = trust_in(own.model, seen[own.errors_at + HISTORY * (1 + rival)], seen[own.errors_at], cards)
            most = max(most, trusts[rival])
        for rival in range(own.rivals):
            # Rivals are heeded in proportion to their trust, so the most trusted one always is.
            heard[count] = trusts[rival] * seen[own.heard_at + rival]
            count += not uniform(draw(keys[row], 1 + rival)) * most > trusts[rival]
        shift = revision(own.habits, heard[:count], seen[own.mantissa_at], keys[row], own.scratch[:count])
        actions[row] = to_action(shift) if abs(shift) > 1e-6 else 0.0


class Wary(Human):
    """Plays the first card as `human` does. Later it weighs each rival by that rival's record beside its own."""

    kernel = staticmethod(_revise)
    settings = np.zeros(1, _SETTINGS)

    def __init__(
        self,
        setting: Game,
        seed: int | None,
        *,
        start: float = _FITTED["start"],
        slope: float = _FITTED["slope"],
        patience: float = _FITTED["patience"],
        par: float = _FITTED["par"],
        outrage: float = _OUTRAGE,
    ) -> None:
        super().__init__(setting, seed)
        self.settings["errors_at"] = self.at("seat0_first_bias") + FIRST_ERROR
        model = self.settings["model"]
        model["start"] = number("start", start, -3, 10)
        model["slope"] = number("slope", slope, 0, 10)
        model["patience"] = number("patience", patience, 0.01, 100)
        model["par"] = number("par", par, 0.01, 10)
        model["outrage"] = number("outrage", outrage, 0, 20)
