"""Pictures show what lies open, and nothing else."""

import copy
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

from guesszoo.errors import InputError
from guesszoo.modules import game_module
from guesszoo.pictures.canvas import TEXT, Canvas
from guesszoo.pictures.frames import draw_frame
from guesszoo.pictures.gif import save_gif
from guesszoo.records.number_line import NumberLine, compact
from guesszoo.records.text import show_estimate
from guesszoo.registry import GAMES
from guesszoo.wild_guess import card_pictures as cards
from guesszoo.wild_guess.deck import SUITS

TABLES = [("records", n) for n in range(2, 7)] + [("wild_guess", n) for n in range(2, 5)]


def moves(game, seed=0, **options):
    """One env, after its reset and after each random move."""
    env = game_module(game).env(**options)
    env.reset(seed=seed)
    yield env
    for step in itertools.count():
        observation, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            return
        space = env.action_space(env.agent_selection)
        space.seed(seed + step)
        env.step(space.sample(observation["action_mask"]) if game == "wild_guess" else space.sample() / 4)
        yield env


def snapshots(game, seed=0, **options):
    return [env.snapshot() for env in moves(game, seed, **options)]


def pixels(game, snapshot, spectator=False, **more):
    return draw_frame(game, snapshot, spectator, width=480, **more).tobytes()


def with_other_secrets(game, snapshot):
    if game == "records":
        scaled = {key: [1000 * value for value in snapshot[key]] for key in ("hunches", "pending")}
        return {**snapshot, **scaled, "answer": snapshot["answer"] / 77, "sureness": ["unknown"] * 6}
    other = "wild-clubs-9-suit"
    guess = [[other] * len(pile) for pile in snapshot["guess"]]
    return {**snapshot, "guess": guess, "box": [other] * len(snapshot["box"]), "peek": [other] * len(guess)}


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_hidden_things_change_no_pixel_except_for_a_spectator(game, players):
    played = snapshots(game, num_players=players)
    # In Records: the start, and the beginning and middle of both rounds.
    for snapshot in [played[step * players + more] for step, more in ((0, 0), (0, 1), (2, 1), (3, 0), (3, 1))]:
        changed = with_other_secrets(game, snapshot)
        assert pixels(game, changed) == pixels(game, snapshot)
    assert pixels(game, changed, spectator=True) != pixels(game, snapshot, spectator=True)
    assert pixels(game, with_other_secrets(game, played[-1])) == pixels(game, played[-1])


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("spectator", [False, True])
def test_an_env_with_its_unknowns_redrawn_looks_the_same(game, spectator):
    *_, env = itertools.islice(moves(game, num_players=3, render_mode="rgb_array", spectator=spectator), 11)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((720, 1280, 3), np.uint8)
    assert np.array_equal(env.resample("player_2", 5).render(), frame) != spectator


def test_every_open_thing_in_records_shows():
    snapshot = snapshots("records", num_players=2)[4]
    before = pixels("records", snapshot)
    for change in ({"question": "Other?"}, {"answer": 3}, {"first": [1, 2]}, {"second": [1, 2]}, {"points": [1, 5]}):
        assert pixels("records", {**snapshot, "last": {**snapshot["last"], **change}}) != before, change
    for change in ({"positions": [20, 1]}, {"question": "Other?"}):
        assert pixels("records", {**snapshot, **change}) != before, change
    assert pixels("records", snapshot, names=["Ann"]) != before


def test_an_honest_game_shows_both_rounds_too():
    snapshot = snapshots("records", num_players=2, honest=True)[2]
    changed = {**snapshot, "last": {**snapshot["last"], "second": [1, 2]}}
    assert pixels("records", changed) != pixels("records", snapshot)


def test_every_open_thing_in_wild_guess_shows():
    snapshot = next(s for s in snapshots("wild_guess", num_players=3)[1:] if s["last_turn"]["lifted"])
    before, turn, odd = pixels("wild_guess", snapshot), snapshot["last_turn"], "wild-hearts-12-suit"
    third = 3 - turn["seat"] - turn["target"]
    for change in ({"call": None}, {"card": odd}, {"lifted": 9}, {"target": third}, {"blocked": not turn["blocked"]}):
        assert pixels("wild_guess", {**snapshot, "last_turn": {**turn, **change}}) != before, change
    piles = {"pass": [[odd]] * 3, "guess": [[odd]] * 3, "blocks": [["spades", "clubs"]] * 3}
    for key, value in {**piles, "discarded": 40, "truncated": True, "choosing": True}.items():
        assert pixels("wild_guess", {**snapshot, key: value}) != before, key


def test_suits_differ_in_shape():
    shapes = []
    for suit in (*SUITS, "wild"):
        canvas = Canvas(192)
        canvas.box((0, 0, 960, 540), TEXT)
        cards.pip(canvas, (480, 270), suit, 200)
        shapes.append(np.array(canvas.finish().convert("L")) < 200)
    for one, other in itertools.combinations(shapes, 2):
        assert (one ^ other).sum() > 0.15 * (one | other).sum()


ESTIMATES = [
    [0, 0, 0],
    [7, 7, 7],
    [-89.2, 0, 10],
    [-1e30, 1e-9, 1e30],
    [1e-300, 5e-324, 0],
    [-5e9, -3, -0.01],
    [1_000_000.1, 1_000_000.2, 1_000_000.3],
    [10, 3000, 2e9],
]


@pytest.mark.parametrize("values", ESTIMATES)
def test_the_number_line_holds_any_estimates_in_order(values):
    line = NumberLine(values, 100, 600)
    places = [line.place(value) for value in sorted(values)]
    assert 100 < places[0] <= places[1] <= places[2] < 600
    if len(set(values)) == 3 and max(map(abs, values)) > 1e-30:
        assert min(np.diff(places)) > 20
    assert len({compact(tick) for tick in line.ticks}) == len(line.ticks) >= 2


@pytest.mark.parametrize("words", ["long words " * 9000, "x" * 100_000, "a\nb\x1b[2J\ud800 \u6771\u4eac", ""])
def test_any_text_stays_inside_its_panel(words):
    snapshot = snapshots("records", num_players=3)[6]
    numbers = {"first": ESTIMATES[3], "second": ESTIMATES[6], "answer": 0.0}
    wordy = {**snapshot, "question": words, "last": {**snapshot["last"], **numbers, "question": words, "unit": words}}
    frame = np.array(draw_frame("records", wordy, names=[words] * 3, width=480))
    assert (frame[:, :5] == frame[0, 0]).all()
    assert (frame[:, -5:] == frame[0, 0]).all()


def test_only_endless_decimals_are_cut():
    shown = [show_estimate(value) for value in (537.126486386, 1234567.891234, 123456789012, 8848.86, -0.5)]
    assert shown == ["537.13", "1,234,568", "123,456,789,012", "8,848.86", "-0.5"]


@pytest.mark.parametrize(("game", "frames"), [("records", 4), ("wild_guess", 7)])
def test_a_gif_has_a_frame_a_round_or_turn_and_keeps_secrets(game, frames, tmp_path):
    played = snapshots(game, num_players=2)[:7]
    save_gif(game, iter(played), tmp_path / "game.gif", width=320)
    with Image.open(tmp_path / "game.gif") as gif:
        seen = [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]
    assert len(seen) == frames
    assert np.abs(seen[-1] - np.array(draw_frame(game, played[-1], width=320))).mean() < 2
    for spectator in (False, True):
        save_gif(game, [with_other_secrets(game, s) for s in played], tmp_path / "other.gif", spectator, width=320)
        assert ((tmp_path / "other.gif").read_bytes() == (tmp_path / "game.gif").read_bytes()) != spectator


def test_a_gif_of_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="at least one"):
        save_gif("records", [], tmp_path / "game.gif")


def test_the_window_shows_the_frame_and_its_env_still_copies():
    from guesszoo.pictures.window import pygame

    env = next(moves("wild_guess", render_mode="human"))
    expected = draw_frame("wild_guess", env.snapshot()).tobytes()
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
        assert twin.snapshot() == env.snapshot()
        twin.close()
    assert pygame.image.tobytes(pygame.display.get_surface(), "RGB") == expected
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step(0)
    env.step(0)
    assert not pygame.display.get_init()  # once closed, it stays closed
    env.close()


def test_without_a_display_the_game_goes_on(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "no_such_display")
    with pytest.warns(UserWarning, match="no window") as caught:
        assert len(snapshots("wild_guess", render_mode="human", hand_size=2)) > 2
    assert len(caught) == 1


def test_frames_need_neither_a_display_nor_sdl():
    script = (
        "import sys; from guesszoo import records_v0; env = records_v0.env(render_mode='rgb_array'); env.reset();"
        "assert 'PIL' not in sys.modules; assert env.render().std() > 10; assert 'pygame' not in sys.modules"
    )
    bare = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "SDL" not in key}
    subprocess.run([sys.executable, "-c", script], env=bare, check=True)
