import json
from pathlib import Path

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo.modules import game_module
from guesszoo.replay import load_record, make_record, replay, save_record, snapshots
from guesszoo_evaluation import game_record

STORED = Path(__file__).parents[1] / "stored"


def play(game, options, reset_options=None):
    """Random actions, illegal ones too; and all that was seen along the way."""
    env, actions = game_module(game).env(**options), []
    env.warn_illegal = False
    env.reset(seed=2**63 + 1, options=reset_options)
    seen = [look(env)]
    while not (env.last()[2] or env.last()[3]):
        space = env.action_space(env.agent_selection)
        space.seed(len(actions))
        actions.append(space.sample())
        env.step(actions[-1])
        seen.append(look(env))
    return make_record(game, 2**63 + 1, actions, options, reset_options=reset_options), seen


def look(env):
    return env.snapshot(), env.state().tolist(), env.rewards


@pytest.mark.parametrize(
    ("game", "options", "reset_options"),
    [
        ("wild_guess", {"num_players": 4, "max_turns": 60}, None),
        ("wild_guess", {"deck": STORED / "deck_v1.toml", "hand_size": 2}, None),
        ("wild_guess", {}, {"deal": [["wild-2-color"], ["hearts-1-suit"]]}),
        ("records", {"num_players": 3, "action_mode": ["continuous", "discrete", "number"], "split": "test"}, None),
        ("records", {"honest": True, "knowledge": "gaussian", "reward": "margin"}, {"answers": np.array([7.0, 9.0])}),
    ],
)
def test_a_saved_game_plays_again_exactly(tmp_path, game, options, reset_options):
    record, seen = play(game, options, reset_options)
    save_record(tmp_path / "game.json", record)
    assert [look(env) for env in replay(load_record(tmp_path / "game.json"))] == seen
    assert (tmp_path / "game.json").stat().st_size < 16_000


def test_a_record_outlives_its_question_file(tmp_path):
    bank = tmp_path / "quiz.csv"
    bank.write_text("question,answer,unit\n" + "".join(f"Größe {n}?,{n - 50}.125,m\n" for n in range(200)), "utf-8")
    record, seen = play("records", {"questions": bank, "action_mode": "number"})
    bank.unlink()
    assert [look(env) for env in replay(record)] == seen


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer guesszoo"),
        (lambda text: text.replace("guesszoo-replay", "guesszoo-standings"), "not a guesszoo replay"),
        (lambda text: text.replace('"seed": ', '"seed": 1'), "checksum"),
        (lambda text: text.replace('"actions"', '"moves"'), "actions is missing"),
    ],
)
def test_damaged_and_newer_records_get_a_clear_message(cli, tmp_path, damage, message):
    (tmp_path / "bad.json").write_text(damage((STORED / "replay_v1_wild_guess.json").read_text()))
    status, out, err = cli("replay", tmp_path / "bad.json")
    assert (status, out) == (2, "")
    assert "bad.json" in err
    assert message in err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 99}, "cannot be replayed"),
        ({"actions": [0]}, "not to the recorded"),
        ({"actions": [77]}, "outside the action space"),
        ({"options": {"deck": "other.toml"}}, "cannot hold 'deck'"),
        ({"players": ["alone"]}, "1 players for"),
    ],
)
def test_a_record_that_does_not_fit_the_rules_is_refused(tmp_path, change, message):
    save_record(tmp_path / "bad.json", load_record(STORED / "replay_v1_wild_guess.json").model_copy(update=change))
    with pytest.raises(InputError, match=message):
        load_record(tmp_path / "bad.json")


@pytest.mark.parametrize(("game", "ending"), [("wild_guess", "wins."), ("records", "Won by")])
def test_stored_records_replay(cli, game, ending):
    path = STORED / f"replay_v1_{game}.json"
    status, out, _ = cli("replay", path)
    assert status == 0
    assert ending in out.strip().splitlines()[-1]
    assert "face down" not in out
    assert "hidden" not in out
    assert len(cli("replay", path, "--spectator")[1]) > len(out)
    assert json.loads(path.read_text())["result"].items() <= json.loads(cli("replay", path, "--json")[1]).items()


def test_a_stored_tournament_gives_its_games(read_games):
    for row in read_games(STORED / "tournament_v1"):
        record = game_record(STORED / "tournament_v1", int(row["game"]))
        last = list(snapshots(record))[-1]
        assert (record.players[last["winner"]], last["turns"]) == (row["winner"], int(row["turns"]))
    standings = json.loads((STORED / "tournament_v1" / "standings.json").read_text())
    assert (standings["version"], standings["games"]) == (1, int(row["game"]))


def test_a_row_becomes_a_record_and_a_gif(cli, tmp_path):
    games = STORED / "tournament_v1" / "games.csv"
    assert cli("replay", games, "--game=2", "--save", tmp_path / "a.json", "--gif", tmp_path / "a.gif")[0] == 0
    assert load_record(tmp_path / "a.json") == game_record(games, 2)
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF89a")
    assert "--game N" in cli("replay", games)[2]
    assert "from 1 to" in cli("replay", games, "--game=0")[2]
