"""The fused step plays the very games that asking the agents turn by turn does."""

import pickle

import gymnasium
import numpy as np
import pytest

from guesszoo import game_class
from guesszoo.compiled.jit import kernel
from guesszoo.errors import InputError
from guesszoo_baselines import CompiledBot
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.one_seat.games import OneSeat, seeds_from
from guesszoo_baselines.records.bots import Median

pytestmark = pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")
COUNT = 70  # more than one block
KNOWING = "median:factor=1.2,knowledge.scale=0.05"
TABLES = [
    ("records", {}),
    ("records", {"version": 0}),
    ("records", {"opponents": {"human": 2, "random": 1, KNOWING: 1, "mean": 1}, "num_players": 6, "finish": 9}),
    ("records", {"opponents": ["tactician", "bluffer", "wary", "turncoat:after=1"], "num_players": 5, "finish": 9}),
    ("records", {"action_mode": "relative_discrete", "finish": 9}),
    ("records", {"version": 0, "action_mode": "discrete", "finish": 9}),
    ("records", {"action_mode": "discrete", "learner": {"knowledge": {"bias": 0.3}}, "reward": "margin", "finish": 9}),
    ("records", {"action_mode": "discrete", "masks": False, "rivals": ["stubborn", KNOWING], "finish": 9}),
    ("records", {"action_mode": "spread", "opponents": "random", "finish": 9}),
    ("records", {"action_mode": "number", "honest": True, "seat": 1, "num_players": 2, "finish": 9}),
    ("wild_guess", {}),
    (
        "wild_guess",
        {"opponents": ["forgetful", "random", "counter"], "num_players": 4, "hand_size": 3, "view": "table"},
    ),
    ("wild_guess", {"masks": False, "rivals": ["random", "counter"], "hand_size": 1, "reward": "margin"}),
    ("wild_guess", {"view": "full", "seat": 1, "max_turns": 9, "hand_size": 2, "illegal_action": "raise"}),
]
FIXED = {"records": {"answers": [100, 7]}, "wild_guess": {"deal": [["wild-2-color"], ["hearts-1-color"]]}}


def turn_by_turn(games):
    games._fuse = lambda: None
    return games


def play(games, steps, options=None):
    """All reports and the final state, under actions that are often illegal, and restarts of every kind."""
    chance, space = np.random.default_rng(0), games.action_space
    reports = [games.reset(seeds_from(5, COUNT), options)]
    ended = np.zeros(COUNT, bool)
    for step in range(steps):
        if not games.discrete:
            actions = chance.uniform(-1.2, 1.2, (COUNT, 1)).astype(space.dtype)
        else:
            actions = (chance.random((COUNT, space.n)) + reports[-1].masks * games.game.strict).argmax(axis=1)
        reports.append(games.advance(actions, ended | (chance.random(COUNT) < 0.01)))
        ended = reports[-1].terminated | reports[-1].truncated
        if step % 5 == 1:
            reports.append(games.restart(ended))
        elif step % 5 == 3:
            reports.append(games.deal(np.array([69, 2]), np.array([step, 2**63 + step], np.uint64)))
        ended &= step % 5 != 1
    return reports, games.seats, games.tables.lineups, games.game.state(), games.shares(games.rows)


@pytest.mark.parametrize(("game", "options"), TABLES)
def test_both_paths_play_the_same_games(game, options):
    fused, general = OneSeat(game, COUNT, **options), turn_by_turn(OneSeat(game, COUNT, **options))
    played = play(fused, 45)
    np.testing.assert_equal(played, play(general, 45))
    assert fused._fused
    assert not general._fused
    assert sum(report.terminated.sum() for report in played[0]) > COUNT / 4


@pytest.mark.parametrize(
    ("game", "name"),
    [(game, name) for game in FIXED for name in ROSTERS[game].bots if name not in ROSTERS[game].searchers],
)
def test_every_bot_that_does_not_search_is_fused(game, name):
    fused = OneSeat(game, COUNT, name)
    np.testing.assert_equal(play(fused, 8), play(turn_by_turn(OneSeat(game, COUNT, name)), 8))
    assert fused._fused


@kernel
def creep(observations, masks, keys, settings, actions, memory):
    for row in range(len(actions)):
        memory[row] += settings[0]
        actions[row] = memory[row]


class Creeper(CompiledBot):
    """Names a larger multiple of its hunch with every move."""

    views = ("continuous",)
    kernel = staticmethod(creep)
    memory = np.zeros(1)

    def __init__(self, setting, seed, *, step=0.01):
        super().__init__(setting, seed)
        self.settings = np.array([step])


def test_a_users_bot_with_memory_and_arguments_is_fused():
    bot = Creeper(game_class("records")(), 0, step=0.125)
    fused = OneSeat("records", COUNT, bot, finish=9)
    np.testing.assert_equal(play(fused, 20), play(turn_by_turn(OneSeat("records", COUNT, bot, finish=9)), 20))
    assert fused._fused
    for _ in range(2):
        bot.reset()
        assert [bot.act(bot.layout.low).item() for _ in range(3)] == [0.125, 0.25, 0.375]


@pytest.mark.parametrize("game", FIXED)
def test_both_paths_follow_a_fixed_deal(game):
    fixed = play(OneSeat(game, COUNT), 6, FIXED[game])
    np.testing.assert_equal(fixed, play(turn_by_turn(OneSeat(game, COUNT)), 6, FIXED[game]))
    assert not np.array_equal(fixed[0][4].observations, play(OneSeat(game, COUNT), 6)[0][4].observations)


@pytest.mark.parametrize(("game", "options"), TABLES[4:8] + TABLES[10:])
def test_a_single_env_plays_as_a_batch_does(game, options):
    given = dict(options)
    version = given.pop("version", game_class(game).version)
    env = gymnasium.make(f"guesszoo/{game.title().replace('_', '')}-v{version}", **given)
    games, chance = turn_by_turn(OneSeat(game, 1, **options)), np.random.default_rng(0)
    seen, report = env.reset(seed=3)[0], games.reset([3])
    for _ in range(60):
        np.testing.assert_equal((seen, env.action_masks()), (report.observations[0], report.masks[0]))
        action = (chance.random(env.action_space.n) + report.masks[0] * games.game.strict).argmax()
        (seen, *outcome, info), report = env.step(action), games.advance([action])
        assert [*outcome, info["illegal"]] == [part[0] for part in report[2:]]
        if outcome[1] or outcome[2]:
            seen, report = env.reset()[0], games.reset()


def test_a_copy_from_read_only_memory_goes_on_alike():
    games, buffers = OneSeat("records", COUNT, ["wary", "tactician"]), []
    games.reset(seeds_from(0, COUNT))
    for _ in range(4):
        games.advance(np.zeros(COUNT))
    stored = pickle.dumps(games, 5, buffer_callback=buffers.append)
    kept = [bytes(buffer) for buffer in buffers]
    twin = pickle.loads(stored, buffers=kept)
    before = [each.hex() for each in kept]
    np.testing.assert_equal(*([each.advance(np.zeros(COUNT)) for _ in range(4)] for each in (games, twin)))
    assert twin._fused
    assert [each.hex() for each in kept] == before


class Doubling(Median):
    def choose(self, observations, masks, ids, keys):
        return 2 * super().choose(observations, masks, ids, keys)


def doubling(game, num_players, seed):
    return Doubling(game_class(game)(num_players=num_players), seed)


def test_a_subclass_that_adds_python_is_asked():
    added, plain = (play(OneSeat("records", COUNT, name), 4)[0] for name in (f"python:{__name__}:doubling", "median"))
    assert not np.array_equal(added[-1].observations, plain[-1].observations)


def test_rivals_all_sit_at_every_table_in_any_order():
    games = OneSeat("records", 4800, rivals=["stubborn", "mean", "median"])
    games.reset(seeds_from(0, 4800))
    orders, counts = np.unique(games.tables.lineups, axis=0, return_counts=True)
    assert (np.sort(orders, axis=1) == [0, 1, 2, 3]).all()
    assert counts == pytest.approx([200] * 24, abs=55)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rivals": ["random"], "opponents": "counter"}, "either opponents"),
        ({"rivals": ["random"], "num_players": 3}, "each of the 2 other seats"),
        ({"rivals": "random"}, "rivals must be a list"),
        ({"rivals": []}, "other seats; got 0"),
    ],
)
def test_odd_rivals_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        OneSeat("wild_guess", 2, **options)
