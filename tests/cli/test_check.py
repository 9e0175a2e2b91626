"""`guesszoo check` on banks, decks and configs."""

import json
import tomllib

import pytest

from guesszoo.files.config import preset_names
from guesszoo.wild_guess.deck import DEFAULT_DECK


@pytest.fixture
def check(command, tmp_path):
    def run(name, text, *more, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return command("check", tmp_path / name, *more)

    return run


def test_a_bank_is_shown_as_read_with_what_was_skipped(check):
    text = "Pub quiz\nAnswer; Question \n8.848,86;H\u00f6he?\n\n-89,2;Cold?\n0;Cold?\n"
    status, out, _ = check("quiz.csv", text, "--json", encoding="utf-16")
    rows = json.loads(out)["questions"]
    assert status == 0
    assert [(row["question"], row["answer"]) for row in rows] == [
        ("H\u00f6he?", 8848.86),
        ("Cold?", -89.2),
        ("Cold?", 0),
    ]
    out = check("quiz.csv", text)[1]
    for part in ("Questions: 3", "8848.86", "Pub quiz", "line 5: the answer is -89.2", "repeat an earlier question"):
        assert part in out


def test_a_long_bank_shows_its_ends_and_lists_all_as_json(check):
    text = "question,answer\n" + "".join(f"Q{n}?,{n}\n" for n in range(1, 101))
    out = check("long", text)[1]
    assert ("Q1?" in out, "Q50?" in out, "80 more" in out, "Q100?" in out) == (True, False, True, True)
    assert len(json.loads(check("long", text, "--json")[1])["questions"]) == 100


def test_text_stays_text(check):
    text = "[/x]\x1b[2J\nquestion,answer,unit\n[bold]A[/b] :smile:\x1b[31m\u202e,5,[/u]\n"
    status, out, _ = check("[red]a.csv", text)
    assert (status, "\x1b" in out, "\u202e" in out) == (0, False, False)
    assert r"[bold]A[/b] :smile:\x1b[31m" in out
    out = check("[red]a.csv", text, "--json")[1]
    assert out.isascii()
    assert json.loads(out)["questions"][0]["question"] == "[bold]A[/b] :smile:\x1b[31m\u202e"


def test_a_deck_is_told_by_its_contents(check, command):
    read = json.loads(command("check", DEFAULT_DECK, "--json")[1])
    assert (read["kind"], sum(read["cards"].values()), len(read["blocks"]), read["notes"]) == ("deck", 64, 4, [])
    out = check("deck.txt", 'blocks = [["Spades", "hearts"], ["clubs", "hearts"]]\n[cards]\nwild-1-suit = 9\n')[1]
    for part in ("9 x wild-1-suit", "hearts and spades", "hand_size of at most 4", "block cards for 3 players"):
        assert part in out


@pytest.mark.parametrize(("preset", "kind"), [("records_ppo", "training"), ("wild_guess_tournament", "tournament")])
def test_a_config_is_shown_as_toml_that_reads_the_same(check, command, preset, kind):
    assert preset in preset_names()
    read = json.loads(command("check", preset, "--json")[1])
    shown = command("check", preset)[1]
    assert (read["kind"], tomllib.loads(shown)["version"]) == (kind, 1)
    assert json.loads(check("copy.toml", shown, "--json")[1]) == read


def test_checking_runs_no_code(check):
    status, out, _ = check("t.toml", 'game = "records"\nentrants = ["mean", "python:no_such_module:make"]\n')
    assert (status, "is not checked" in out) == (0, True)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "question,answer\nA?,1\nB?,3-5\n", "line 3"),
        ("a.csv", "", "empty"),
        ("a.toml", "# nothing yet\n", "empty"),
        ("a.toml", "game = records\n", "line 1"),
        ("a.toml", "[Cards]\nwild-1-suit = 9\n", "did you mean 'cards'"),
        ("a.toml", 'game = "records"\nstepz = 5\n', "did you mean steps"),
        ("a.toml", 'game = "records"\nopponents = "medain"\n', "did you mean 'median'"),
        ("a.toml", 'game = "records"\nentrant = ["mean", "median"]\n', "did you mean entrants"),
        ("a.toml", 'game = "records"\nentrants = ["mean", "median"]\nenv.num_players = 9\n', "num_players"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(check, name, text, cause):
    status, out, error = check(name, text, "--json")
    assert (status, out) == (2, "")
    assert name in error
    assert cause in error


def test_a_missing_file_is_reported(command):
    assert "absent.csv: no such file" in command("check", "absent.csv")[2]
    assert "did you mean records_ppo" in command("check", "records_pop")[2]


TRAINING, TOURNAMENT = 'game = "wild_guess"\n', 'game = "wild_guess"\nentrants = ["random", "counter"]\n'


@pytest.mark.parametrize(
    "text",
    [
        TRAINING + "sb3.n_steps = 1000000",
        TRAINING + "evaluation.games = 1000000000",
        TRAINING + "env.max_turns = 2000000000",
        TRAINING + 'init = "runs/absent"',
        TRAINING + 'scenarios = ["absent"]',
        TRAINING + 'opponents = ["python:only_a_module"]',
        TRAINING + "env" + ".a" * 1500 + " = 1",
        TOURNAMENT + "deals = 100000000\ngames_per_job = 1",
        TOURNAMENT + "env.max_turns = 2000000000",
        TOURNAMENT.replace('"random"', ", ".join(f'"forgetful:forget={n}e-9"' for n in range(20_000))),
    ],
    ids=range(10),
)
def test_check_refuses_what_the_command_would_and_neither_writes(check, command, tmp_path, text):
    name = "tournament" if "entrants" in text else "train"
    assert check("big.toml", text)[:2] == (2, "")
    assert command(name, tmp_path / "big.toml", "--out", tmp_path / "out")[:2] == (2, "")
    assert not (tmp_path / "out").exists()
