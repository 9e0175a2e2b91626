"""Files that could pass for something else, and mistakes that could be blamed on the wrong place."""

import json
import re

import pytest
from openpyxl.styles import PatternFill

from files.test_table import ANSWERS, RECORDS, SHEET, edited, workbook
from guesszoo import installing
from guesszoo.errors import InputError, MissingExtraError, require
from guesszoo.files.config import apply_override, read_config
from guesszoo.records.bank import load_bank
from guesszoo.wild_guess.deck import load_deck


@pytest.fixture
def file(tmp_path, monkeypatch):
    def write(content, name="bank"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    monkeypatch.chdir(tmp_path)
    return write


@pytest.mark.parametrize(
    ("heading", "rows"),
    [
        *((heading, "H?,8,848") for heading in ("notes", "source", "category", "unit", "author", "")),
        ("notes", "H?,8,848.86\nB?,5,7"),
        ("notes", "H?,8,848 m"),
        ("notes", "H?,-1,200"),
        ("notes", "H?,3,72"),
        ("notes,more", "H?,1,234,567"),
        ("notes,more", "H?,8,848,tall"),
        ("notes", '"Two\nlines?",8,848'),
        ("source", "H?,3,72\nB?,5,Atlas"),
        ("category", "H?,8,848\nB?,6,190\nC?,4,810"),
    ],
)
def test_a_number_split_into_the_next_column_is_refused(file, heading, rows):
    with pytest.raises(InputError, match=r"line 2: .*(split the answer|more cells)"):
        load_bank(file(f"question,answer,{heading}\n{rows}\n"))


@pytest.mark.parametrize(
    ("heading", "rows"),
    [
        ("points", "H?,8,100"),
        ("question_id", "H?,8,101"),
        ("notes", "H?,8,2019"),
        ("notes", "H?,8, 848"),
        ("notes", 'H?,"8",848'),
        ("notes", "H?,8,100 years after the first"),
        ("category", "H?,8,3\nB?,5,4"),
        ("other", "H?,8,100\nB?,5,99\nC?,1234,101"),
    ],
)
def test_a_number_in_the_next_column_is_its_own_where_the_file_shows_it(file, heading, rows):
    assert load_bank(file(f"question,answer,{heading}\n{rows}\n")).answers[0] == 8


def with_result(value, flags=b'fullCalcOnLoad="1"'):
    data = edited(workbook([SHEET[0], ["Seconds in a day?", "=24*60*60"]]), b'fullCalcOnLoad="1"', flags)
    return edited(data, b"</f><v", b"</f><v>" + value + b"</v><unused")


@pytest.mark.parametrize("flags", [b'fullCalcOnLoad="1"', b'calcMode="manual" calcOnSave="0"'])
def test_the_zero_that_stands_in_for_a_formulas_result_is_refused(file, flags):
    with pytest.raises(InputError, match="line 2: the answer is a formula that was never calculated"):
        load_bank(file(with_result(b"0", flags)))
    assert load_bank(file(with_result(b"86400", flags))).answers.tolist() == [86400]


def test_a_calculated_zero_is_a_zero(file):
    assert load_bank(file(with_result(b"0", b""))).answers.tolist() == [0]


def test_all_mistakes_are_counted_and_the_first_few_listed(file):
    kinds = ["A?,many", "B?,", ",5", "C?,1,234", "D?,1e31", "E?,1-2"]
    rows = [kinds[index % 6] for index in range(37)]
    with pytest.raises(InputError, match="37 mistakes in all") as raised:
        load_bank(file("\n".join(["question,answer", "Sound?,1", *rows])))
    assert re.findall(r"line (\d+)", str(raised.value)) == list("34567")
    with pytest.raises(InputError, match=r"line 2.*line 3.*2 mistakes in all"):
        load_bank(file("question;answer\nA?;1.234\nB?;5.678"))
    with pytest.raises(InputError, match=r"hart-1-suit.*wild-1-suit.*2 mistakes in all"):
        load_deck(file("blocks = []\n[cards]\nhart-1-suit = 1\nwild-1-suit = -1"))


@pytest.mark.parametrize(
    "content",
    [
        "How high?,8848\nHow far?,5\nanswer,42\n",
        "How high?;8848\nanswer\n",
        "How high?,8848,trivia\nThe?,42,answer\n",
        "How high?,8848\n",
        workbook([["How high?", 8848], ["Answer", 42]]),
    ],
    ids=range(5),
)
def test_a_missing_header_is_blamed_on_the_first_line(file, content):
    with pytest.raises(InputError, match=r"line 1: .*no header above it"):
        load_bank(file(content))


@pytest.mark.parametrize("form", ["quiz = {}", "\nexport const quiz =\n{};\n", "export default {}"])
def test_json_behind_an_assignment_is_read(file, form):
    assert load_bank(file(form.format(json.dumps(RECORDS)))).answers.tolist() == ANSWERS


def test_empty_columns_do_not_count(file):
    def colour(book):
        for column in range(1, 1025):
            book.active.cell(1, column).fill = book.active.cell(2, column).fill = PatternFill("solid", "FFFF00")

    assert load_bank(file(workbook(SHEET, colour))).answers.tolist() == ANSWERS
    assert load_bank(file("question,answer{0}\nA?,5{0}\n".format("," * 1022))).answers.tolist() == [5]
    with pytest.raises(InputError, match="too many columns"):
        load_bank(file(workbook([[*SHEET[0], *[None] * 1000, "far"], SHEET[1]])))


def test_a_strict_open_xml_workbook_is_read(file):
    data = workbook(SHEET)
    for part in (b"spreadsheetml", b"officeDocument"):
        data = edited(data, b"schemas.openxmlformats.org/%b/2006/" % part, b"purl.oclc.org/ooxml/%b/" % part)
    assert load_bank(file(data)).answers.tolist() == ANSWERS


@pytest.mark.parametrize("path", [r"runs\records", r"runs\new", r"C:\temp", r"data\test.csv", r"runs\new:greedy=true"])
def test_a_windows_path_in_double_quotes_is_refused(file, tmp_path, path):
    (tmp_path / "runs" / "new").mkdir(parents=True)
    with pytest.raises(InputError, match=r"opponents.0.*control character.*single quotes"):
        read_config(file(f'seed = 1\nopponents = ["{path}"]\n'))
    with pytest.raises(InputError, match="single quotes"):
        apply_override({}, f'opponents=["{path}"]')
    sound = read_config(file(f"""# "{path}"\na = '{path}'\nb = "{path.replace(chr(92), chr(92) * 2)}"\nc = "A\\nb" """))
    assert sound == {"a": path, "b": path, "c": "A\nb"}


@pytest.mark.parametrize(
    "line",
    [
        "env" + ".a" * 1500 + " = 1",
        "env" + '."a"' * 200_000 + " = 1",
        "env.a = " + "[" * 100 + "]" * 100,
        "env.a = " + "{a = " * 100 + "1" + "}" * 100,
        "seed = 0x" + "f" * 20_000,
    ],
    ids=range(5),
)
def test_deep_keys_and_endless_numbers_are_refused(file, line):
    with pytest.raises(InputError, match=r"too deeply|too long"):
        read_config(file(line))
    if not line.startswith("seed"):
        with pytest.raises(InputError, match="too deeply"):
            apply_override({}, line)


def test_a_missing_extra_gets_a_command_that_suits_the_installation(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(MissingExtraError, match=re.escape(f'pip install -e "{installing.checkout()}[xlsx]"')):
        require("no_such_module", "xlsx")
    monkeypatch.setattr(installing, "checkout", lambda: None)
    with pytest.raises(MissingExtraError, match=r'guesszoo\[xlsx\].*pip install "openpyxl>=[\d.]+"$'):
        require("no_such_module", "xlsx")
