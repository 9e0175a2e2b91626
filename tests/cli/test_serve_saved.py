"""What is kept of a game at the table behind the browser."""

import asyncio
import csv

import pytest

from cli.visitors import Browser, any_move, my_turn, play_pair, run
from guesszoo_baselines import make_agent
from guesszoo_cli import highscores
from guesszoo_evaluation import against_humans


def test_a_winner_gets_a_title_a_place_in_the_list_and_a_comparison(host, quiz):
    def knowing(view):
        return f"{view['scene']['open']['question'][-4:-1]}77.25" if view["scene"]["open"]["phase"] == "second" else "9"

    async def scenario():
        ann = Browser(host(options=quiz), "<b>Ann</b>")
        await ann.open("records")
        await ann.say("start")
        await ann.play(knowing)
        await ann.say("compare")
        over = ann.view
        await ann.say("again")
        return over, ann.heard[-2][1], ann.view

    over, comparison, again = run(scenario())
    assert over["ending"]["entered"]
    assert [(entry["name"], entry["cards"]) for entry in over["ending"]["scores"]["2"]] == [("<b>Ann</b>", 8)]
    assert over["scene"]["open"]["titles"][39] == "World Champion"
    assert [row[2:4] for row in comparison["rows"]] == [["9", row[1]] for row in comparison["rows"]]
    assert "Of 8 cards, you ended closer on 8 and it on 0" in comparison["summary"]
    assert (again["phase"], again["id"] != over["id"]) == ("lobby", True)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_practice_round_has_no_clock_and_is_not_saved(host, saved, game):
    async def scenario():
        ann = Browser(host(blind=True))
        await ann.open(game, practice=True)
        await ann.play(until=my_turn)
        await asyncio.sleep(100)
        assert await ann.move(any_move(ann.view), 100) is None
        await ann.play()
        return [view for _, view in ann.heard if "stage" in view]

    views = run(scenario())
    assert {view["stage"]["seconds"] for view in views} == {0}
    assert all(turn["call"] for view in views if (turn := view["scene"]["open"].get("last_turn")))
    assert (saved(), highscores.read_scores()) == ([], [])


@pytest.mark.parametrize(("game", "newest"), [("records", "pretrained:v2"), ("wild_guess", "pretrained:v1")])
def test_saved_games_come_out_as_decisions(host, saved, command, tmp_path, game, newest):
    tables = host(["pretrained"])
    for _ in range(2):
        run(play_pair(tables, game, 3))
    records = saved()
    assert sorted(records[0].players) == ["Ann", "Bo", newest]
    assert any(note.chances for note in records[0].notes)
    assert command("decisions", tmp_path / "games", tmp_path / "out.csv")[0] == 0
    with (tmp_path / "out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["action"]) for row in rows] == [action for record in records for action in record.actions]
    assert {(row["agent"], bool(row["player"]), bool(row["seconds"])) for row in rows} == {
        ("person", True, True),
        (newest, False, False),
    }
    assert {row["player"] for row in rows} - {""} == set(records[0].people) - {None}

    run(play_pair(tables, game, 2))
    assert f"{game}_2, {game}_3" in command("decisions", tmp_path / "games", tmp_path / "out.csv")[2]
    first = min((tmp_path / "games").rglob("*.json"))
    first.write_text("")
    assert first.name in command("decisions", first.parent, tmp_path / "out.csv")[2]


def test_saved_games_of_records_measure_an_agent_against_the_people_in_them(host, saved, command, tmp_path):
    tables = host()
    run(play_pair(tables, "records", 4))
    cards = saved()[0].result["cards_used"]
    # Both people kept their first estimates, as this bot does.
    result = against_humans(make_agent("stubborn", "records", 4), tmp_path / "games")
    assert (result.margin, result.players, result.seats) == (0, 4, 2 * cards)
    assert against_humans("median", tmp_path / "games").margin > 0
    run(play_pair(tables, "records", 2))
    assert "tables of 2 and 4; choose one with --players" in command("humans", "median", tmp_path / "games")[2]
    assert "tables of 4 on" in command("humans", "median", tmp_path / "games", "--players", 4)[1]
