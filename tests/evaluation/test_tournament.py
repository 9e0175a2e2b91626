import json
import re
from collections import Counter

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo.replay import snapshots
from guesszoo_evaluation import game_record, run_tournament
from guesszoo_evaluation.tournaments.config import load_config
from guesszoo_evaluation.tournaments.plan import make_plan

WILD_GUESS = {"game": "wild_guess", "deals": 30, "entrants": ["random", "forgetful", "counter"]}
RECORDS = {"game": "records", "deals": 20, "entrants": ["random", "stubborn", "median"]}


def behaviour(row):
    return {key: measure["value"] for key, measure in row["behaviour"].items()}


def by_name(result):
    return {row["name"]: row for row in result.standings["standings"]}


@pytest.mark.parametrize(
    ("config", "seats"), [(WILD_GUESS, 2), (WILD_GUESS, 3), (WILD_GUESS, 4), (RECORDS, 2), (RECORDS, 6)]
)
def test_the_standings_are_those_of_the_rows_and_rows_replay(tmp_path, read_games, config, seats):
    overrides = [f"env.num_players={seats}", "deals=6", "games_per_job=999", "replay_deals=true"]
    result = run_tournament(config, tmp_path, overrides=overrides)
    rows, found = read_games(tmp_path), result.standings
    assert found == json.loads((tmp_path / "standings.json").read_text())
    assert [int(row["game"]) for row in rows] == list(range(1, found["games"] + 1))
    names = np.array([[row[f"player_{seat}"] for seat in range(seats)] for row in rows])
    shares = np.array([[float(row[f"share_{seat}"]) for seat in range(seats)] for row in rows])

    played = Counter((tuple(table), row["seed"]) for table, row in zip(names, rows, strict=True))
    seeds = {row["seed"] for row in rows}
    assert len(seeds) == 6
    assert all(played[table[1:] + table[:1], seed] == played[table, seed] > 0 for table, _ in played for seed in seeds)

    for name, row in by_name(result).items():
        assert row["win_rate"] == pytest.approx(shares[names == name].mean(), abs=1e-6)
        assert (row["games"], row["illegal"]) == ((names == name).sum(), 0)
    assert [seat["win_rate"] for seat in found["seats"]] == pytest.approx(shares.mean(axis=0), abs=1e-6)
    first, second = (names == name for name in found["head_to_head"]["names"][:2])
    met = (first.any(axis=1) & second.any(axis=1))[:, None]
    ours, theirs = shares[first & met].mean(), shares[second & met].mean()
    assert found["head_to_head"]["share"][0][1] == pytest.approx(ours / (ours + theirs), abs=1e-6)

    for number in (1, len(rows) // 2, len(rows)):
        record = game_record(tmp_path / "games.csv", number)
        winners = record.result.get("winners") or [record.result["winner"]]
        assert (record.players, winners) == (list(names[number - 1]), list(np.flatnonzero(shares[number - 1])))
        assert record.seed == int(rows[number - 1]["seed"])


def test_the_report_links_to_games_to_watch(tmp_path):
    links = re.findall('href="(.*?)"', run_tournament(WILD_GUESS, tmp_path).report.read_text("utf-8"))
    assert links
    assert all((tmp_path / link).is_file() for link in links)


def test_twins_cannot_be_told_apart_but_the_others_can():
    rows = by_name(run_tournament(WILD_GUESS | {"deals": 200}, entrants={"twin": "counter"}))
    assert (rows["twin"]["tied_with"], rows["counter"]["tied_with"]) == (["counter"], ["twin"])
    assert [rows[name]["rank_ci95"] for name in ("twin", "forgetful", "random")] == [[1, 2], [3, 3], [4, 4]]


def test_truncated_games_are_counted(tmp_path, read_games):
    found = run_tournament(WILD_GUESS | {"env": {"max_turns": 4}}, tmp_path).standings
    assert found["truncated"] == found["games"] == sum(row["truncated"] == "1" for row in read_games(tmp_path))
    assert all(row["win_rate"] == 0 and row["rank_ci95"] == [1, 3] for row in found["standings"])
    assert found["head_to_head"]["share"][0][1] is None
    assert {tuple(row["marks"]) for row in found["standings"]} == {("120 games truncated",)}


def test_each_game_has_its_own_design_and_results_name_the_version_that_played():
    for game, replayed, newest in [("records", False, "pretrained:v2"), ("wild_guess", True, "pretrained:v1")]:
        config = {"game": game, "deals": 2, "env": {"num_players": 2}, "entrants": ["pretrained", "random"]}
        result = run_tournament(config)
        assert (result.standings["replay_deals"], result.standings["deals"]) == (replayed, 2 if replayed else 4)
        assert [by_name(result)["pretrained"][key] for key in ("agent", "agents")] == [newest, [newest]]


def test_an_unfinished_run_is_marked_wherever_its_figure_is_shown(cli, tmp_path, run_folder):
    runs = [run_folder(0, steps=100, planned_steps=100), run_folder(1, steps=50, planned_steps=100)]
    (tmp_path / "t.toml").write_text(
        f"game = 'wild_guess'\ndeals = 4\n[entrants]\nbot = 'counter'\nppo = {list(map(str, runs))}"
    )
    _, out, _ = cli("tournament", tmp_path / "t.toml", "--out", tmp_path / "out")
    assert [line for line in out.splitlines() if re.search("ppo.*%.*unfinished run", line)]
    bot, ppo = json.loads((tmp_path / "out" / "standings.json").read_text())["standings"]
    assert (bot["played"], ppo["played"]) == (None, "sampled")
    assert (bot["marks"], ppo["marks"]) == ([], ["unfinished run"])
    assert [seed["unfinished"] for seed in ppo["training_seeds"]] == [False, True]
    assert "unfinished run" in (tmp_path / "out" / "report.html").read_text("utf-8")
    _, out, _ = cli("sweep", tmp_path / "t.toml", "--out", tmp_path / "sweep")
    assert [line for line in out.splitlines() if re.search("ppo.*%.*unfinished run", line)]
    assert "unfinished run" in (tmp_path / "sweep" / "results.csv").read_text().splitlines()[2]


def test_wild_guess_styles():
    counter, _, random = map(behaviour, run_tournament(WILD_GUESS | {"deals": 200}).standings["standings"])
    assert (counter["hit_rate_seen"], counter["misses_in_sight"]) == (1, 0)
    assert 0.42 < counter["hit_rate_unseen"] < 0.55
    assert 0.38 < random["hit_rate_seen"] < 0.45
    assert random["misses_in_sight"] > 3


def test_records_styles_follow_their_definitions(tmp_path, read_games):
    config = {"game": "records", "deals": 2, "env": {"num_players": 3}, "entrants": ["random", "stubborn", "mean"]}
    rows, seen = by_name(run_tournament(config, tmp_path)), {name: [] for name in config["entrants"]}
    for row in read_games(tmp_path):
        record = game_record(tmp_path, int(row["game"]))
        tables, spreads = list(snapshots(record)), {each.question: each.spread for each in record.questions}
        for before, after in zip(tables[:-1:6], tables[6::6], strict=True):
            first, second = np.log10(after["last"]["first"]), np.log10(after["last"]["second"])
            for seat, hunch in enumerate(np.log10(before["hunches"])):
                answer = np.log10(before["answer"])
                gaps = np.abs([first[seat] - hunch, hunch - answer, second[seat] - answer])
                sizes = np.minimum(gaps / np.log2(spreads[before["question"]]), 3)
                seen[record.players[seat]].append([sizes[0] > 0.0043, *sizes])
    for name, values in seen.items():
        bluffs, *sizes = np.nanmean(values, axis=0)
        keys = ("bluff_rate", "bluff_size", "error_before", "error_after")
        assert [behaviour(rows[name])[key] for key in keys] == pytest.approx([bluffs, *10 ** np.array(sizes)], abs=1e-3)


def test_training_seeds_enter_as_one_and_their_games_outlive_them(tmp_path, run_folder, read_games):
    runs = [run_folder(seed) for seed in range(3)]
    entrant = by_name(run_tournament(WILD_GUESS, tmp_path / "out", entrants={"ppo": runs}))["ppo"]
    rows = [row for row in read_games(tmp_path / "out") if row["player_0"] == "ppo"]
    assert Counter(row["agent_0"] for row in rows) == {str(run): 30 for run in runs}
    assert np.mean([seed["win_rate"] for seed in entrant["training_seeds"]]) == pytest.approx(entrant["win_rate"], 1e-4)
    for run in runs:
        (run / "checkpoint.safetensors").unlink()
    assert game_record(tmp_path / "out", int(rows[-1]["game"])).result["turns"] == int(rows[-1]["turns"])


def test_names_stay_text(cli, tmp_path, read_games):
    names = ["<script>alert(1)</script>", '=1+2;"x",', "[bold]{{ 7*7 }}\x1b[31m\nü"]
    lines = [f"{json.dumps(name)} = 'random'" for name in names]
    (tmp_path / "t.toml").write_text("\n".join(["game = 'wild_guess'", "deals = 2", "[entrants]", *lines]))
    status, out, _ = cli("tournament", tmp_path / "t.toml", "--out", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert status == 0
    assert "[bold]{{ 7*7 }}" in out
    assert "\x1b[31m" not in out + page
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search(r"<script|<link|src=|url\(|https?:", page)
    cells = {row["player_0"] for row in read_games(tmp_path / "out")}
    assert cells == {names[0], "'" + names[1], r"[bold]{{ 7*7 }}\x1b[31m\nü"}


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_presets_are_sound(game):
    plan = make_plan(load_config(f"{game}_tournament", ["entrants.random=false", "entrants.extra=random"])).plan
    assert plan.config.game == game
    assert list(plan.config.entrants)[-1] == "extra"
    assert "random" not in plan.config.entrants


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"deal": 5}, "did you mean deals"),
        ({"entrants": ["counter"]}, "2 to 200 entrants"),
        ({"entrants": ["counter", "counter"]}, "enters twice"),
        ({"entrants": {"a": "counter", "b": 3}}, "must name an agent"),
        ({"entrants": ["counter", "randon"]}, "did you mean 'random'"),
        ({"entrants": ["counter", "python:nowhere:make"]}, "No module named 'nowhere'"),
        ({"entrants": [f"human:keep={n}" for n in range(20_000)]}, "2 to 200 entrants"),
        ({"deals": 10**8, "games_per_job": 1}, "limit of 100,000 jobs"),
        ({"env": {"max_turns": 2 * 10**9}}, "max_turns"),
        ({"env": {"num_players": 9}}, "num_players must be"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run_tournament(WILD_GUESS | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_with_other_things_in_it_is_left_alone(tmp_path):
    (tmp_path / ".notes.tmp").write_text("mine")
    with pytest.raises(InputError, match="holds no tournament"):
        run_tournament(WILD_GUESS, tmp_path, resume=True)
    assert [path.name for path in tmp_path.iterdir()] == [".notes.tmp"]


def test_a_failed_write_names_the_file_and_leaves_it_whole(tmp_path):
    resource = pytest.importorskip("resource")
    run_tournament(WILD_GUESS, tmp_path)
    before, limits = (tmp_path / "games.csv").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, limits[1]))
    try:
        with pytest.raises(InputError, match=r"games\.csv: cannot be written"):
            run_tournament(WILD_GUESS, tmp_path, resume=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "games.csv").read_bytes() == before


ENTRANT = """
from pathlib import Path
import my_helper

class Mine:
    needs = {}
    def __init__(self, weights, log):
        self.log = log
    def reset(self):
        Path(__file__).with_name("late.txt").read_text()
        with open(self.log, "a") as file:
            file.write("another game")
    def act(self, observation):
        return int(observation["action_mask"].argmax())
"""


def test_a_resume_names_what_an_agent_rests_on_and_that_has_changed_but_not_its_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    inputs = ("my_helper.py", "late.txt", "w.bin")
    for name, text in {"my_entrant.py": ENTRANT, "log.txt": "", **dict.fromkeys(inputs, "")}.items():
        (tmp_path / name).write_text(text)
    config = WILD_GUESS | {"deals": 2, "entrants": ["random", "python:my_entrant:Mine:weights=w.bin,log=log.txt"]}
    assert run_tournament(config, "out").standings["notes"] == []
    for name in inputs:
        (tmp_path / name).write_text("SHIFT = 2")
    with pytest.raises(InputError) as refusal:
        run_tournament(config, "out", resume=True)
    assert [name for name in (*inputs, "log.txt") if re.search(f"{name}\\)? differ", str(refusal.value))] == [*inputs]


def test_a_resume_clears_what_a_kill_left(tmp_path):
    run_tournament(WILD_GUESS, tmp_path)
    drafts = [tmp_path / ".games.csv.0123456789ab.tmp", tmp_path / "jobs" / ".000000.npz.0123456789ab.tmp"]
    for draft in drafts:
        draft.write_text("half")
    run_tournament(WILD_GUESS, tmp_path, resume=True)
    assert not any(draft.exists() for draft in drafts)


def test_knowledge_that_differs_by_seat_is_refused_since_entrants_change_seats():
    with pytest.raises(InputError, match=r"knowledge\.scale"):
        run_tournament(RECORDS | {"env": {"num_players": 2, "knowledge": {"scale": [0.1, 1]}}})


def test_a_view_that_an_entrant_would_pass_over_is_refused():
    with pytest.raises(InputError, match="counter plays with view='recall', not 'table'"):
        run_tournament({"game": "wild_guess", "env": {"view": "table"}, "entrants": ["random", "counter"]})
