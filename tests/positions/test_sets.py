"""The positions themselves, and what their answers are worth."""

import hashlib
import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo.records.game import Records
from guesszoo.records.state import FIRST, HUNCH
from guesszoo_baselines.seating import SeatedGames
from guesszoo_baselines.wild_guess.endgame import solve
from guesszoo_evaluation import export_positions, score_reply
from guesszoo_evaluation.match import Watcher, play_games
from guesszoo_evaluation.positions.sets import examiner_of, find_position, make_set, match_of, players_of

COUNT = 36
DIGESTS = {"records": "5fa768753dfc373f", "wild_guess": "7585bde7ae21f1c9"}


def history_of(position):
    """The game's record before each step up to the position, from the match loop."""

    class Keeper(Watcher):
        def before(self, tables, games, turns, actions):
            records.append(tables.game.games.copy())

    records, (game, scenario) = [], (position.game, position.topic.scenario)
    deals, options = np.array([position.deal], np.uint64), match_of(game, scenario).options
    play_games(game, players_of(game, scenario), deals, position.lineup[None], options, watcher=Keeper())
    return records[: len(position.moves) + 1]


@pytest.mark.parametrize("game", DIGESTS)
def test_version_1_keeps_its_prompts_and_worths(game):
    rows = [row | {"best_worth": round(row["best_worth"], 9)} for row in export_positions(game, COUNT)]
    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16] == DIGESTS[game]


@pytest.mark.parametrize("game", DIGESTS)
def test_a_position_depends_on_its_seed_and_number_alone(game):
    rows = export_positions(game, COUNT)
    assert export_positions(game, 10) == rows[:10]
    assert not {row["prompt"] for row in export_positions(game, 10, seed=1)} & {row["prompt"] for row in rows}
    for row in rows[-9:]:
        scored = score_reply(row["id"], f"Of 7 ideas, this is the best.\nAnswer: {row['best_answer']}")
        assert (scored.score, scored.worth) == (1, row["best_worth"])


@pytest.mark.parametrize("name", ["records", "records-v2-0-1", "records-v1-0-0", "chess-v1-0-1", None])
def test_a_wrong_id_is_refused(name):
    with pytest.raises(InputError):
        find_position(name)


def test_an_unreadable_reply_scores_nothing_and_may_be_asked_again():
    row = export_positions("wild_guess", 4)[3]
    scored = score_reply(row["id"], "<think>Answer: red</think> I give up")
    assert (row["skill"], scored.score, scored.answer) == ("planned miss", 0, None)
    assert scored.second_prompt.startswith(row["prompt"])
    assert scored.reason in scored.second_prompt


def test_the_worths_of_records_rest_on_nothing_hidden():
    chance = np.random.default_rng(0)
    for position in make_set("records", COUNT)[:9]:
        setting, seat = Records(**match_of("records", position.topic.scenario).options), position.seat
        history, rivals = history_of(position), np.arange(6) != seat
        seen = examiner_of("records").appraise(position.topic, setting, history, seat, 5)
        for record in history:
            record["seed"], record["table_bias"], record["skill"], record["profile"] = 1, 0.1, 0.2, 0
            for field in (record["value"][0, HUNCH], record["log"][0, HUNCH], record["hunch_history"][0]):
                field[rivals] = chance.integers(1, 3, field[rivals].shape)
            record["sureness"][0, rivals] = chance.integers(0, 4, 5)
        history[-1]["answer"], history[-1]["answer_log"] = 7, 7
        changed = examiner_of("records").appraise(position.topic, setting, history, seat, 5)
        numbers = [seen.best_answer, *history[-1]["value"][0, FIRST, :4]]
        assert changed.best_answer == seen.best_answer
        assert list(map(changed.of, numbers)) == list(map(seen.of, numbers))


def test_a_row_of_records_tells_neither_the_question_nor_the_scenario():
    for row, position in zip(export_positions("records", COUNT), make_set("records", COUNT), strict=True):
        assert row["prompt"].count("The true value was") == history_of(position)[-1]["cards_used"][0]
        assert "?" not in row["prompt"]
        assert not re.search("expert|liar|turncoat|wary|novice", row["prompt"] + row["id"])


def test_the_best_number_follows_an_expert_and_not_a_liar():
    nearness = {"expert": [], "liar": []}
    for position in make_set("records", 90):
        if position.topic.scenario in nearness:
            first = history_of(position)[-1]["value"][0, FIRST, :4]
            gaps = abs(np.log(first / position.worths.best_answer))
            nearness[position.topic.scenario].append(gaps[position.lineup == 1][0] / gaps[position.lineup != 1].mean())
    assert np.median(nearness["expert"]) < 0.5 < 1.5 < np.median(nearness["liar"])


def test_the_worths_of_records_are_the_points_that_games_give():
    tool = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "language_models" / "calibration.py"))
    by_agent = tool["worths_and_points"](make_set("records", 90), ["random", "stubborn"])
    worths, points = np.concatenate(list(by_agent.values())).T
    assert abs((points - worths).mean()) < 0.12
    assert 0.7 < np.polyfit(worths, points, 1)[0] < 1.3


def test_the_search_for_the_best_number_misses_little():
    missed = []
    for position in make_set("records", COUNT)[:18]:
        worths = position.worths
        numbers = {float(f"{worths.best_answer * 2**step:.3g}") for step in np.linspace(-1, 1, 200)}
        missed.append(max(0, max(map(worths.of, numbers)) - worths.of(worths.best_answer)))
    assert np.mean(missed) < 0.01


def test_the_worths_of_wild_guess_are_exact():
    for position in make_set("wild_guess", COUNT):
        record, worths = history_of(position)[-1], position.worths
        tables = SeatedGames("wild_guess", 1, players_of("wild_guess", "counter_2"), num_players=2)
        tables.game.games[:] = record
        table = tables.game.snapshot(0)
        calls = range(2) if table["ask"] == "color" else range(2, 6)
        for call in calls:
            name = examiner_of("wild_guess").name_answer(call)
            if position.topic.skill == "counting":
                unseen = table["box"] + table["guess"][position.seat][:-1] + table["guess"][1 - position.seat]
                suits = {"red": ("hearts", "diamonds"), "black": ("spades", "clubs")}.get(name, (name,))
                assert worths.of(call) == pytest.approx(np.mean([card.startswith((*suits, "wild")) for card in unseen]))
            else:
                tables.game.games[:] = record
                tables.games.step_unobserved(np.array([call]), np.zeros(0, bool))
                won = tables.game.shares(np.array([0]))[0, position.seat] or solve(tables.games).verdict == "lost"
                hit = tables.game.games["hit"][0, position.seat]
                assert worths.of(call) == won == (hit == (position.topic.skill == "memory"))
