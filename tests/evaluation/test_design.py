"""Fresh deals, the intervals of behaviour, and sweeps of tournaments."""

import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from guesszoo.errors import InputError
from guesszoo_evaluation import evaluate, game_record, run_tournament
from guesszoo_evaluation.intervals import ratio_reach
from guesszoo_training import sweep

STORED = Path(__file__).parents[1] / "stored"
FIELD = {"game": "records", "entrants": ["median:factor=1.3", "median", "mean", "human"]}
DUEL = {"game": "wild_guess", "deals": 2, "entrants": ["counter", "random"]}
FRESH = FIELD | {"replay_deals": False}


def width(standings):
    return np.mean([np.ptp(row["win_rate_ci95"]) for row in standings["standings"]])


@pytest.mark.parametrize("seats", [3, 6])
def test_fresh_deals_keep_seats_and_lineups_balanced(tmp_path, seats):
    found = run_tournament(FRESH | {"deals": 2, "max_lineups": 8, "env": {"num_players": seats}}, tmp_path).standings
    games = pd.read_csv(tmp_path / "games.csv")
    assert games.seed.nunique() == games.deal.nunique() == len(games) == found["deals"] == 16 * seats
    assert set(games.groupby(["lineup", "rotation"]).size()) == {2}
    names, shares = games.filter(like="player_").to_numpy(), games.filter(like="share_").to_numpy()
    for row in found["standings"]:
        assert len(set((names == row["name"]).sum(axis=0))) == 1
        assert row["win_rate"] == pytest.approx(shares[names == row["name"]].mean(), abs=1e-6)
    assert game_record(tmp_path, 7).result["positions"] == games.filter(like="position_").iloc[6].tolist()


def test_fresh_deals_are_as_sharp_from_a_fifth_of_the_games():
    replayed, fresh = (
        run_tournament(c).standings for c in (FIELD | {"games": 2400, "replay_deals": True}, FIELD | {"games": 480})
    )
    assert width(fresh) < width(replayed)


def test_an_entrant_that_never_wins_is_ranked_below_one_that_often_does():
    config = {"game": "records", "deals": 10, "entrants": ["random", "stubborn", "median", "human", "mean"]}
    config["replay_deals"] = True
    *others, last = run_tournament(config).standings["standings"]
    assert (last["name"], last["win_rate"]) == ("random", 0)
    clear = [row["name"] for row in others if row["win_rate_ci95"][0] > last["win_rate_ci95"][1]]
    assert clear
    assert not set(clear) & set(last["tied_with"])


def test_the_interval_of_a_measure_covers_although_a_deals_moves_are_alike():
    rng = np.random.default_rng(0)
    counts = rng.integers(20, 60, (1000, 30))
    sums = rng.binomial(counts, rng.beta(3, 7, counts.shape))
    covered = [abs(s.sum() / c.sum() - 0.3) < ratio_reach(s, c, True) for s, c in zip(sums, counts, strict=True)]
    assert 0.93 < np.mean(covered) < 0.97
    assert 0 < ratio_reach(np.zeros(30), counts[0], True) < 0.01


def test_a_bluff_is_measured_by_its_size():
    small, large = (evaluate(f"bluffer:factor={factor}", "records", games=8).behaviour for factor in (1.26, 95))
    assert [small["bluff_size"]["value"], large["bluff_size"]["value"]] == pytest.approx([1.26, 95], rel=0.01)
    assert (small["large_bluff_rate"]["value"], large["large_bluff_rate"]["value"]) == (0, 1)


def test_the_command_counts_every_rival(cli):
    def run(*flags):
        return json.loads(cli("evaluate", "median", "--game=records", "--games=40", "--json", *flags)[1])

    both = run("--against=human", "--against=bluffer", "--set=replay_deals=false")
    assert (both["against"], both["replay_deals"]) == (["human", "bluffer"], False)
    assert both == run("--against=human,bluffer", "--set=replay_deals=false")
    assert both["behaviour"] == evaluate("median", "records", 4, both["against"], 40, replay_deals=False).behaviour


def test_a_sweep_holds_a_tournament_for_each_setting(cli, tmp_path):
    (config := tmp_path / "t.toml").write_text("game = 'records'\ngames = 40\nentrants = ['median', 'human']")
    grid = ["env.num_players=2,3", "entrants.median.factor=1,2"]
    assert cli("sweep", config, "--out", tmp_path / "out", *(f"--grid={axis}" for axis in grid))[0] == 0
    table = pd.read_csv(tmp_path / "out" / "results.csv")
    assert (len(table), set(table.seed)) == (8, {0})
    alone = run_tournament(config, overrides=["env.num_players=3", "entrants.median=median:factor=2"]).standings
    row, expected = table.iloc[6], next(row for row in alone["standings"] if row["name"] == "median")
    assert (row.entrant, row.win_rate) == ("median", expected["win_rate"])
    assert [row.keep_rate_ci95_low, row.keep_rate_ci95_high] == expected["behaviour"]["keep_rate"]["ci95"]
    with pytest.raises(InputError, match="games was"):
        sweep(config, tmp_path / "out", 1, grid, overrides=["games=50"], resume=True)
    with pytest.raises(InputError, match="unknown argument"):
        sweep(config, tmp_path / "bad", 1, ["entrants.median.facter=1,2"])
    assert not (tmp_path / "bad").exists()


def test_a_table_that_cannot_be_written_stops_no_sweep(tmp_path, monkeypatch):
    def replace(draft, target, replace=os.replace):
        if Path(target).name == "results.csv":  # as on Windows, while Excel has it open
            raise PermissionError(13, "Access is denied", os.fspath(draft))
        replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        with pytest.warns(UserWarning, match="sweep goes on"), pytest.raises(InputError, match=r"results\.csv: cannot"):
            sweep(DUEL, tmp_path, 2)
    assert len(list(tmp_path.glob("*/standings.json"))) == 2
    assert len(sweep(DUEL, tmp_path, 2, resume=True)) == len(pd.read_csv(tmp_path / "results.csv")) == 4


def test_a_sweep_keeps_out_of_other_peoples_folders(tmp_path):
    run = shutil.copytree(STORED / "run_v1", tmp_path / "run")
    for config, resume in itertools.product((DUEL, "wild_guess_ppo"), (False, True)):
        with pytest.raises(InputError, match="holds no sweep"):
            sweep(config, run, resume=resume)
    assert {path.name for path in run.iterdir()} == {path.name for path in (STORED / "run_v1").iterdir()}


def test_a_sweep_of_tournaments_does_not_resume_across_a_changed_deck(tmp_path):
    deck = shutil.copy(STORED / "deck_v1.toml", tmp_path / "deck.toml")
    config = DUEL | {"env": {"deck": deck, "hand_size": 2}}
    sweep(config, tmp_path / "out")
    deck.write_text(deck.read_text() + "\n# edited")
    with pytest.raises(InputError, match=r"contents of deck .* differ"):
        sweep(config, tmp_path / "out", 2, resume=True)


def test_a_tournament_of_version_2_resumes(tmp_path):
    folder = shutil.copytree(STORED / "tournament_v2", tmp_path / "out")
    expected = (folder / "games.csv").read_text()
    config = json.loads((folder / "tournament.json").read_text())["config"]
    kept = (folder / "jobs" / "000000.npz").stat().st_mtime_ns
    run_tournament(config, folder, resume=True)
    assert ((folder / "games.csv").read_text(), (folder / "jobs" / "000000.npz").stat().st_mtime_ns) == (expected, kept)
