"""The action modes: how a seat's action becomes the number it writes."""

from typing import Any

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Record, inline
from guesszoo.records.hunches import TIGHT, TIGHT_ROUNDING, get
from guesszoo.records.numbers import LOG_UNIT, as_written, power_of_ten, rounded, rounded_to_spread
from guesszoo.records.relative import STEPS_EACH_WAY, relative_estimate
from guesszoo.records.seats import seat_after
from guesszoo.records.spread import STEPS, stepped
from guesszoo.records.state import FIRST, FORFEIT, HUNCH, SECOND_ROUND

MODES = ("continuous", "discrete", "number", "spread", "relative", "relative_discrete")
CONTINUOUS, DISCRETE, NUMBER, SPREAD, RELATIVE, RELATIVE_DISCRETE = range(6)
REACH = 2.0  # a continuous action of 1 multiplies the hunch by 10 ** REACH

_UPWARD = (0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.13, 0.16, 0.2,
           0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.85, 1, 1.25, 1.5, 2)  # fmt: skip
GRID = np.array([*(-step for step in reversed(_UPWARD)), 0, *_UPWARD])  # log10 of each discrete action's factor
KEEP = len(_UPWARD)  # the action that writes the hunch itself
REPEAT = len(GRID)  # REPEAT + k writes the first estimate of the seat k on; k = 0 is one's own
# In `spread` mode the repeats are followed by one action for each of `spread.STEPS`.


@inline
def is_legal(game: Record, seat: int, action: float) -> Any:
    chooses = game.mode[seat] == DISCRETE or game.mode[seat] == SPREAD
    return not chooses or action < REPEAT or game.round == SECOND_ROUND


@inline
def estimate(game: Record, rules: Record, seat: int, action: float) -> tuple[float, int, int]:
    mode = game.mode[seat]
    if mode == NUMBER or (action == FORFEIT and game.round == SECOND_ROUND):
        return as_written(action)
    if mode >= RELATIVE:
        size = action if mode == RELATIVE else (action - STEPS_EACH_WAY) / STEPS_EACH_WAY
        return relative_estimate(game, rules, seat, min(max(size, -1.0), 1.0))
    if mode == CONTINUOUS:
        shift = REACH * min(max(action, -1.0), 1.0)
    elif action < REPEAT:
        shift = GRID[int(action)]
    elif not is_legal(game, seat, action):
        shift = 0.0
    elif action < REPEAT + rules.num_players:
        return get(game, FIRST, seat_after(rules, seat, int(action) - REPEAT))
    else:
        return stepped(game.log[FIRST], widened(rules.num_players), STEPS[int(action) - REPEAT - rules.num_players])
    if shift == 0:
        return get(game, HUNCH, seat)
    shift *= game.scale
    if game.scale < TIGHT:
        return rounded_to_spread(game.log[HUNCH, seat], shift, TIGHT_ROUNDING * game.scale)
    value = game.value[HUNCH, seat] * power_of_ten(shift)
    return rounded(value, game.log[HUNCH, seat] + int(shift / LOG_UNIT), 1.0)
