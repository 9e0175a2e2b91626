import csv
import datetime
import io
import json
import random
import zipfile

import numpy as np
import openpyxl
import pytest

from guesszoo.errors import InputError
from guesszoo.files.tabular import table as reader
from guesszoo.files.tabular.table import read_table
from guesszoo.messages import plain

QUESTIONS = ["How high is Everest?", 'How many live in São Paulo, the "big" one?', "How cold; how far?"]
ANSWERS = [8848.86, 11451999.0, -89.2]
RECORDS = [{"question": q, "answer": a} for q, a in zip(QUESTIONS, ANSWERS, strict=True)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="bank.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ("question", "answer"), ("unit", "category"), numbers=("answer",))

    return read


def delimited(delimiter=",", answers=ANSWERS, header=("question", "answer")):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *zip(QUESTIONS, answers, strict=True)])
    return text.getvalue()


def workbook(cells, change=None):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in cells:
        book.active.append(row)
    if change:
        change(book)
    book.save(data)
    return data.getvalue()


def edited(data, old, new):
    """A workbook with a change to its XML that openpyxl would not write."""
    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as out,
    ):
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            out.writestr(name, source.read(name).replace(old, new))
    return result.getvalue()


SHEET = [["question", "answer"], *map(list, zip(QUESTIONS, ANSWERS, strict=True))]
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "cp1252"]
SAME = {
    **{encoding: delimited().encode(encoding) for encoding in ENCODINGS},
    "tabs": delimited("\t"),
    "german": delimited(";", ["8.848,86", "11.451.999", "-89,2"]),
    "french": delimited(";", ["8\u202f848,86", "11\u00a0451\u00a0999", "\u221289,2"]),
    "swiss": delimited(";", ["8\u2019848.86", "11'451'999", "89.2-"]),
    "english": delimited(",", ["8,848.86", "11,451,999", "(89.2)"]),
    "indian": delimited(",", ["+8848.86", "1,14,51,999", "'-89.2"]),
    "scientific": delimited(";", ["8,84886E+03", "11,451999 million", "-8,92 \u00d7 10\u00b9"]),
    "headings": delimited(header=(" Questions ", "ANSWER:")),
    "title": 'sep=,\r\nMy "quiz, with a question\r\n\r\n' + delimited(),
    "empty rows": delimited().replace("\r\n", "\r\n,\r\n\r\n  \r\n"),
    "old mac": delimited().replace("\r\n", "\r"),
    "trailing commas": delimited().replace("\r\n", ",,\n"),
    "joined files": delimited().replace("How cold", "\ufeffquestion,answer\nHow cold"),
    "fenced": f"```csv\n{delimited()}```\n",
    "json": json.dumps(RECORDS),
    "json in utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json under a key": json.dumps({"title": "Quiz", "questions": RECORDS}, indent=1),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json lists": json.dumps(SHEET),
    "json columns": json.dumps({"Answer": ANSWERS, "Question": QUESTIONS}),
    "json by pandas": json.dumps({"question": dict(enumerate(QUESTIONS)), "answer": dict(enumerate(ANSWERS))}),
    "json by row": json.dumps(dict(enumerate(RECORDS))),
    "json by hand": "// mine\n[" + "".join(f"{json.dumps(row)}, // ], \n" for row in RECORDS) + "]",
    "json split": json.dumps({"columns": SHEET[0], "index": [0, 1, 2], "data": SHEET[1:]}),
    "xlsx": workbook(SHEET),
    "xlsx with a title": workbook([["Quiz"], [], *([None, b, a] for a, b in SHEET)]),
    "xlsx with a cover": workbook(SHEET, lambda book: book.create_sheet("Cover", 0).append(["Hello"])),
    "xlsx with a wrong size": edited(workbook(SHEET), b"A1:B4", b"A1:A1"),
}


@pytest.mark.parametrize("way", SAME)
def test_every_way_of_saving_reads_the_same(read, way):
    table = read(SAME[way])
    assert table.text("question") == QUESTIONS
    assert table.numbers("answer").tolist() == ANSWERS
    assert "unit" not in table
    assert table.text("unit") == ["", "", ""]


@pytest.mark.parametrize(
    ("delimiter", "cells", "values"),
    [
        (",", ["1.234", "5", "1.200"], [1.234, 5, 1.2]),
        (",", ["1,234", "5", "1.234"], [1234, 5, 1.234]),
        (",", ["1,234", "5", "3,72"], [1.234, 5, 3.72]),
        (";", ["1.234", "1,234", "0,125"], [1234, 1.234, 0.125]),
        (";", ["1.234", "1,234", "1,000,000"], [1.234, 1234, 1e6]),
        (";", ["1.234", "1,234", "2.5"], [1.234, 1234, 2.5]),
        ("\t", ["1.234", "5", "6"], [1.234, 5, 6]),
        ("\t", ["1.200", "5.000", "6.125"], [1.2, 5, 6.125]),
    ],
)
def test_the_whole_file_decides_the_number_style(read, delimiter, cells, values):
    table = read(delimited(delimiter, cells))
    assert table.numbers("answer").tolist() == values
    assert "decimal mark" in table.notes[-1]


def test_another_column_can_show_the_style(read):
    assert read("question;answer;weight\nA?;1.234;0,5\n").numbers("answer").tolist() == [1234]


def test_stored_numbers_are_not_evidence_of_a_style(read):
    cells = [["question", "answer"], ["A?", 1.234], ["B?", 2.5], ["C?", "3,72"], ["D?", "1.234"]]
    for content in (json.dumps(cells), workbook(cells)):
        assert read(content).numbers("answer").tolist() == [1.234, 2.5, 3.72, 1234]


def percent(book):
    book.active["B2"].number_format = "0%"


HEAD = "question,answer\n"
REFUSED = [
    (delimited(";", ["5", "1.234", "6"]), r'line 3: the answer "1.234" is ambiguous.*Write 1234.*1.2340'),
    (delimited(";", ["5", "1,234", "6"]), "line 3.*ambiguous"),
    (delimited("\t", ["5", "384.400", "6"]), "line 3.*ambiguous"),
    (delimited(",", ["2.5", "3,72", "1,234"]), 'line 4.*mixes styles.*"2.5" and "3,72"'),
    *(
        (f'{HEAD}A?,"{cell}"', "line 2.*not a number")
        for cell in [
            "1,2,3",
            "12 34",
            "5 km",
            "1-2",
            "71%",
            "inf",
            "1/2",
            "2:01:09",
            "10\u00b2",
            "0x10",
            "\u00bd",
        ]
    ),
    (HEAD + "A?,1e999", "line 2.*too large"),
    (HEAD + "A?,1e-999", "line 2.*close to zero"),
    (HEAD + '"A\nB?",1\n\nC?,\n', "line 5: the answer is blank"),
    (HEAD + "A?,1,234\n", 'line 2: more cells.*"234"'),
    ("question,answer,category\nA?,5,\nB?,1,234,\n", "line 3: more cells"),
    (HEAD + 'A?,1\n"B?,2\nC?,3\n', "line 3: a quote is never closed"),
    (HEAD + '"A?,1\nB?,2\nC 12",3\n', "line 2: a quote opens here and closes on line 4"),
    (HEAD + "A?,1\nB" + "b" * 100_001 + ",2", "line 3.*limit"),
    (HEAD + "A?,1\nB" + "b" * 200_000 + ",2", "line 3.*limit"),
    ("A?,1\n" + HEAD + "B?,2\n", "line 1: this looks like data above the header"),
    ("question,answer,Answer\nA?,1,2", 'line 1: two columns are named "answer"'),
    ("question,answer,catgory\nA?,1,x", 'no column "category", but there is "catgory"'),
    ("Quiz\nquestion;value\nA?;1", 'line 2: no column "answer".*"value"'),
    (json.dumps([RECORDS[0] | {"category": "a"}, RECORDS[1] | {"catgory": "a"}]), 'but there is "catgory"'),
    (HEAD, "no rows"),
    (" \n", "empty"),
    ('[\n{"question": "A?", "answer": 1},\n{"question": "B?"}]', "item 2: the answer is blank"),
    ('[{"question": "A?", "answer": 1}, {"question": "B?", "answer": true}]', "item 2.*not a number"),
    ('[{"question": "A?", "answer": [1, 2]}]', "a list or an object"),
    ('[{"question": "A?", "answer": 1, "answer": 2}]', "answer is given twice"),
    ('[{"question": "\\ud800", "answer": 1}]', "half of a Unicode"),
    ('[{"question": "A?", "answer": 1},\n{"question": "B', "line 2: not valid JSON"),
    ('[{"question": "A?", "answer": 1}] []', "text after the end"),
    (json.dumps({"easy": RECORDS, "hard": RECORDS}), '"easy" and key "hard" each hold a table'),
    (json.dumps({"question": QUESTIONS, "answer": [1]}), "same rows"),
    ("[" * 100_000, "nested too deeply"),
    (workbook([SHEET[0], ["A?", "=1+1"]]), "line 2.*formula that was never calculated"),
    (workbook([SHEET[0], ["A?", "#DIV/0!"]]), "line 2.*spreadsheet error"),
    (workbook([SHEET[0], ["A?", datetime.date(2020, 3, 1)]]), "line 2.*date"),
    (workbook([SHEET[0], ["A?", 0.71]], percent), 'line 2.*"71%"'),
    (workbook(SHEET, lambda book: book.copy_worksheet(book.active)), "each hold a table"),
    (workbook(SHEET)[:-50], "damaged"),
    (edited(workbook(SHEET), b"</sheetData>", b"<"), "damaged"),
    (edited(workbook(SHEET), b"</sheetData>", b" " * 2**25), "unpacks to"),
    (edited(workbook(SHEET), b"<worksheet", b"<!DOCTYPE a []><worksheet"), "document type"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refuses_with_the_place_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=f"bank.csv.*{cause}"):
        read(content).numbers("answer")


def test_quotes_typed_by_hand(read):
    table = read(HEAD + '"Big Ben" weighs what?,13\n "A, or B?" , 2\nA 12" disc?,3\n"Two\nlines?",4\nE?,5')
    assert table.text("question") == [
        '"Big Ben" weighs what?',
        "A, or B?",
        'A 12" disc?',
        "Two\nlines?",
        "E?",
    ]
    assert table.lines == [2, 3, 4, 5, 7]


def test_all_that_is_left_out_is_noted(read):
    assert read("Quiz\nquestion,answer,notes\n\nA?,1,x\n").notes == [
        'column "notes" is not used',
        'line 1, above the header, is skipped: "Quiz"',
        "empty rows skipped: 1",
    ]


def test_a_formula_gives_its_saved_result(read):
    data = workbook([SHEET[0], ["A?", 1], ["B?", "=1+1"]])
    empty = b"<v />" if b"<v />" in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml") else b"<v></v>"
    assert read(edited(data, empty, b"<v>2</v>")).numbers("answer").tolist() == [1, 2]


def test_a_merged_cell_stands_for_all_its_rows(read):
    cells = [["question", "answer", "unit"], ["A?", 1, "m"], ["B?", 2], ["C?", 3], ["D?", 4]]
    table = read(workbook(cells, lambda book: book.active.merge_cells("C2:C4")))
    assert table.text("unit") == ["m", "m", "m", ""]


def test_blank_numbers_where_the_caller_allows_them(tmp_path):
    path = tmp_path / "people.csv"
    path.write_text("group;first;second\n1;1.234;\n01;0;NA\n2;-3;2,5\n")
    table = read_table(path, ("group", "first", "second"), ("social",), numbers=("first", "second", "social"))
    assert table.text("group") == ["1", "01", "2"]
    assert table.numbers("first").tolist() == [1234, 0, -3]
    np.testing.assert_equal(table.numbers("second", blank=True), [np.nan, np.nan, 2.5])
    assert np.isnan(table.numbers("social", blank=True)).all()


@pytest.mark.parametrize("way", ["tabs", "json", "json lines", "json lists", "json columns", "xlsx"])
def test_the_row_limit_is_exact(read, monkeypatch, way):
    monkeypatch.setattr(reader, "MAX_ROWS", 3)
    assert len(read(SAME[way])) == 3
    monkeypatch.setattr(reader, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="too many rows"):
        read(SAME[way])


def test_damage_gives_a_table_or_an_inert_message(read):
    rng = random.Random(0)
    outcomes = set()
    for content in SAME.values():
        for _ in range(60):
            data = bytearray(content.encode() if isinstance(content, str) else content)
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(data))
                data[at : at + rng.randrange(4)] = rng.choices(b'",;:\n[]{}\x1b\0\xff1.- ', k=rng.randrange(3))
            try:
                outcomes.add(bool(np.isfinite(read(bytes(data)).numbers("answer")).all()))
            except InputError as error:
                outcomes.add("refused" if plain(error) == str(error) else str(error))
    assert outcomes == {True, "refused"}


def test_a_summary_row_is_refused_but_a_category_of_that_name_is_not(read):
    assert len(read("question,answer,category\nA?,1,Total")) == 1
    with pytest.raises(InputError, match=r"line 3.*summary row"):
        read("category,question,answer\nx,7,1\nTotal,7,1")


def test_the_spellings_of_a_name_become_the_first(read):
    names = ["Süd Ost", "süd ost", "Su\u0308d\xa0Ost", "SÜD  OST.", "1", "1.0", "01", "1.1", "1.10"]
    table = read("question,answer,category\n" + "".join(f"Q?,{row}0000,{name}\n" for row, name in enumerate(names)))
    assert table.names("category") == ["Süd Ost"] * 4 + ["1", "1", "01", "1.1", "1.10"]
