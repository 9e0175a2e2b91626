"""Real people's weight on advice: the shipped figures, and the tool that makes them."""

from itertools import pairwise
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo_evaluation.humans.advice import real_weights


@pytest.mark.parametrize("by", ["distance", "record"])
def test_the_bands_adjoin_and_hold_their_means(by):
    bands = real_weights(by)
    assert all(one.high == other.low for one, other in pairwise(bands))
    assert all(0 < band.ci95[0] < band.weight < band.ci95[1] < 1 for band in bands)


def test_another_cut_is_refused():
    with pytest.raises(InputError, match="'distance', 'record'"):
        real_weights("age")


def test_the_advice_is_what_was_shown_or_else_the_rest_of_the_group(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    from tools.people.advice import by_distance

    (tmp_path / "study.csv").write_text(
        "group,question,first,second,social,advice\n"
        "1,a,100,200,1,\n1,a,400,200,1,\n1,a,7,7,0,\n"  # each goes half of the way to the other, in logs
        "2,a,10,1000,1,1000\n2,a,1000,2000,1,10\n"  # all of the way, and away from the advice
        "2,b,10,1000,1,1000\n"
    )
    bands = [(band.low, band.weight, band.decisions) for band in by_distance([tmp_path / "study.csv"])]
    assert bands == [(3, 0.5, 2), (10, 0.667, 3)]
