"""Records: the track's length, the categories in play, and knowledge that follows an agent."""

import numpy as np
import pytest

from guesszoo import InputError, records_v0
from guesszoo.replay import make_record, snapshots
from guesszoo_baselines import make_agent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.seating import SeatedGames
from guesszoo_evaluation import evaluate, game_record, run_tournament


def play_out(env, seed):
    env.reset(seed=seed)
    actions, categories = [], set()
    while not env.terminations[env.agent_selection]:
        assert env.observation_space(env.agent_selection).contains(env.last()[0])
        categories.add(env.question.category)
        actions.append(0.0)
        env.step(0.0)
    assert env.state_space.contains(env.state())
    return actions, categories


@pytest.mark.parametrize("finish", [1, 10, 100])
def test_the_game_ends_on_the_card_that_takes_a_piece_to_the_finish(finish):
    env = records_v0.env(num_players=6, finish=finish, render_mode="rgb_array")
    play_out(env, 0)
    table = env.snapshot()
    assert max(np.subtract(table["positions"], table["last"]["points"])) < finish <= max(table["positions"])
    assert table["titles"][table["winners"][0]] == "World Champion"
    assert env.render().shape[2] == 3


def test_the_slowest_game_on_the_longest_track_fits_its_record():
    env = records_v0.env(num_players=6, finish=100, action_mode="number")
    env.reset(seed=0, options={"answers": [0] * 100})
    while not env.terminations[env.agent_selection]:
        env.step(1.0 + (int(env.agent_selection[-1]) + env.snapshot()["cards_used"]) % 6)
    assert env.snapshot()["cards_used"] == len(env.game.games["drawn"][0])
    assert env.game.record.itemsize < 1024


@pytest.mark.parametrize("options", [{"finish": 0}, {"finish": 101}, {"categories": ["animal"]}, {"categories": []}])
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match=r"finish|categor"):
        records_v0.env(**options)


def test_only_the_chosen_categories_come_up_and_their_games_replay():
    options = {"categories": ["space", "elements"], "split": "train", "finish": 50}
    env = records_v0.env(**options)
    actions, categories = play_out(env, 3)
    assert categories == {"space", "elements"}
    assert list(snapshots(make_record("records_v0", 3, actions, options)))[-1] == env.snapshot()


def test_an_agent_that_carries_knowledge_gets_the_hunches_of_a_seat_with_that_knowledge():
    names = ["median", "median:factor=1.2,knowledge.scale=0.01,knowledge.bias=0.5"]
    tables = SeatedGames(
        "records",
        3,
        [make_batch_agent(name, "records", num_players=3) for name in names],
        num_players=3,
        questions="v0",
    )
    tables.deal(np.arange(3), [7, 7, 7], np.eye(3, dtype=np.int64))
    for seat in range(3):
        model = {key: list(tables.game.knowledge[key]) for key in ("scale", "bias")}
        model["scale"][seat], model["bias"][seat] = 0.01, 0.5
        env = records_v0.env(num_players=3, knowledge=model)
        env.reset(seed=7)
        assert tables.game.snapshot(seat)["hunches"] == env.snapshot()["hunches"]


def test_knowledge_follows_an_agent_through_evaluation_a_tournament_and_its_replays(tmp_path):
    expert, table = "stubborn:knowledge.scale=0.02", {"knowledge": "gaussian"}
    assert min(evaluate(expert, "records", against="stubborn", games=400, **table).win_rate_by_seat) > 0.95
    config = {"game": "records", "deals": 4, "env": table, "entrants": {"plain": "stubborn", "expert": expert}}
    assert run_tournament(config, tmp_path).standings["standings"][0]["name"] == "expert"
    for number in range(1, 5):
        record = game_record(tmp_path, number)
        assert record.players[record.result["winners"][0]] == "expert"


@pytest.mark.parametrize(
    ("name", "game", "message"),
    [
        ("median:knowledge.tails=2", "records", "can carry knowledge.bias and knowledge.scale"),
        ("median:knowledge.scale=-1", "records", "from 0 to 3"),
        ("counter:knowledge.scale=1", "wild_guess", "cannot carry 'knowledge'"),
    ],
)
def test_what_cannot_be_carried_is_refused(name, game, message):
    with pytest.raises(InputError, match=message):
        make_agent(name, game)
