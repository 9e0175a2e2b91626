"""What `guesszoo replay --html` puts into its page. tests/integrations/test_browser.py opens one."""

import contextlib
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from guesszoo import game_module
from guesszoo.recording import Note
from guesszoo.replay import load_record, make_record, save_record, snapshots
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import PRETRAINED
from guesszoo_evaluation import run_tournament
from guesszoo_evaluation.grading import losing_move
from guesszoo_evaluation.pages.replay import agent_label, replay_page, with_replies
from llm.fake_server import MODEL, FakeServer

STORED = Path(__file__).parents[1] / "stored"


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def remarks_of(page):
    return [remark for frame in data_of(page)["frames"] for remark in frame["remarks"]]


def played(game, names, seed=0, **options):
    agents = [make_agent(name, game, len(names), seed=seed, **options) for name in names]
    (option,) = agents[0].needs
    options |= {"num_players": len(names), option: [agent.needs[option] for agent in agents]}
    env, actions = game_module(game).env(**options), []
    env.reset(seed=seed)
    while not (env.last()[2] or env.last()[3]):
        actions.append(agents[int(env.agent_selection[-1])].act(env.last()[0]))
        env.step(actions[-1])
    return make_record(game, seed, actions, options, players=names)


@pytest.mark.parametrize("game", ["records", "wild_guess"])
def test_a_stored_record_becomes_one_file_that_loads_nothing(command, tmp_path, game):
    source, out = STORED / f"replay_v1_{game}.json", tmp_path / "game.html"
    for _ in range(2):  # a rerun replaces its own page
        assert command("replay", source, "--html", out)[0] == 0
    page, last = out.read_text("utf-8"), list(snapshots(load_record(source)))[-1]
    assert "default-src 'none'" in page
    assert set(re.findall(r"https?://[\w./]+", page)) == {"http://www.w3.org/2000/svg"}  # a name, and not fetched
    frames = data_of(page)["frames"]
    assert len(frames) == (3 * last["cards_used"] if game == "records" else len(load_record(source).actions) + 1)
    out.write_text("mine")
    assert (command("replay", source, "--html", out)[0], out.read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("game", "names"),
    [("records", ["pretrained:v1", "pretrained:v0", "median"]), ("wild_guess", ["counter", "pretrained:v1"])],
)
def test_a_shipped_networks_chances_are_shown(game, names):
    record = played(game, names)
    remarks = [remark for remark in remarks_of(replay_page(record)) if "chances" in remark]
    assert {remark["seat"] for remark in remarks} == {seat for seat, name in enumerate(names) if ":" in name}
    assert all(0.3 < sum(share for _, share in remark["chances"]) < 1.01 for remark in remarks)
    if game == "wild_guess":
        calls = [each["last_turn"]["call"] for each in list(snapshots(record))[2::2]]
        assert sum(call == remark["chances"][0][0] for call, remark in zip(calls, remarks, strict=True)) > 0.7 * len(
            calls
        )


def test_a_record_cannot_make_the_page_load_an_agent_or_run_its_text(monkeypatch):
    attack = "</script><script>alert(1)</script><!--"
    record = played("wild_guess", ["counter", "random"], hand_size=2)
    record = record.model_copy(
        update={"players": ["python:this:s", attack[:9]], "notes": [Note(step=0, replies=[attack])]}
    )
    monkeypatch.delitem(sys.modules, "this", raising=False)
    page = replay_page(record)
    assert ("alert(1)<" in page, "this" in sys.modules) == (False, False)
    assert remarks_of(page)[0]["replies"] == [attack]


def test_replies_go_to_their_moves_and_survive_saving(tmp_path):
    lines = [
        {"seat": 1, "move": 2, "reply": "Hm.", "forfeited": False},
        {"seat": 1, "move": 2, "reply": "Hmm.", "forfeited": True},
    ]
    save_record(tmp_path / "game.json", with_replies(played("records", ["median", "mean"]), lines))
    frames = data_of(replay_page(load_record(tmp_path / "game.json")))["frames"]
    assert frames[2]["open"]["phase"] == "answer"
    assert frames[2]["remarks"] == [{"seat": 1, "replies": ["Hm.", "Hmm."], "forfeited": True}]


def test_the_losing_move_is_marked():
    records = (played("wild_guess", ["random", "counter"], seed, hand_size=3) for seed in range(50))
    record = next(record for record in records if losing_move(record))
    lost, frames = losing_move(record), data_of(replay_page(record))["frames"]
    assert [place for place, frame in enumerate(frames) if frame["remarks"]] == [lost.step + 1]
    assert frames[lost.step + 1]["remarks"][0]["seat"] == lost.seat


def test_a_label_shows_no_folder_or_address():
    names = ["llm:model=org/small,base_url=http://10.0.0.5/v1", "/home/ann/runs/best", "python:mine:Agent", "wary"]
    assert list(map(agent_label, names)) == ["small", "best", "mine", "wary"]


def test_a_tournaments_game_shows_its_networks_chances_and_its_models_replies(command, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    shutil.copy(PRETRAINED / "wild_guess_2_v1.safetensors", tmp_path / "own.safetensors")
    with contextlib.closing(FakeServer()) as server:
        entrants = {"own": str(tmp_path / "own.safetensors"), "model": f"llm:model={MODEL},base_url={server.url}"}
        config = {"game": "wild_guess", "games": 2, "env": {"hand_size": 3, "max_turns": 20}, "entrants": entrants}
        run_tournament(config, tmp_path / "cup")
    (tmp_path / "own.safetensors").unlink()
    assert command("replay", tmp_path / "cup", "--game", 2, "--html", tmp_path / "game.html")[0] == 0
    data = data_of((tmp_path / "game.html").read_text("utf-8"))
    assert len(data["frames"]) > 4
    for frame in data["frames"][1:]:
        (remark,), turn = frame["remarks"], frame["open"]["last_turn"]
        if data["seats"][turn["seat"]]["name"] == "own":
            assert turn["call"] in dict(remark["chances"])
        else:
            assert remark["replies"][-1].endswith(f"Answer: {turn['call']}")


def test_a_calendar_year_has_no_comma_and_no_unit(tmp_path):
    (bank := tmp_path / "years.csv").write_text("question,answer,unit,spread\nWhen?,1987,year,1.005\n")
    options = {"num_players": 2, "action_mode": ["number", "relative"], "questions": bank}
    page = replay_page(make_record("records", 0, [1990, 0.5, 1990, 0], options))
    data = page.partition('id="data">')[2].partition("</script>")[0]
    assert all(f'"{number}"' in data for number in (1987, 1990))
    assert not re.search(r'"\d,\d{3}|year', data)
