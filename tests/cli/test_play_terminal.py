"""Both games, driven through a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from guesszoo import wild_guess_v0
from guesszoo.wild_guess.deck import CALLS, read_card
from guesszoo_cli import highscores

termios = pytest.importorskip("termios")

# The child makes the terminal its own, so that Ctrl-C reaches it as a signal. Importing torch would fail.
LAUNCH = (
    "import fcntl, signal, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); sys.modules['torch'] = None;"
    "signal.signal(signal.SIGINT, signal.default_int_handler); from guesszoo_cli.main import main; main()"
)
STYLE = re.compile(r"\x1b\[[\d;]*m")
WIPE, ENTER_SCREEN, LEAVE_SCREEN = "\x1b[H\x1b[J", "\x1b[?1049h", "\x1b[?1049l"


class Player:
    def __init__(self, *arguments):
        self.near, self.far = os.openpty()
        termios.tcsetwinsize(self.far, (24, 80))
        self.modes = termios.tcgetattr(self.far)
        self.process = subprocess.Popen(
            [sys.executable, "-c", LAUNCH, "play", *map(str, arguments), "--pause", "0"],
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.far),
            env={**os.environ, "TERM": "xterm-256color", "PYTHONIOENCODING": "utf-8"},
            start_new_session=True,
        )
        self.raw, self.seen = b"", 0

    @property
    def text(self):
        return STYLE.sub("", self.raw.decode(errors="ignore"))

    def read(self):
        ready = select.select([self.near], [], [], 0.1)[0]
        self.raw += os.read(self.near, 65536) if ready else b""
        return bool(ready)

    def expect(self, pattern):
        """Everything new up to the end of the pattern."""
        until = time.monotonic() + 180
        while not (found := re.compile(pattern).search(self.text, self.seen)):
            ended = self.process.poll() is not None
            assert self.read() or (not ended and time.monotonic() < until), f"no {pattern!r} in:\n{self.text[-2000:]}"
        start, self.seen = self.seen, found.end()
        return self.text[start : self.seen]

    def send(self, keys):
        os.write(self.near, keys.encode())

    def answer(self, prompt, keys):
        before = self.expect(prompt)
        self.send(keys)
        return before

    def finish(self):
        """The exit status, once the terminal is shown to be as it was."""
        until = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < until:
            self.read()
        while self.read():
            pass
        assert "Traceback" not in self.text
        assert termios.tcgetattr(self.far) == self.modes
        assert self.text.count(ENTER_SCREEN) == self.text.count(LEAVE_SCREEN)
        assert not select.select([self.far], [], [], 0)[0]  # nothing typed is left for the shell
        return self.process.returncode


@pytest.fixture
def start():
    players = []

    def started(*arguments):
        players.append(Player(*arguments))
        return players[-1]

    yield started
    for player in players:
        player.process.kill()
        player.process.wait()
        os.close(player.near)
        os.close(player.far)


def dealt(seed, **options):
    env = wild_guess_v0.env(**options)
    env.reset(seed=seed)
    return env


def worded(name):
    card = read_card(name)
    return f"{card.suit or 'wild'} {card.number} ({card.ask})"


def test_a_whole_game_of_records_ends_in_the_high_score_list(start, bank):
    player = start("records", "--questions", bank, "--against", "stubborn", "--seed", 1)
    first, second = "first estimate in metres: ", r"second estimate in metres \(Enter keeps 2,000\): "
    player.expect("How long is the bridge")
    for mistake, complaint in (("3-5", "not a range"), ("2 kg", "does not convert"), ("5m", "million or metres")):
        player.answer(first, mistake + "\r")
        player.expect(complaint)
    for typed in ("2,000", "2k", "0.002 million", "2e3", "2000,0", "2 km", "29\x7f000", "junk\x152\x1b[D000"):
        player.answer(first, typed + "\r")
        player.answer(second, "\r")
        player.expect("The answer: 2,000 metres")
    player.expect("Player 1 wins after 8 cards")
    player.expect(r"space 40: World Champion\s+stubborn, space \d+: \w+ Champion")
    player.answer("your name for the high score list: ", "Zo\u00eb\r")
    player.expect("place 1 in the eternal")
    assert player.finish() == 0
    assert [score[:3] for score in highscores.read_scores()] == [("Zo\u00eb", 2, 8)]


def test_people_sharing_a_keyboard_see_no_pending_number(start, bank):
    player = start("records", "--questions", bank, "--name", "Ann", "--name", "Bo", "--players", 2)
    player.answer("Ann, your first.*: ", "7.310\r")  # ambiguous, and the parser's message would quote it
    secret = player.answer("Ann, your first.*: ", "731\r")
    secret += player.answer("Bo, your first.*: ", "64\r")
    assert "not one clear number" in secret
    assert not re.search(r"[\d*]", secret)
    player.expect(r"Ann +731\s+Bo +64")
    player.answer("Ann, your second.*: ", "999\r")
    assert "999" not in player.answer("Bo, your second.*: ", "55\x03")
    assert player.finish() == 130
    assert "55" not in player.text[player.seen :]
    assert highscores.read_scores() == []


def test_a_whole_game_of_wild_guess_follows_the_keys(start):
    options = {"num_players": 3, "hand_size": 3}
    seed = next(seed for seed in range(999) if dealt(seed, **options).snapshot()["guess"][0][0].startswith("wild"))
    env = dealt(seed, **options)
    player = start("wild_guess", "--people", 3, "--hand-size", 3, "--seed", seed, "--seconds", "off")

    def peeks(seats):
        for seat in seats:
            assert "guess pile is" not in player.answer(f"Look away, all but Player {seat + 1}", " ").split(WIPE)[-1]
            shown = player.answer("Remember it", " ").split(WIPE)[-1]
            card = worded(env.snapshot()["peek"][seat])
            assert re.findall(r"(Player \d): the .* pile is . (.*)\r", shown) == [(f"Player {seat + 1}", card)]
        assert "guess pile is" not in player.answer("Everyone may look again", " ").split(WIPE)[-1]

    peeks(range(3))
    assert player.text.index(ENTER_SCREEN) < player.text.index("guess pile is")  # so it cannot be scrolled back to
    while (table := env.snapshot())["winner"] is None:
        seat = table["to_move"]
        if table["choosing"]:
            player.answer(r"Who gets the cards\?", f"{seat + 1}{(seat + 2) % 3 + 1}")  # one's own key does nothing
            env.step(7)
        else:
            suit = read_card(table["guess"][seat][0]).suit or "clubs"
            call = suit if table["ask"] == "suit" else "red" if suit in ("hearts", "diamonds") else "black"
            # An arrow key and a stray letter are no calls.
            player.answer(f"Player {seat + 1}, call the {table['ask'].upper()}", "\x1b[Dx" + call[0].upper())
            env.step(CALLS.index(call))
        if env.snapshot()["last_turn"]["turned_over"]:
            peeks([seat])
    player.expect(f"Player {table['winner'] + 1} has no cards left, and wins")
    assert player.finish() == 0


def test_a_late_call_is_a_miss_even_on_a_wild_and_ctrl_c_restores_the_terminal(start):
    seed = next(seed for seed in range(999) if dealt(seed).snapshot()["guess"][0][0].startswith("wild"))
    player = start("wild_guess", "--against", "random", "--seed", seed, "--seconds", 0.5)
    player.answer("Remember it", " ")
    player.expect(r"call the COLOR[\s\S]* 0\.\d s ")
    player.answer(r"Player 1 is too late and turns up . wild 2 \(\w+\): a miss", "\x03")
    assert player.finish() == 130
    assert player.text.count("the bottom card of your guess pile") == 1
    assert "Warning" not in player.text


@pytest.mark.parametrize(
    ("game", "prompt", "ending", "status"),
    [("records", "your first estimate", "12\x04", 1), ("wild_guess", "You have 2 seconds", signal.SIGTERM, 143)],
)
@pytest.mark.slow
def test_the_default_table_needs_no_torch_and_any_ending_restores_the_terminal(start, game, prompt, ending, status):
    player = start(game)
    player.expect(prompt)
    if isinstance(ending, str):
        player.send(ending)
    else:
        player.process.send_signal(ending)
    assert player.finish() == status
