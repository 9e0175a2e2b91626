import random

import pytest

from guesszoo.errors import InputError
from guesszoo.files.text import read_text
from guesszoo.files.toml import read_toml
from guesszoo.messages import plain, spreadsheet_text


def test_plain_shows_what_a_terminal_would_obey():
    assert plain("a\x1b[2J\x9b\r\n\u202eb\udc80") == r"a\x1b[2J\x9b\r\n\u202eb\udc80"
    assert plain("São Paulo 東京 [b]") == "São Paulo 東京 [b]"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_formula_becomes_text(text):
    assert spreadsheet_text(text) == f"'{text}"


def test_other_cells_are_left_alone():
    assert spreadsheet_text("median:factor=1.3") == "median:factor=1.3"
    assert spreadsheet_text("\t=1") == r"\t=1"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(2000), "binary"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"a\nb\0", "binary"),
        (b"a = 1\n" * 400 + b"\0", "zero byte"),
        ("é\n".encode() + "é".encode("cp1252"), "line 2.*mixes encodings"),
        ("abc".encode("utf-16")[:-1], "cut short"),
        (b"a" * 3001, "too large"),
    ],
    ids=range(7),
)
def test_refuses_what_is_not_text(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / "file", limit=3000)


@pytest.mark.parametrize(
    ("name", "cause"), [("", "is a folder"), ("\x1b[1m", r"\\x1b\[1m: no such file"), ("a\0", "file name")]
)
def test_refuses_what_is_not_a_file(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / name)


def test_toml_as_windows_saves_it_or_a_browser_copies_it(tmp_path):
    (tmp_path / "a.toml").write_bytes('```toml\r\nname\xa0=\xa0"é\xa0a"\r\n```'.encode("utf-16"))
    assert read_toml(tmp_path / "a.toml") == {"name": "é\xa0a"}


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("b = records", "needs quotes"),
        ("b = True", "lower case"),
        ("b = 0,5", "decimal point"),
        ("b = [1", "open"),
    ],
)
def test_toml_mistakes_name_the_line(tmp_path, line, hint):
    (tmp_path / "a.toml").write_text(f"a = 1\n{line}\n")
    with pytest.raises(InputError, match=f"a.toml, line 2: .*{hint}"):
        read_toml(tmp_path / "a.toml")


RUSSIAN = "Какова высота Эльбруса?,5642\nСколько жителей в Москве?,13000000\n"  # noqa: RUF001
SAVED_AS = {
    "cp1250": "Jak vysoká je Sněžka?,1603\nKolik obyvatel má Plzeň?,185000\n",
    "iso8859-2": "Jaką długość ma Wisła?,1047\nIle waży żubr?,900\n",
    "cp1251": RUSSIAN,
    "koi8-r": RUSSIAN,
    "cp1252": "How many live in São Paulo?,11451999\nHow hot is Venus, in °C?,464\n",
    "gbk": "长江有多长?,6300\n北京有多少人口?,21000000\n",
    "euc-kr": "한라산의 높이는 얼마입니까?,1947\n",
    "cp932": "富士山の高さは?,3776\n",
    "mac-roman": "Wie hoch ist der Großglockner?,3798\nWie alt ist München?,868\n",
    "utf-8": "What is ~{ab~} or +AGE-?,1\n",  # plain text, though some encodings have a use for these signs
}


@pytest.mark.parametrize("encoding", SAVED_AS)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(tmp_path, encoding):
    text = f"question,answer\n{SAVED_AS[encoding]}"
    (tmp_path / "bank.csv").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "bank.csv") == text


def test_one_accent_far_down_a_file_is_found(tmp_path):
    text = "How high is the tower?,330\n" * 10_000 + "How old is Pelé?,82\n"
    (tmp_path / "bank.csv").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "bank.csv") == text
