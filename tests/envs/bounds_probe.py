"""Part of the bounds-checked run only: shows that it is not served unchecked code from the cache."""

import os

import numpy as np
import pytest

from envs.playing import tables_in_play


def test_bounds_checks_reach_compiled_code():
    assert os.environ["NUMBA_BOUNDSCHECK"] == "1"
    for _, games in tables_in_play():
        with pytest.raises(IndexError):
            games.game.observe(np.array([len(games)]), np.array([0]), games.game.views[0])
