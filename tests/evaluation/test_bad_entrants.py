import json

import pandas as pd
import pytest

from guesszoo_evaluation import AgentError, game_record, run_tournament
from guesszoo_evaluation.pages.tournament import annotated_record
from guesszoo_evaluation.tournaments.decisions import write_decisions

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:In game")]


def duel(out, game, agent, deals=2, **more):
    config = {"game": game, "deals": deals, "env": {"num_players": 2}, "entrants": {"bot": "random", "bad": agent}}
    rows = run_tournament(config | more, out).standings["standings"]
    bad = next(row for row in rows if row["name"] == "bad")
    return bad, {fault["kind"]: fault for fault in bad["faults"]}


def assert_all_replay(out, rows):
    for row in rows:
        result = game_record(out, int(row["game"])).result
        if "turns" in row:
            assert (result["turns"], row[f"share_{result['winner']}"]) == (int(row["turns"]), "1")
        else:
            assert result["positions"] == [int(row[f"position_{seat}"]) for seat in range(len(result["positions"]))]


@pytest.mark.parametrize(("game", "view"), [("wild_guess", "table"), ("records", "number")])
def test_nonsense_forfeits_each_move(tmp_path, rogues, read_games, game, view):
    bad, faults = duel(tmp_path, game, f"{rogues}:fault=nonsense,at=all,view={view}")
    assert (bad["win_rate"], bad["illegal"], list(faults)) == (0, 0, ["nonsense"])
    rows = read_games(tmp_path)
    moves = [(int(row["turns"]) // 2 if "turns" in row else 2 * int(row["cards"])) for row in rows]
    assert bad["forfeits"] == sum(moves)
    assert_all_replay(tmp_path, rows)


@pytest.mark.parametrize("view", ["relative_discrete", "discrete", "relative"])
def test_a_forfeited_estimate_comes_last_whatever_the_action_mode(tmp_path, rogues, read_games, view):
    config = {"entrants": {"bot": "random", "bad": f"{rogues}:fault=raise,at=all,view={view}"}}
    duel(tmp_path, "records", None, **config)
    assert_all_replay(tmp_path, read_games(tmp_path))
    write_decisions(tmp_path, tmp_path / "d.csv")
    moves = pd.read_csv(tmp_path / "d.csv").query("agent == 'bad'")
    assert set(moves.fault) == {"raised"}
    assert set(moves.query("round == 2").points) == {2}  # second of two, and never exact


def test_raising_forfeits_one_move_and_is_reported_as_text(tmp_path, rogues):
    with pytest.warns(UserWarning, match="In game 1, bad forfeited a move"):
        bad, faults = duel(tmp_path, "wild_guess", f"{rogues}:fault=raise,at=1")
    write_decisions(tmp_path, tmp_path / "d.csv")
    moves = pd.read_csv(tmp_path / "d.csv").query("agent == 'bad'")
    assert (moves.fault == "raised").tolist() == (moves.groupby("game").cumcount() == 1).tolist()
    assert bad["forfeits"] == faults["raised"]["games"] == 4
    assert bad["marks"] == ["4 moves forfeited (raised: 4)"]
    assert [note.step for note in annotated_record(tmp_path, 2).notes if note.forfeited] == (
        moves.query("game == 2 and fault == 'raised'").step - 1
    ).tolist()
    assert "&lt;b&gt;" in (tmp_path / "report.html").read_text("utf-8")


def test_a_hang_forfeits_the_game_after_two_seconds(tmp_path, rogues, read_games):
    _, faults = duel(tmp_path, "wild_guess", f"{rogues}:fault=hang,at=2,every=3")
    assert (faults["late"]["message"], faults["late"]["games"]) == ("took longer than 2 s", 1)
    rows = read_games(tmp_path)
    assert [row["forfeits_0"] + row["forfeits_1"] != "00" for row in rows] == [False, False, True, False]
    assert rows[2]["winner"] == "bot"
    assert_all_replay(tmp_path, rows)


def test_the_limit_can_be_set_and_leaves_out_the_start(tmp_path, rogues):
    _, faults = duel(tmp_path, "records", f"{rogues}:fault=hang,every=4,startup=0.6", outside={"move_seconds": 0.5})
    assert [(kind, fault["message"], fault["first_game"]) for kind, fault in faults.items()] == [
        ("late", "took longer than 0.5 s", 4)
    ]


def test_an_agent_that_keeps_killing_its_process_is_withdrawn(tmp_path, rogues):
    bad, faults = duel(tmp_path, "records", f"{rogues}:fault=die,view=discrete", deals=5)
    assert (bad["win_rate"], faults["crashed"]["games"], faults["withdrawn"]["games"]) == (0, 3, 7)
    assert "status 3" in faults["crashed"]["message"]


def test_an_agent_that_cannot_start_loses_every_game(tmp_path, rogues):
    with pytest.warns(UserWarning, match="bad cannot start, and will forfeit every move"):
        bad, faults = duel(tmp_path, "wild_guess", f"{rogues}:fault=factory")
    assert (bad["win_rate"], faults["startup"]["games"]) == (0, 4)
    assert faults["startup"]["message"] == "RuntimeError: no weights"


def test_strict_raises_with_the_agents_traceback(rogues):
    config = {"game": "wild_guess", "deals": 2, "entrants": ["random", f"{rogues}:fault=raise"]}
    with pytest.raises(AgentError, match=r'rogues\.py", line \d+, in act'):
        run_tournament(config, strict=True)


@pytest.mark.parametrize("guard", [True, False])
def test_games_of_an_unrepeatable_agent_replay_without_it(tmp_path, rogues, read_games, guard):
    bad, _ = duel(tmp_path, "records", f"{rogues}:fault=unrepeatable", env={}, outside={"guard": guard})
    assert bad["forfeits"] == 0
    assert_all_replay(tmp_path, read_games(tmp_path)[::5])


def test_an_outside_agent_is_reset_for_each_game_and_never_told_the_deal(tmp_path, rogues, read_games):
    bad, _ = duel(tmp_path / "out", "wild_guess", f"{rogues}:fault=illegal,log={tmp_path / 'log'}")
    notes = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert sum("reset" in note for note in notes) == bad["games"] == bad["illegal"] == 4
    assert all(note["told"] == [] for note in notes if "told" in note)
    deals = {int(row["seed"]) % 2**31 for row in read_games(tmp_path / "out")}
    assert not deals & {note["seed"] for note in notes if "seed" in note}
