import csv
import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo.records.bank import load_bank


def bank_of(tmp_path, answers):
    path = tmp_path / "bank.csv"
    rows = "".join(f"Q{index}?,{answer},m,Space,Atlas\n" for index, answer in enumerate(answers))
    path.write_text(f"question,answer,unit,category,source\n{rows}")
    return load_bank(path)


def test_a_question_holds_neither_answer_nor_source(tmp_path):
    bank = bank_of(tmp_path, [5, 7.5])
    assert dataclasses.asdict(bank.question(1)) == {"text": "Q1?", "unit": "m", "category": "Space"}
    assert bank.rows()[1] == {
        "question": "Q1?",
        "answer": 7.5,
        "unit": "m",
        "category": "Space",
        "source": "Atlas",
    }


def test_every_fifth_card_is_for_testing(tmp_path):
    bank = bank_of(tmp_path, range(1, 29))
    assert bank.cards("all").tolist() == list(range(10))
    assert bank.cards("test").tolist() == [4, 9]
    assert bank.cards("train").tolist() == [0, 1, 2, 3, 5, 6, 7, 8]
    with pytest.raises(InputError, match='"train"'):
        bank.cards("dev")
    with pytest.raises(InputError, match="at least 13 questions, and the file has 12"):
        bank_of(tmp_path, range(1, 13)).cards("test")


def test_log_scale_modes_refuse_an_answer_by_its_line(tmp_path):
    bank_of(tmp_path, [1, 1e-9]).require_positive()
    bank = bank_of(tmp_path, [1, 0, -4])
    assert bank.answers.tolist() == [1, 0, -4]
    with pytest.raises(InputError, match=r'bank.csv, line 3: the answer is 0.*"number"'):
        bank.require_positive()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("A?,1e30\nB?,-2e30", "line 3.*beyond the limit"),
        ("A?,1,234", "line 2: the unit.*is a number"),
        (",5", "line 2: the question is blank"),
        ("A?,1\nB?,2\nTotal,3", "line 4.*summary row"),
    ],
)
def test_refuses(tmp_path, rows, cause):
    (tmp_path / "bank.csv").write_text(f"question,answer,unit\n{rows}")
    with pytest.raises(InputError, match=cause):
        load_bank(tmp_path / "bank.csv")


def test_stays_immutable_through_pickling(tmp_path):
    bank = bank_of(tmp_path, [1, 2])
    for each in (bank, pickle.loads(pickle.dumps(bank))):
        assert each.rows() == bank.rows()
        with pytest.raises(ValueError, match="read-only"):
            each.answers[0] = 3
        with pytest.raises(dataclasses.FrozenInstanceError):
            each.answers = None


def test_the_shipped_bank_loads_once_and_without_heavy_imports():
    script = """
import sys
import guesszoo.files.toml
from guesszoo.records.bank import load_bank
print(load_bank() is load_bank(), {"chardet", "pydantic", "openpyxl", "pint", "scipy.stats"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "True set()\n"


def test_a_category_is_one_in_all_its_spellings(tmp_path):
    names = ["Höhen", "höhen", "Ho\u0308hen", "Tiefen", "HÖHEN\u200b"]
    rows = "".join(f"Q?,1,{name}\n" for name in names)
    (tmp_path / "bank.csv").write_text(f"question,answer,category\n{rows}", "utf-8")
    assert load_bank(tmp_path / "bank.csv").rows_in_play(categories="Höhen").tolist() == [0, 1, 2, 4]


def test_a_bank_that_went_through_r_is_the_same(tmp_path):
    (tmp_path / "bank.csv").write_text('"","question","answer","unit"\n"1","A?",1e+05,NA\n"2","B?",2.5,"m"\n')
    rows = load_bank(tmp_path / "bank.csv").rows()
    assert [(row["question"], row["answer"], row["unit"]) for row in rows] == [("A?", 100_000, ""), ("B?", 2.5, "m")]


def test_the_bank_in_a_stored_tournament_is_read_as_it_was():
    (file,) = (Path(__file__).parents[1] / "stored" / "release_0.2.0").glob("*/inputs/*.csv")
    rows = list(csv.DictReader(file.read_text("cp1252").splitlines()))
    assert [(row["question"], row["answer"]) for row in load_bank(file).rows()] == [
        (row["question"], float(row["answer"])) for row in rows
    ]
