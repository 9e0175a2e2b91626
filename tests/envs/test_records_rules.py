"""Scripted games of Records, rule by rule."""

import json
from collections import Counter

import numpy as np
import pytest

from envs.records_oracle import moves
from guesszoo import records_v0
from guesszoo.errors import InputError
from guesszoo.interfaces.base import IllegalActionWarning
from guesszoo.records.modes import KEEP, REPEAT
from guesszoo.records.rules import title


def table(players, answers, hunches=None, action_mode="number", **options):
    env = records_v0.env(num_players=players, action_mode=action_mode, **options)
    env.reset(seed=0, options={"answers": answers, "hunches": hunches})
    return env


def write(env, *actions):
    for action in actions:
        env.step(action)
    return env.snapshot()


def card(env, *estimates):
    return write(env, *estimates, *estimates)


def bank(folder, answers):
    path = folder / "bank.csv"
    path.write_text("question,answer,unit\n" + "".join(f"Q{row},{answer},m\n" for row, answer in enumerate(answers)))
    return path


def asked(env):
    """The rows of `bank` that come up in a whole game."""
    rows = []
    while not env.snapshot()["winners"]:
        rows.append(int(env.question.text[1:]))
        card(env, 1, 1)
    return rows


@pytest.mark.parametrize(
    ("answer", "estimates", "moved"),
    [
        (100, [90, 120, 300, 5], [3, 2, 1, 1]),
        (100, [90, 110, 120, 300], [3, 3, 2, 1]),
        (100, [100, 100, 99, 101, 50], [5, 5, 2, 2, 1]),
        (100, [70, 70], [3, 3]),
        (100, [1, 250], [3, 2]),
        (0.2, [0.1, 0.3, 0.5], [3, 3, 2]),
        (0, [-1, 0, 1, 2], [2, 5, 2, 1]),
        (-89.2, [-89.1, -89.3, 89.2], [3, 3, 2]),
        (1e30, [1, 2, -1e30], [2, 3, 1]),
        (0.123456789012, [0.123456789011, 0.123456789013, 0.123456789014], [3, 3, 2]),
    ],
)
def test_scoring(answer, estimates, moved):
    env = table(len(estimates), [answer])
    assert card(env, *estimates)["positions"] == moved == moves(answer, estimates)
    assert list(env.infos.values()) == [{"position": m, "points": m, "answer": answer, "illegal": False} for m in moved]


def test_single_precision_estimates_tie_as_they_are_written():
    estimates = np.array([[0.1], [0.3], [0.2]], np.float32)
    assert card(table(3, [0.2]), *estimates)["positions"] == [2, 2, 5]


def test_first_estimates_are_read_out_together_and_score_nothing():
    env = table(3, [100])
    assert write(env, 100, 7)["first"] is None
    after = write(env, 9)
    assert (after["first"], after["positions"]) == ([100, 7, 9], [0, 0, 0])
    assert env.observe("player_1")[env.observation_layout("player_1")["first_estimates"]].tolist() == [7, 9, 100]
    assert write(env, 1, 2, 3)["positions"] == [1, 2, 3]


def test_the_next_seat_reads_but_all_write_in_seat_order():
    env = table(3, [1] * 4, render_mode="ansi")
    assert env.snapshot()["reader"] == 0
    assert [(card(env, 2, 3, 4)["reader"], env.agent_selection) for _ in range(4)] == [
        (reader, "player_0") for reader in (1, 2, 0, 1)
    ]
    write(env, 2, 3, 4)
    assert "player_1 3; player_2 4; player_0 2" in env.render()  # read out from the reader on


def test_the_game_ends_on_space_39_and_not_before():
    env = table(2, [100] * 13)
    for _ in range(12):
        before = card(env, 99, 98)
    assert (before["positions"], before["winners"], before["titles"]) == ([36, 24], [], [])
    end = json.loads(json.dumps(card(env, 99, 98)))
    assert (end["positions"], end["winners"], end["cards_used"]) == ([39, 26], [0], 13)
    assert end["titles"] == ["World Champion", "State Champion"]
    assert env.rewards == {"player_0": 1, "player_1": -1}


def test_all_pieces_move_first_and_the_furthest_wins():
    env = table(2, [100] * 13)
    for _ in range(11):
        card(env, 99, 99)
    assert card(env, 100, 100)["positions"] == [38, 38]
    end = card(env, 99, 100)
    assert (end["positions"], end["winners"], end["titles"]) == ([40, 43], [1], ["World Champion"] * 2)


def test_pieces_level_at_the_front_share_the_win():
    env = table(3, [100] * 13)
    for _ in range(13):
        end = card(env, 99, 1, 101)
    assert end["winners"] == [0, 2]
    assert list(env.rewards.values()) == [0.25, -0.5, 0.25]


def test_titles():
    ranges = {"Village": (0, 19), "District": (20, 24), "State": (25, 29), "German": (30, 34), "European": (35, 38)}
    for name, spaces in {**ranges, "World": (39, 43)}.items():
        assert {title(space) for space in spaces} == {f"{name} Champion"}


def test_the_die_is_fair_and_the_deck_shuffled(tmp_path):
    games = records_v0.batch(9000, questions=bank(tmp_path, range(1, 9)), seed=0)
    games.reset()
    counts = Counter(games.question(row).text for row in range(9000))
    expected = [1000] * 6 + [1500] * 2  # the last card is short
    assert [counts[f"Q{row}"] for row in range(8)] == pytest.approx(expected, abs=130)


def test_a_small_deck_is_reshuffled_when_it_runs_out(tmp_path):
    cards = [row // 3 for row in asked(table(2, None, questions=bank(tmp_path, range(2, 14))))]
    passes = [tuple(cards[start : start + 4]) for start in (0, 4, 8)]
    assert [sorted(one) for one in passes] == [[0, 1, 2, 3]] * 3
    assert len(set(passes)) > 1
    assert asked(table(2, None, questions=bank(tmp_path, [5]))) == [0] * 13


def test_every_fifth_card_is_a_test_card(tmp_path):
    path = bank(tmp_path, range(2, 32))
    cards = {
        split: {row // 3 for row in asked(table(2, None, questions=path, split=split))} for split in ("train", "test")
    }
    assert cards == {"train": {0, 1, 2, 3, 5, 6, 7, 8}, "test": {4, 9}}


def test_the_question_is_read_out_without_its_answer(tmp_path):
    env = table(2, None, questions=bank(tmp_path, [8848]))
    assert (env.question.text, env.question.unit, env.snapshot()["answer"]) == ("Q0", "m", 8848)
    assert "8848" not in repr(vars(env.question))


def test_answers_must_be_positive_unless_every_seat_writes_numbers(tmp_path):
    path = bank(tmp_path, [-4, 0])
    assert table(2, None, questions=path).snapshot()["answer"] <= 0
    with pytest.raises(InputError, match="line 2"):
        table(2, None, questions=path, action_mode=["number", "continuous"])


def test_a_continuous_action_scales_the_hunch():
    env = table(5, [100], [[123.456] * 5], "continuous")
    assert write(env, 0.0, 0.5, -1.0, 7.0, 0.001)["first"] == [123.456, 1230, 1.23, 12300, 124]
    assert env.snapshot()["sureness"] == ["unknown"] * 5


def test_a_discrete_seat_can_repeat_any_first_estimate_exactly():
    env = table(3, [100], [[123.456, 7.891, 5]], "discrete")
    with pytest.warns(IllegalActionWarning):  # nothing to repeat yet, so it writes its hunch
        assert write(env, KEEP, REPEAT + 1, REPEAT - 1)["first"] == [123.456, 7.891, 500]
    assert write(env, REPEAT + 1, REPEAT + 2, REPEAT)["last"]["second"] == [7.891, 123.456, 500]


def test_an_honest_table_plays_only_the_second_round():
    env = table(2, [100, 10], [[80, 300], [1, 2]], "continuous", honest=True)
    assert env.snapshot()["first"] == [80, 300]
    after = write(env, 0.0, 0.0)
    assert (after["positions"], after["first"]) == ([3, 2], [1, 2])


def test_fixed_answers_and_hunches_hold_for_one_game_only():
    env = table(2, [1.2345], [[6.789, 6.789]], "continuous")
    after = card(env, 0.0, 0.0)
    assert (after["last"]["answer"], after["last"]["second"]) == (1.2345, [6.789, 6.789])
    assert after["answer"] != 1.2345
    env.reset(seed=0)
    assert env.snapshot()["answer"] != 1.2345
    assert 6.789 not in env.snapshot()["hunches"]


def test_gaussian_hunches_are_independent_and_normal_in_log_space():
    knowledge = {"model": "gaussian", "bias": [0, 0, 0.2], "scale": [0.1, 0.3, 0.3]}
    games = records_v0.batch(20_000, num_players=3, knowledge=knowledge, seed=0)
    games.reset()
    errors = games.state()[:, games.state_layout()["hunches"]]
    standard = (errors - knowledge["bias"]) / knowledge["scale"]
    assert standard.mean(0) == pytest.approx(0, abs=0.03)
    assert np.cov(standard.T) == pytest.approx(np.eye(3), abs=0.04)
    assert (np.abs(standard) > 1.96).mean() == pytest.approx(0.05, abs=0.004)


def test_a_questions_bias_is_drawn_anew_each_time_it_comes_up(tmp_path):
    knowledge = {"model": "gaussian", "scale": 0, "bias_sd": 0.2}
    env, seen = table(2, None, None, "continuous", questions=bank(tmp_path, [50]), knowledge=knowledge), set()
    for _ in range(5):
        first, second = card(env, 0.0, 0.0)["hunches"]
        assert first == second
        seen.add(first)
    assert len(seen) == 5
