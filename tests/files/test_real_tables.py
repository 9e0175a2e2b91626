"""A table of people's estimates after pandas or a spreadsheet has had it."""

import numpy as np
import pandas as pd
import pytest

from guesszoo_evaluation.humans.real_tables import seat_people

FIRST = np.random.default_rng(0).integers(100, 900, 24)
PEOPLE = pd.DataFrame({"study": "Höhe", "group": ["Süd", 1] * 12, "question": 7, "truth": 330, "first": FIRST})
PEOPLE["second"] = FIRST[::-1]


def seated(tmp_path, table, **how):
    table.to_csv(tmp_path / "people.csv", **how)
    return seat_people(tmp_path / "people.csv", 3)


@pytest.mark.parametrize(
    ("column", "row", "spelling"),
    [("group", 2, "SÜD"), ("group", 2, "Su\u0308d"), ("group", 1, "1.0"), ("study", 0, "höhe"), ("question", 5, "7.0")],
)
def test_another_spelling_loses_nobody(tmp_path, column, row, spelling):
    changed = PEOPLE.astype({"truth": float, column: object})
    changed.loc[row, column] = spelling
    found = seated(tmp_path, changed, sep=";", decimal=",")
    assert found.first.tolist() == seated(tmp_path, PEOPLE, index=False).first.tolist()
    assert (found.first.size, len(found.questions)) == (24, 1)


def test_rows_that_were_sorted_by_an_estimate_are_pointed_out(tmp_path):
    assert seated(tmp_path, PEOPLE).notes == []
    (note,) = seated(tmp_path, PEOPLE.sort_values("first", ascending=False)).notes
    assert 'sorted by "first"' in note
