"""`guesszoo grade`, and the mark on the losing move of a replay."""

import json

import pytest

from guesszoo.replay import load_record, make_record, replay
from guesszoo_baselines.wild_guess.endgame import solve
from guesszoo_evaluation.grading import LosingMove, grade, losing_move

SMALL = {"hand_size": 8, "max_turns": 60}
QUICK = "solver:samples=0,budget=5000"
RED, BLACK = 0, 1


def test_the_solver_throws_nothing_away_and_weaker_agents_throw_more():
    solver, counter, anything = (
        grade(name, "wild_guess", QUICK, 600, budget=5000, **SMALL) for name in (QUICK, "counter", "random")
    )
    assert (solver.thrown_away, solver.example) == (0, None)
    assert solver.won > 200
    assert 0 < counter.thrown_away < counter.ci95[1] < anything.ci95[0]
    assert anything.won_side_ci95[1] < solver.won_side
    # Against perfect play, the wins are the won endgames that were kept, and games that ended sooner.
    kept, wins = counter.won * (1 - counter.thrown_away), counter.win_rate * counter.games
    assert kept - 1e-6 <= wins <= kept + counter.unsolved + counter.games - counter.endgames


def test_a_win_that_the_rival_hands_back_was_still_thrown_away():
    # With one card each, the first seat has the endgame won, and throws it away by its first miss.
    result = grade("random", "wild_guess", "random", 4000, hand_size=1)
    assert result.ci95[0] < 0.5 < result.ci95[1]


def test_unsolved_endgames_are_counted_apart():
    result = grade("counter", "wild_guess", "counter", 200, budget=20, **SMALL)
    assert 0 < result.unsolved < result.endgames
    assert result.won_side == result.won / (result.endgames - result.unsolved)


def test_the_saved_game_replays_with_its_losing_move_marked(cli, tmp_path):
    small = ["--game", "wild_guess", "--games", 200, "--set", "hand_size=8", "--set", "max_turns=60"]
    status, out, _ = cli("grade", "counter", *small, "--save", tmp_path / "lost.json", "--json")
    assert status == 0
    assert {"thrown_away", "ci95", "endgames", "unsolved", "won_side"} <= json.loads(out).keys()
    record = load_record(tmp_path / "lost.json")
    move = losing_move(record)
    assert (record.players[move.seat], move.had_win) == ("counter", True)
    verdicts = [solve(env).verdict for step, env in enumerate(replay(record)) if step in (move.step, move.step + 1)]
    assert verdicts in (["won", "won"], ["won", "drawn"])  # the second is for the other seat
    assert cli("replay", tmp_path / "lost.json")[1].count(f"losing move: until this one, player_{move.seat}") == 1
    assert json.loads(cli("replay", tmp_path / "lost.json", "--json")[1])["losing_move"] == vars(move)
    assert "thrown away" in cli("grade", "counter", *small)[1]


def test_the_losing_move_of_a_game_made_by_hand():
    start = {"deal": [["hearts-1-color"], ["clubs-1-color"]], "blocks": [["clubs", "spades"], ["hearts", "diamonds"]]}

    def marked(*calls):
        return losing_move(make_record("wild_guess", 0, calls, reset_options=start))

    # Both miss their one card, and from then on the first to call it right wins.
    assert marked(BLACK, RED, RED) is None
    assert marked(BLACK, RED, BLACK, BLACK) == LosingMove(2, 0, True)
    assert marked(BLACK, RED, BLACK, RED, RED) == LosingMove(3, 1, True)
    assert marked(BLACK, BLACK) is None  # a wrong guess before the endgame is no mistake


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["median", "--game", "records"], "records has no exact solver"),
        (["counter", "--game", "wild_guess", "--set", "num_players=3"], "for two players"),
        (["counter", "--game", "wild_guess", "--budget", "0"], "budget must be"),
        (["counter", "--game", "wild_guess", "--save", __file__], "left alone"),
    ],
)
def test_what_cannot_be_graded_is_refused(cli, arguments, message):
    status, _, err = cli("grade", *arguments)
    assert status == 2
    assert message in err
