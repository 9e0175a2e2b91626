"""Seating, own files and piped input."""

import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from guesszoo.registry import game_class
from guesszoo_baselines import factory
from guesszoo_baselines.networks.checkpoint import Checkpoint, describe_fit, save_checkpoint
from guesszoo_cli import highscores
from guesszoo_cli.play.keyboard import WindowsKeyboard
from guesszoo_cli.play.seating import seat_players

PAIR = ("--people", 2, "--players", 2)


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    """Ships a blank network in place of the real ones."""
    monkeypatch.setattr(factory, "PRETRAINED", tmp_path)

    def ship(game, view):
        setting = game_class(game)()
        size, outputs = setting.layouts[view].size, setting.mask_size(view)
        weights = {"0.weight": np.zeros((outputs, size), np.float32), "0.bias": np.zeros(outputs, np.float32)}
        checkpoint = Checkpoint(game, {}, describe_fit(setting, view), ["linear"], weights)
        save_checkpoint(tmp_path / f"{game}_{setting.num_players}.safetensors", checkpoint)
        return tmp_path / f"{game}_{setting.num_players}.safetensors"

    return ship


@pytest.fixture
def deck(tmp_path):
    path = tmp_path / "deck.toml"
    path.write_text('blocks = [["hearts", "clubs"], ["hearts", "clubs"]]\n[cards]\nhearts-1-color = 6\n')
    return path


@pytest.mark.parametrize(("game", "name", "agents"), [("records", "wary", 3), ("wild_guess", "pretrained", 1)])
def test_one_person_meets_the_default_agents(game, name, agents):
    session, notes = seat_players(game, [], None, [], None, 0, {})
    assert [seat.agent for seat in session.seats] == [None] + [name] * agents
    assert session.seats[1].name.split()[0] == name
    assert notes == []


def test_an_agent_that_does_not_fit_a_deck_is_replaced_only_if_nobody_asked_for_it(command, shipped, deck):
    checkpoint = shipped("wild_guess", "full")
    status, out, _ = command("play", "wild_guess", "--deck", deck, typed="red\n" * 99)
    assert status == 0
    assert "each player is dealt 3" in out
    assert "counter stands in" in out
    status, _, error = command("play", "wild_guess", "--deck", deck, "--against", checkpoint)
    assert status == 2
    assert "does not fit this table" in error


def test_agents_repeat_to_fill_the_table():
    session, _ = seat_players("records", ["Ann"], 2, ["mean", "median:factor=1.3"], 5, 0, {})
    assert [seat.name for seat in session.seats] == ["Ann", "Player 2", "mean A", "median:factor=1.3", "mean B"]


def test_a_call_of_the_wrong_kind_is_a_miss(command, deck):
    status, out, error = command("play", "wild_guess", "--deck", deck, "--against", "random", typed="h\n\nr\n")
    assert "Player 1 makes no valid call and turns up \u2665 hearts 1 (color): a miss" in out
    assert "Player 1 calls red and turns up \u2665 hearts 1 (color): right" in out
    assert (status, error) == (1, "The input ended before the game did.\n")


def test_a_late_call_never_hits():
    """Not even where a suit is asked, and the card is of the suit that is last among the actions."""
    chances = 0
    for seed in range(20):
        session, _ = seat_players("wild_guess", [], 2, [], 2, seed, {"max_turns": 20})
        while session.to_move:
            (seat,), table = session.to_move, session.snapshot
            chances += table["ask"] == "suit" and table["guess"][seat][0].startswith("clubs")
            session.play({seat: session.read(seat, None)})
            assert (session.snapshot["last_turn"]["call"], session.snapshot["last_turn"]["hit"]) == (None, False)
    assert chances > 5


def test_a_transcript_of_several_people_holds_no_secret(command, bank):
    assert "guess pile is" not in command("play", "wild_guess", *PAIR, typed="r\n")[1]
    assert "731" not in command("play", "records", *PAIR, "--questions", bank, typed="731\n")[1]


def test_people_who_share_a_win_all_enter_even_if_the_input_ends(command, bank):
    status, out, _ = command("play", "records", *PAIR, "--questions", bank, typed="2000\n" * 32 + "Ann\n")
    assert status == 0
    assert "Player 1 and Player 2 share the win after 8 cards" in out
    assert [score[:3] for score in highscores.read_scores()] == [("Ann", 2, 8), ("Player 2", 2, 8)]
    assert highscores.read_scores()[0].bank.startswith("quiz.csv")


def test_a_calendar_year_has_no_comma_and_no_unit(command, tmp_path):
    (bank := tmp_path / "years.csv").write_text("question,answer,unit,spread\nWhen?,1987,year,1.005\n")
    _, out, _ = command("play", "records", "--against", "median", "--questions", bank, typed="1990\n\n")
    assert ("The answer: 1987\n" in out, "Enter keeps 1990" in out) == (True, True)
    assert not re.search(r"\d,\d|year", out[out.index("Card 1") :])


def test_agents_do_not_enter_the_list(command, scores_file):
    status, out, _ = command("play", "records", "--against", "median", "--seed", 0, typed="-1e20\n" * 80)
    assert status == 0
    assert "median wins after" in out
    assert not scores_file.exists()


def test_a_damaged_list_is_reported_before_and_after_the_game(command, bank, scores_file):
    scores_file.parent.mkdir(parents=True)
    scores_file.write_bytes(b"junk" * 999)
    status, out, error = command("play", "records", *PAIR, "--questions", bank, typed="2000\n" * 32)
    assert out.index("is damaged") < out.index("Card 1") < out.index("World Champion")
    assert (status, "is damaged" in error, scores_file.read_bytes()) == (2, True, b"junk" * 999)


class Reader:
    def __init__(self, **_):
        self.needs = {"action_mode": "number"}

    def reset(self):
        pass

    def act(self, observation, question):
        return [-len(question.text)]


def test_negative_answers_are_for_people_and_agents_that_read(command, bank, monkeypatch):
    bank.write_text("question,answer\nCold?,-5\n")
    for against in ((), ("--against", "median")):
        status, _, error = command("play", "records", "--questions", bank, *against)
        assert status == 2
        assert "line 2: the answer is -5" in error
        assert "--people 2 --players 2" in error
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(Reader=Reader))
    status, out, _ = command(
        "play", "records", "--questions", bank, "--against", "python:mine:Reader", typed="0\n" * 16
    )
    assert (status, "mine wins after 8 cards" in out) == (0, True)


def test_questions_units_and_names_stay_text(command, bank):
    bank.write_text('question,answer,unit\n"[bold]Why[/x] :smile:\x1b[2J?",5,"[/u]\x1b]0;x\x07"\n')
    name = "[red]A[/b]\x1b[1m"
    status, out, _ = command("play", "records", "--questions", bank, *PAIR, "--name", name, typed="5\n9\n" * 16)
    out += command("scores")[1]
    assert (status, "\x1b" in out, "\x07" in out) == (0, False, False)
    assert r"[bold]Why[/x] :smile:\x1b[2J?" in out
    assert r"[red]A[/b]\x1b[1m  8 cards" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "'records', 'wild_guess'"),
        (["wild_guess", "--players", 5], "2 to 4 players"),
        (["wild_guess", "--people", 2, "--against", "random", "--players", 2], "too few"),
        (["wild_guess", "--seconds", "soon"], "--seconds"),
        (["wild_guess", "--against", "countr"], "did you mean 'counter'"),
        (["records", "--deck", "x.toml"], "--deck is for wild_guess"),
        (["records", "--questions", "absent.csv"], "absent.csv: no such file"),
        (["records", "--people", 0], "number of people"),
        (["records", "--name", " "], "a name has"),
        (["records", "--seed", -1], "seed"),
    ],
)
def test_mistakes_name_their_cause(command, arguments, cause):
    status, _, error = command("play", *arguments)
    assert status == 2
    assert cause in error


def test_windows_keys_against_a_stand_in_for_its_console(monkeypatch):
    waiting = list("r\xe0Hb\x03\x1a")
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(kbhit=lambda: waiting, getwch=lambda: waiting.pop(0)))
    keyboard = WindowsKeyboard()
    assert [keyboard.key(0) for _ in range(3)] == ["r", None, "b"]  # the up arrow is not H for hearts
    for ending in (KeyboardInterrupt, EOFError):
        with pytest.raises(ending):
            keyboard.key(0)
    with keyboard.held():
        waiting += "123"
    assert keyboard.key(0.02) is None
