"""What earlier releases left half finished goes on to the same games, from the user's unchanged config."""

import csv
import importlib.metadata
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from guesszoo.errors import InputError
from guesszoo_baselines.games import ROSTERS
from guesszoo_evaluation import game_record, run_tournament
from guesszoo_evaluation.tournaments import config as configs
from guesszoo_evaluation.tournaments.migration import migrate_config
from guesszoo_training import sweep

pytestmark = pytest.mark.slow  # they resume whole tournaments and sweeps

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def release(tmp_path, monkeypatch):
    def enter(version):
        monkeypatch.chdir(shutil.copytree(STORED / f"release_{version}", tmp_path / "release"))
        monkeypatch.syspath_prepend(Path.cwd())

    return enter


def assert_same_standings(found, file):
    for row, old in zip(found["standings"], json.loads(Path(file).read_text())["standings"], strict=True):
        for key in ("name", "win_rate", "win_rate_ci95", "rating", "rating_ci95", "games"):
            assert row[key] == pytest.approx(old[key], abs=0.011 if "rating" in key else 2e-6)
        kept = old["style"].keys() & {"bluff_rate", "error_before", "error_after", "hit_rate_seen", "hit_rate_unseen"}
        assert kept
        assert {key: row["behaviour"][key]["value"] for key in kept} == pytest.approx(
            {key: old["style"][key] for key in kept}, abs=2e-5
        )


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_tournament_of_the_first_release_resumes_under_a_later_version(release, game, monkeypatch):
    release("0.1.0")
    version = importlib.metadata.version
    monkeypatch.setattr(importlib.metadata, "version", lambda name: "99.0" if name == "guesszoo" else version(name))
    found = run_tournament(f"{game}.toml", f"half_{game}", resume=True).standings
    assert Path(f"half_{game}/games.csv").read_text() == Path(f"{game}_games.csv").read_text()
    assert_same_standings(found, f"{game}_standings.json")
    assert game_record(f"half_{game}", 1).players


@pytest.mark.parametrize("name", ["tournament_records", "tournament_wild_guess"])
def test_a_tournament_of_the_second_release_keeps_its_network_and_its_replayed_deals(release, name):
    release("0.2.0")
    found = run_tournament(f"{name}.toml", name, resume=True).standings
    assert Path(name, "games.csv").read_text() == Path("finished", name, "games.csv").read_text()
    assert_same_standings(found, f"finished/{name}/standings.json")
    assert next(row["agent"] for row in found["standings"] if row["name"] == "pretrained") == "pretrained:v0"
    assert game_record(name, 1).players


def test_its_fingerprints_and_settings_still_guard_it(release):
    release("0.2.0")
    with pytest.raises(InputError, match="replay_deals was"):
        run_tournament("tournament_records.toml", "tournament_records", overrides=["replay_deals=false"], resume=True)
    Path("bank.csv").write_bytes(Path("bank.csv").read_bytes().replace(b",8,", b",9,"))
    with pytest.raises(InputError, match=r"contents of questions bank\.csv differ"):
        run_tournament("tournament_records.toml", "tournament_records", resume=True)


def test_an_argument_that_an_override_repeated_is_read_as_it_was_played():
    entrants = {"tuned": ["median:factor=1.25,factor=1.3"], "net": ["pretrained:deterministic=true"]}
    migrated = migrate_config({"game": "records", "entrants": entrants, "env": {}})["entrants"]
    assert migrated == {"tuned": ["median:factor=1.3"], "net": ["pretrained:v0:deterministic=true"]}
    config = {"game": "records", "entrants": {"tuned": "median:factor=1.25", "other": "mean"}}
    assert configs.load_config(config, ["entrants.tuned.factor=1.3"]).entrants["tuned"] == migrated["tuned"]


def test_a_tournament_of_today_keeps_its_defaults_when_they_change(tmp_path, monkeypatch):
    config = {"game": "records", "deals": 4, "games_per_job": 4, "entrants": ["pretrained", "wary"]}
    whole = run_tournament(config, tmp_path, overrides=["env.num_players=2"]).standings
    plan, bank = json.loads((tmp_path / "tournament.json").read_text()), {"questions": "v1", "spreads": True}
    assert all(bank.items() < stored.items() for stored in (plan["options"], plan["config"]["env"], whole["options"]))
    (tmp_path / "jobs" / "000001.npz").unlink()
    today = configs.default_options
    monkeypatch.setattr(configs, "default_options", lambda game: today(game) | {"finish": 7})
    monkeypatch.setattr(configs, "replays_deals", lambda game, asked: True if asked is None else asked)
    later = {"records": replace(ROSTERS["records"], pretrained="pretrained:v0")}
    monkeypatch.setattr("guesszoo_baselines.factory.ROSTERS", later)
    assert run_tournament(config, overrides=["env.num_players=2"]).standings != whole
    assert run_tournament(config, tmp_path, resume=True).standings == whole


@pytest.mark.parametrize(
    ("config", "name", "seeds", "axis", "columns"),
    [
        ("sweep_tournaments.toml", "sweep_tournaments", 1, "env.num_players=2,3", ["entrant", "rating"]),
        ("run_plain_records.toml", "sweep_runs", 2, "sb3.gamma=0.5,0.9", ["against", "mean_win_rate"]),
    ],
)
def test_a_sweep_of_the_second_release_resumes(release, config, name, seeds, axis, columns):
    def table(folder):
        rows = csv.DictReader(Path(folder, "results.csv").read_text().splitlines())
        return [[row[key] for key in ("run", "games", "win_rate", "ci95_low", "ci95_high", *columns)] for row in rows]

    release("0.2.0")
    rows = sweep(config, name, seeds, [axis], resume=True)
    assert table(name) == table(f"finished/{name}")
    assert sweep(config, name, seeds, [axis], resume=True) == rows
