"""The eternal high score list."""

import contextlib
import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo.records.bank import load_bank
from guesszoo_cli.highscores import add_scores, name_bank, read_scores

STORED = Path(__file__).parents[1] / "stored" / "scores_v1.sqlite"

# Dies without warning after the rows have spilled into the file, and before the commit.
KILLED_WRITER = """
import os, signal, sqlite3
from guesszoo_cli.highscores import add_scores

class Doomed(sqlite3.Connection):
    def execute(self, statement):
        if statement == "COMMIT":
            os.kill(os.getpid(), signal.SIGTERM)
        super().execute("PRAGMA cache_size = 1")
        return super().execute(statement)

connect = sqlite3.connect
sqlite3.connect = lambda *given, **named: connect(*given, factory=Doomed, **named)
add_scores(["Lost"] * 9999, 2, 8)
"""


def install(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_an_empty_list_has_every_section_and_makes_no_file(command, scores_file):
    status, out, _ = command("scores")
    assert status == 0
    assert all(f"{players} players\n  no entries yet" in out for players in range(2, 7))
    assert not scores_file.parent.exists()


def test_fewest_cards_come_first_in_their_own_section(command):
    for names, players, cards in ((["Slow"], 2, 15), (["Ann", "Bo"], 2, 9), (["x'); DROP TABLE scores"], 5, 12)):
        add_scores(names, players, cards)
    add_scores(["Cheat"], 2, 8, "easy.csv")
    words = " ".join(word for word in command("scores")[1].split() if not word.startswith("20"))
    assert "2 players 1. Ann 9 cards 1. Bo 9 cards 3. Slow 15 cards 3 players no entries" in words
    assert "5 players 1. x'); DROP TABLE scores 12 cards" in words
    assert "With the questions of easy.csv 2 players 1. Cheat 8 cards" in words
    assert "and 2 more" in command("scores", "--top", 1)[1]
    assert len(json.loads(command("scores", "--json")[1])["scores"]) == 5


def test_a_bank_with_other_answers_is_another_list(bank):
    before = name_bank(load_bank(bank))
    bank.write_text("Answer;Question\n2000;How long is that bridge?\n")
    assert name_bank(load_bank(bank)) == before
    bank.write_text("question,answer\nHow long is the bridge?,1\n")
    assert name_bank(load_bank(bank)) != before


def test_version_1_opens_and_grows(scores_file):
    install(scores_file, STORED.read_bytes())
    add_scores(["New"], 2, 10)
    assert [score[:4] for score in read_scores()] == [
        ("Bo", 2, 8, "quiz.csv (0a1b2c)"),
        ("New", 2, 10, "v1"),
        ("Zo\u00eb", 4, 14, ""),
    ]


def test_games_that_end_at_once_all_enter():
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda game: add_scores([f"winner {game}"], 3, 10), range(24)))
    assert len({score.name for score in read_scores()}) == 24


@pytest.mark.parametrize("earlier", [[], ["Ann"]])
def test_a_kill_in_mid_write_loses_nothing(scores_file, earlier):
    if earlier:
        add_scores(earlier, 2, 9)
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER], check=False).returncode != 0
    assert scores_file.stat().st_size > 50_000  # the unfinished write did reach the file
    assert [score.name for score in read_scores()] == earlier
    add_scores(["Bo"], 2, 10)
    assert [score.name for score in read_scores()] == [*earlier, "Bo"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"x", "damaged"),
        (lambda data: b"not a database\n" * 99, "damaged"),
        (lambda data: bytes(len(data)), "damaged"),
        (lambda data: data[:4096], "damaged"),
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:4096] + b"\xff" * 4096, "damaged"),
        (lambda data: data.replace(b"Zo", b"\xff\xfe"), "damaged"),
        ("DROP TABLE scores", "damaged"),
        ("UPDATE scores SET cards = 'few'", "damaged"),
        ("PRAGMA application_id = 0", "some other database"),
        ("PRAGMA user_version = 2", "newer guesszoo"),
    ],
)
def test_a_bad_file_is_reported_and_left_as_it_is(command, scores_file, damage, cause):
    install(scores_file, damage(STORED.read_bytes()) if callable(damage) else STORED.read_bytes())
    if isinstance(damage, str):
        with contextlib.closing(sqlite3.connect(scores_file, isolation_level=None)) as database:
            database.execute(damage)
    before = scores_file.read_bytes()
    status, _, error = command("scores")
    assert (status, cause in error, str(scores_file) in error) == (2, True, True)
    with pytest.raises(InputError, match=cause):
        add_scores(["Ann"], 2, 9)
    assert scores_file.read_bytes() == before
    assert list(scores_file.parent.iterdir()) == [scores_file]
