import json
import shutil
import subprocess
import sys
from pathlib import Path

import minari
import numpy as np
import pandas as pd
import pytest
from pyarrow.parquet import ParquetFile

from guesszoo.errors import InputError
from guesszoo.modules import game_module
from guesszoo.seeds import spread
from guesszoo_evaluation import evaluate, match, run_tournament, to_minari, write_decisions
from guesszoo_evaluation.decisions import episodes, recorder

STORED = Path(__file__).parents[1] / "stored"
RECORDS = {"game": "records", "deals": 2, "entrants": ["random", "median", "stubborn:knowledge.scale=0.01"]}


def in_order(table):
    return table.sort_values(["game", "step", "seat"], ignore_index=True)


def replay(rows, game, seed, **options):
    """Plays one game's rows in the PettingZoo env, and yields each with the table before and after its action."""
    env, latest, earned = game_module(game).env(**options), {}, {}
    env.reset(seed=seed)
    for row in rows.itertuples():
        assert env.agent_selection == f"player_{row.seat}"
        seen = env.observe(env.agent_selection)
        np.testing.assert_array_equal(row.observation, seen["observation"] if isinstance(seen, dict) else seen)
        if isinstance(seen, dict):
            np.testing.assert_array_equal(row.action_mask, seen["action_mask"])
        earned[row.Index] = earned.pop(f"before {row.seat}", 0)
        latest[row.seat], before = row.Index, env.game.snapshot(0)
        env.step(int(row.action) if isinstance(seen, dict) else np.array([row.action]))
        for seat, reward in enumerate(env.rewards.values()):
            key = latest.get(seat, f"before {seat}")
            earned[key] = earned.get(key, 0) + reward
        yield row, before, env.game.snapshot(0)
    assert rows.reward.to_dict() == pytest.approx(earned)
    assert sorted(rows.index[rows["last"]]) == sorted(latest.values())
    for row in rows[rows["last"]].itertuples():
        seen = env.observe(f"player_{row.seat}")
        np.testing.assert_array_equal(row.final_observation, seen["observation"] if isinstance(seen, dict) else seen)
        assert row.share == env.game.shares(np.array([0]))[0, row.seat]


def test_records_rows_are_what_the_env_gives(tmp_path):
    options, file = {"num_players": 3, "reward": "margin", "finish": 12}, tmp_path / "d.parquet"
    result = evaluate(
        "median", "records", against=["bluffer", "human"], games=3, decisions=file, observations=True, **options
    )
    table = pd.read_parquet(file)
    assert (len(table), table.attrs["version"], table.attrs["config"]["env"]) == (result.decisions, 1, options)
    assert table.attrs["options"].items() > (options | {"questions": "v1", "spreads": True}).items()
    assert set(table.agent[table.tested]) == {"median"}
    for (_, deal), rows in table.groupby(["game", "deal"]):
        cards, modes = {}, rows.groupby("seat").action_mode.first().tolist()
        for row, before, after in replay(rows, "records", int(spread(0, deal)[-1]), action_mode=modes, **options):
            assert (row.card, row.round) == (before["cards_used"] + 1, 1 + (before["phase"] == "second"))
            assert (row.hunch, row.sureness) == (before["hunches"][row.seat], before["sureness"][row.seat])
            assert (row.answer, row.position) == (before["answer"], before["positions"][row.seat])
            heard = before["first"] or [np.nan] * 3
            np.testing.assert_equal([row.heard_0, row.heard_1, row.heard_2], heard)
            np.testing.assert_allclose(row.advice, np.delete(heard, row.seat).mean())
            cards[after["cards_used"]] = after["last"]
        for row in rows.itertuples():
            assert row.estimate == cards[row.card][("first", "second")[row.round - 1]][row.seat]
            assert row.points == cards[row.card]["points"][row.seat] * (row.round == 2)


def test_wild_guess_rows_are_what_the_env_gives(tmp_path):
    options = {"num_players": 3, "reward": "margin", "hand_size": 6}
    file = tmp_path / "d.parquet"
    evaluate("counter", "wild_guess", against="random", games=9, decisions=file, observations=True, **options)
    table = pd.read_parquet(file)
    for (_, deal), rows in table.groupby(["game", "deal"]):
        views = rows.groupby("seat").view.first().tolist()
        assert len(list(replay(rows, "wild_guess", int(spread(0, deal)[-1]), view=views, **options))) == len(rows)
        calls = rows[rows.ask != "target"]
        assert calls.turn.tolist() == list(range(1, len(calls) + 1))
        assert (calls.seen == (calls.groupby("seat").cumcount() >= 5)).all()
    calls, targets = table[table.ask != "target"], table[table.ask == "target"]
    colors = calls.card.astype(str).map({"hearts": "red", "diamonds": "red", "spades": "black", "clubs": "black"})
    right = calls.card.astype(str).where(calls.ask == "suit", colors)
    assert (calls.hit == (calls.wild | (calls.call.astype(str) == right))).all()
    assert calls.hit[calls.seen & calls.tested].all()
    assert set(targets.card) == {"wild"}
    assert (targets.target == (targets.seat + targets.action - 5) % 3).all()


def test_behaviour_is_what_the_rows_say(tmp_path):
    found = evaluate("random", "records", games=40, decisions=tmp_path / "d.csv").behaviour
    rows = pd.read_csv(tmp_path / "d.csv").query("tested")
    first, second = rows[rows["round"] == 1], rows[rows["round"] == 2]
    weights = (second.estimate - second.hunch) / (second.advice - second.hunch)
    bluffs = (np.log10(first.estimate / first.hunch) / np.log2(first.spread)).clip(-3, 3)
    expected = {
        "clipped_weight_on_advice": weights.clip(0, 1).mean(),
        "keep_rate": (second.estimate == second.hunch).mean(),
        "bluff_size": 10 ** bluffs.abs().mean(),
        "bluff_lean": 10 ** bluffs.mean(),
        "large_bluff_rate": (bluffs.abs() > np.log10(2.02)).mean(),
    }
    assert {key: found[key]["value"] for key in expected} == pytest.approx(expected, abs=2e-3)


def test_the_rows_depend_neither_on_the_parts_nor_on_the_format(tmp_path, monkeypatch):
    def write(name):
        evaluate("forgetful", "wild_guess", 3, games=30, decisions=tmp_path / name, reward="margin", max_turns=70)
        return in_order((pd.read_csv if name.endswith("csv") else pd.read_parquet)(tmp_path / name))

    whole, text = write("whole.parquet"), write("whole.csv")
    assert 0 < whole.truncated.mean() < 1
    monkeypatch.setattr(recorder, "_BYTES", 1000)
    monkeypatch.setattr(recorder, "_PART_ROWS", 50)
    monkeypatch.setattr(match, "_ROWS", 4)
    pd.testing.assert_frame_equal(write("parts.parquet"), whole)
    assert ParquetFile(tmp_path / "parts.parquet").num_row_groups > 1
    pd.testing.assert_frame_equal(write("parts.csv"), text)
    pd.testing.assert_frame_equal(text, whole, check_dtype=False, check_categorical=False)
    assert json.loads((tmp_path / "parts.csv.json").read_text())["config"] == whole.attrs["config"]


def test_csv_keeps_fifteen_digits_and_text_stays_text(tmp_path):
    config = {"game": "records", "deals": 2, "entrants": {'=1+2,"ü"': "random", "plain": "median"}}
    run_tournament(config, tmp_path / "t", decisions=tmp_path / "d.csv")
    write_decisions(tmp_path / "t", tmp_path / "d.parquet")
    text = pd.read_csv(tmp_path / "d.csv", float_precision="round_trip")
    np.testing.assert_allclose(text.estimate, pd.read_parquet(tmp_path / "d.parquet").estimate, rtol=1e-14)
    assert set(text.agent) == {'\'=1+2,"ü"', "plain"}


def test_a_finished_tournament_gives_the_same_rows_afterwards(cli, tmp_path):
    run_tournament(RECORDS | {"games_per_job": 50}, tmp_path / "a", decisions=tmp_path / "a.parquet")
    run_tournament(RECORDS, tmp_path / "b")
    assert cli("decisions", tmp_path / "b", tmp_path / "b.parquet")[0] == 0
    at_once, afterwards = (in_order(pd.read_parquet(tmp_path / f"{name}.parquet")) for name in "ab")
    pd.testing.assert_frame_equal(at_once, afterwards)
    games, own = pd.read_csv(tmp_path / "a" / "games.csv"), at_once[at_once.seat == 1].groupby("game")
    assert own.points.sum().tolist() == games.position_1.tolist()
    assert own.agent.first().tolist() == games.player_1.tolist()


def test_a_tournament_of_the_first_release_gives_its_rows(tmp_path):
    folder = shutil.copytree(STORED / "tournament_v1", tmp_path / "old")
    write_decisions(folder, tmp_path / "d.parquet")
    assert pd.read_parquet(tmp_path / "d.parquet").game.nunique() == len(pd.read_csv(folder / "games.csv"))
    with pytest.raises(InputError, match="not finished"):
        write_decisions(STORED / "release_0.1.0" / "half_records", tmp_path / "half.csv")


def test_a_tournament_of_the_last_release_gives_its_rows(tmp_path):
    folder = shutil.copytree(STORED / "release_0.2.0" / "sweep_tournaments" / "setting0-seed0", tmp_path / "old")
    write_decisions(folder, tmp_path / "d.parquet")
    games, rows = pd.read_csv(folder / "games.csv"), pd.read_parquet(tmp_path / "d.parquet")
    assert rows[rows.seat == 0].groupby("game").share.first().tolist() == pytest.approx(games.share_0.tolist())


@pytest.mark.parametrize(
    ("name", "message"),
    [("d.txt", ".parquet or .csv"), ("mine.csv", "left alone"), ("mine.parquet", "left alone"), (None, "name a file")],
)
def test_a_bad_file_is_refused_before_any_game(tmp_path, name, message):
    (tmp_path / "mine.csv").write_text("question,answer\n")
    pd.DataFrame({"game": [1]}).to_parquet(tmp_path / "mine.parquet")
    with pytest.raises(InputError, match=message):
        evaluate("planner", "wild_guess", games=10**8, decisions=name and tmp_path / name, observations=True)


def test_a_failure_leaves_the_old_file(tmp_path):
    class Broken:
        needs, reset, act = {}, lambda self: None, lambda self, observation: 1 / 0

    evaluate("counter", "wild_guess", games=2, decisions=(file := tmp_path / "d.parquet"))
    before = file.read_bytes()
    with pytest.raises(ZeroDivisionError):
        evaluate(Broken, "wild_guess", games=2, decisions=file)
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], before)


def test_minari_gets_an_episode_for_each_seat(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    file = STORED / "decisions_v1.parquet"
    with pytest.raises(InputError, match="share their view"):
        to_minari(file, "all-v0")
    dataset, rows = to_minari(file, "wild/counter-v0", "counter"), pd.read_parquet(file).query("agent == 'counter'")
    assert dataset.total_episodes == 4
    for episode, (_, own) in zip(dataset.iterate_episodes(), rows.groupby(["game", "seat"]), strict=True):
        expected = np.stack([*own.observation, own.final_observation.iloc[-1]])
        np.testing.assert_array_equal(episode.observations["observation"], expected)
        assert (episode.actions.tolist(), episode.rewards.tolist()) == (own.action.tolist(), own.reward.tolist())
        assert episode.terminations.tolist() == [False] * (len(own) - 1) + [True]
        assert dataset.observation_space.contains({key: part[-1] for key, part in episode.observations.items()})
    with pytest.raises(InputError, match="already exists"):
        to_minari(file, "wild/counter-v0", "counter")
    assert to_minari(file, "wild/random-v0", "random").total_steps == len(pd.read_parquet(file)) - len(rows)


@pytest.mark.parametrize("part", [slice(0, None), slice(100, 9000), slice(-2000, None)])
def test_a_damaged_file_makes_no_dataset(tmp_path, monkeypatch, part):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    content = np.fromfile(STORED / "decisions_v1.parquet", np.uint8)
    content[part] = 0
    content.tofile(tmp_path / "d.parquet")
    with pytest.raises(InputError, match=r"d\.parquet"):
        to_minari(tmp_path / "d.parquet", "counter-v0", "counter")
    assert not (tmp_path / "counter-v0").exists()


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_rerun_replaces_the_table_unless_the_user_has_changed_it(tmp_path, ending):
    file = tmp_path / f"d.{ending}"
    for games in (2, 4):
        evaluate("counter", "wild_guess", games=games, decisions=file)
    table = getattr(pd, f"read_{ending}")(file)
    assert table.game.nunique() == 4
    getattr(table.assign(mine=1), f"to_{ending}")(file, index=False)
    before = file.read_bytes()
    with pytest.raises(InputError, match="left alone"):
        evaluate("counter", "wild_guess", games=2, decisions=file)
    assert file.read_bytes() == before


def test_decisions_and_transcripts_cannot_share_a_file(tmp_path):
    with pytest.raises(InputError, match="also used"):
        evaluate("counter", "wild_guess", games=2, decisions=tmp_path / "d.csv", transcripts=tmp_path / "d.csv")
    assert not list(tmp_path.iterdir())


@pytest.fixture(params=["records", "wild_guess"])
def released(request, tmp_path, monkeypatch):
    """A table that release 0.2.0 wrote, with the name of its tested agent."""
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    file = STORED / "release_0.2.0" / f"decisions_{request.param}.parquet"
    return file, pd.read_parquet(file).query("tested").agent.iloc[0]


def contents(dataset):
    def flat(episode):
        seen = episode.observations
        arrays = [*(seen.values() if isinstance(seen, dict) else [seen]), episode.actions, episode.rewards]
        return [(each.dtype, each.tolist()) for each in (*arrays, episode.terminations, episode.truncations)]

    return [flat(episode) for episode in dataset.iterate_episodes()]


def test_the_tables_of_the_last_release_open(released):
    file, agent = released
    table, text = pd.read_parquet(file), pd.read_csv(file.with_suffix(".csv"))
    pd.testing.assert_frame_equal(text, table[text.columns], check_dtype=False, check_categorical=False)
    assert json.loads(file.with_suffix(".csv.json").read_text())["game"] == table.attrs["game"]
    dataset, own = to_minari(file, "old-v0", agent), table[table.agent == agent]
    assert (dataset.total_steps, dataset.total_episodes) == (len(own), own["last"].sum())


def test_a_table_that_went_through_pandas_gives_the_same_episodes(released, tmp_path, monkeypatch):
    file, agent = released
    table, expected = pd.read_parquet(file), contents(to_minari(file, "original-v0", agent))
    types = {"game": float, "seat": "Int64", "step": str, "last": int, "truncated": str, "agent": str}
    ways = {
        "groups": table,
        "shuffled": table.sample(frac=1, random_state=0),
        "indexed": table.set_index(["game", "step"]).sort_index(ascending=False),
        "retyped": table.astype(types).assign(observation=table.observation.map(lambda row: row.astype(float))),
        "filtered": table[table.agent == agent].reset_index(),
    }
    monkeypatch.setattr(episodes, "_BATCH_ROWS", 16)
    for way, changed in ways.items():
        changed.to_parquet(tmp_path / "d.parquet", row_group_size=7)
        assert contents(to_minari(tmp_path / "d.parquet", f"{way}-v0", agent)) == expected, way


def test_a_table_that_lost_something_is_refused_with_the_cause(released, tmp_path):
    file, agent = released
    table, bare = pd.read_parquet(file), pd.read_parquet(file)
    bare.attrs = {}
    for changed, cause in (
        (table[~table["last"]], "game 1 lacks some rows"),
        (table.drop(table.index[table.tested & (table.game == 2)][0]), "game 2 lacks some rows"),
        (pd.concat([table, table]), "game 1 has a row twice"),
        (table.drop(columns="reward"), 'no column "reward"'),
        (table.assign(reward=np.nan), '"reward" has empty cells'),
        (table.assign(observation=table.observation.map(str)), '"observation" must hold lists'),
        (bare, "lacks the description"),
    ):
        changed.to_parquet(tmp_path / "d.parquet")
        with pytest.raises(InputError, match=cause):
            to_minari(tmp_path / "d.parquet", "lost-v0", agent)
    assert not list(tmp_path.glob("minari/*"))


def test_a_killed_export_leaves_no_dataset_and_can_be_run_again(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    file = STORED / "decisions_v1.parquet"
    script = f"""
import itertools, os
from guesszoo_evaluation.decisions import episodes
buffers = episodes._buffers
episodes._buffers = lambda *given: itertools.chain([next(buffers(*given))], map(os._exit, [9]))
episodes.to_minari({str(file)!r}, "wild/counter-v0", "counter")
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 9
    assert minari.list_local_datasets() == {}
    assert to_minari(file, "wild/counter-v0", "counter").total_episodes == 4
    assert (list(minari.list_local_datasets()), [path.name for path in tmp_path.iterdir()]) == (
        ["wild/counter-v0"],
        ["wild"],
    )
