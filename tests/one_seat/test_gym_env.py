"""The one-seat Gymnasium environments."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from guesszoo import records_v0, wild_guess_v0
from guesszoo.errors import InputError
from guesszoo.interfaces.base import IllegalActionWarning
from guesszoo_baselines import make_agent

RECORDS, WILD_GUESS = (f"guesszoo_baselines:guesszoo/{name}-v0" for name in ("Records", "WildGuess"))
RECORDS_V1 = RECORDS.replace("v0", "v1")
TABLES = [
    (RECORDS_V1, {}),
    (RECORDS_V1, {"num_players": 2, "action_mode": "relative_discrete"}),
    (RECORDS, {}),
    (RECORDS, {"num_players": 3, "action_mode": "discrete", "opponents": ["human", "random"]}),
    (WILD_GUESS, {}),
    (WILD_GUESS, {"num_players": 4, "view": "table", "opponents": {"random": 1, "forgetful": 2}}),
]


def first_legal(env):
    return int(env.action_masks().argmax()) if hasattr(env.action_space, "n") else np.zeros(1, np.float32)


def play_out(env, seed=None, options=None):
    """Every (observation, reward, terminated, truncated, info) of one game, the reset's first."""
    observation, info = env.reset(seed=seed, options=options)
    steps = [(observation, 0.0, False, False, info)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(first_legal(env)))
    return steps


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_gymnasiums_checker_passes(name, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*Records-v0 is out of date")
        warnings.simplefilter("ignore", IllegalActionWarning)  # the checker ignores masks
        check_env(gymnasium.make(name, **options), skip_render_check=True)


@pytest.mark.parametrize("reward", ["win", "margin"])
@pytest.mark.parametrize(
    ("name", "module", "game", "bot"),
    [(RECORDS, records_v0, "records", "mean"), (WILD_GUESS, wild_guess_v0, "wild_guess", "counter")],
)
def test_each_seat_sees_and_earns_what_it_does_in_pettingzoo(name, module, game, bot, reward):
    """A transition runs to the same seat's next decision, and the return is that seat's payoff."""
    for seat in range(3):
        options = {"num_players": 3, "reward": reward}
        env, table = gymnasium.make(name, opponents=bot, seat=seat, **options), module.env(**options)
        rival = make_agent(bot, game, 3)
        paid, earned, over, action = 0.0, 0.0, False, None
        # Ties in a rival's choice are broken by chance, so the table is told what the env's rivals did.
        heard = spy_on_rivals(env)
        observation, _ = env.reset(seed=5 + seat)
        table.reset(seed=5 + seat)
        for agent in table.agent_iter():
            seen, gain, terminated, truncated, _ = table.last()
            if agent != f"player_{seat}":
                finished = terminated or truncated
                table.step(None if finished else rival.act(seen) if game == "records" else heard.pop(0))
                continue
            earned += gain
            np.testing.assert_array_equal(observation, seen["observation"] if game == "wild_guess" else seen)
            if action is not None:  # what came before the first decision is paid with the first step
                assert (paid, over) == (pytest.approx(earned), terminated)
            action = None if over else first_legal(env)
            table.step(action)
            if not over:
                observation, gain, over, _, _ = env.step(action)
                paid += gain
        assert over
        assert paid != 0


def spy_on_rivals(env):
    rivals, heard = env._games.tables.agents[1], []
    act = rivals.act_batch

    def act_aloud(observations, ids):
        actions = act(observations, ids)
        heard.extend(actions.tolist())
        return actions

    rivals.act_batch = act_aloud
    return heard


def test_the_seat_and_each_opponent_are_drawn_anew_each_game():
    envs = gymnasium.make_vec(
        RECORDS, 3000, num_players=3, honest=True, opponents={"stubborn": 3, "mean": 1, "random": 0}
    )
    first = envs.reset(seed=0)[1]["seat"]
    second = envs.reset()[1]["seat"]
    assert np.bincount(3 * first + second) / 3000 == pytest.approx([1 / 9] * 9, abs=0.025)
    observations = envs.step(np.zeros((3000, 1), np.float32))[0]
    kept = np.stack([observations[:, envs.observation_layout()[f"seat{k}_moved"]][:, 0] == 0 for k in (1, 2)])
    assert kept.mean() == pytest.approx(0.75, abs=0.04)
    assert kept.all(axis=0).mean() == pytest.approx(0.75**2, abs=0.04)


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_a_seed_decides_everything_whatever_was_played_before(name, options):
    used = gymnasium.make(name, **options)
    other = play_out(used, seed=1)
    games = play_out(used, seed=2), play_out(used)
    fresh = gymnasium.make(name, **options)
    np.testing.assert_equal((play_out(fresh, seed=2), play_out(fresh)), games)
    assert not np.array_equal(other[-1][0], games[0][-1][0])
    assert not np.array_equal(games[1][-1][0], games[0][-1][0])


class Dice:
    def __init__(self, game, num_players, seed):
        self.needs, self._chance = {}, np.random.default_rng(seed)

    def reset(self):
        pass

    def act(self, observation):
        return self._chance.uniform(-0.2, 0.2, 1)


def test_a_users_opponent_is_seeded_from_the_envs_seed():
    env = gymnasium.make(RECORDS, opponents=f"python:{__name__}:Dice")
    np.testing.assert_equal(play_out(env, seed=3), play_out(env, seed=3))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("name", "options"), [*TABLES[:2], (WILD_GUESS, {"hand_size": 2, "max_turns": 5})])
def test_the_native_vector_env_matches_gymnasiums_own(name, options, mode):
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, **options)
    stock = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **options)
    assert type(native).__name__ == "OneSeatVectorEnv"
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (stock.observation_space, stock.action_space)
    kept, expected = [native.reset(seed=7)], [stock.reset(seed=7)]
    for _ in range(70):
        masks = kept[-1][-1].get("action_mask")
        actions = np.full((3, 1), 0.05, np.float32) if masks is None else masks.argmax(axis=1)
        kept.append(native.step(actions))
        expected.append(copy.deepcopy(stock.step(actions)))
    assert sum((step[2] | step[3]).sum() for step in kept[1:]) >= 3
    for ours, theirs in zip(kept, expected, strict=True):  # only now, so that a reused buffer would show
        np.testing.assert_equal(ours[:-1], theirs[:-1])
        assert_same_infos(ours[-1], theirs[-1])
        assert ours[0] in native.observation_space


def assert_same_infos(ours, theirs):
    assert set(ours) == set(theirs)
    for key in (key for key in ours if not key.startswith("_")):
        np.testing.assert_equal(given := ours[f"_{key}"], theirs[f"_{key}"])
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key])
        else:
            np.testing.assert_equal(list(ours[key][given]), list(theirs[key][given]))


def test_without_autoreset_a_mask_picks_the_games_to_restart():
    envs = gymnasium.make_vec(WILD_GUESS, 16, autoreset_mode="Disabled", hand_size=2, seat=0)
    envs.reset(seed=0)
    over = np.zeros(16, bool)
    while not over.any():
        before, _, over, _, _ = envs.step(envs.action_masks().argmax(axis=1))
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros(16, int))
    after, _ = envs.reset(options={"reset_mask": over})
    np.testing.assert_equal((after != before).any(axis=1), over)
    envs.step(envs.action_masks().argmax(axis=1))


def test_truncation_pays_nothing_and_is_no_termination():
    *_, (_, reward, terminated, truncated, info) = play_out(gymnasium.make(WILD_GUESS, max_turns=4), seed=0)
    assert (reward, terminated, truncated, info["share"]) == (0, False, True, 0)


def test_a_game_lost_before_the_first_decision_still_counts():
    deal = {"deal": [["wild-2-color"], ["hearts-1-color"]]}
    steps = play_out(gymnasium.make(WILD_GUESS, seat=1), seed=0, options=deal)
    assert [step[1:3] for step in steps] == [(0, False), (-1, True)]


def test_a_fixed_deal_survives_a_seeded_reset():
    env = gymnasium.make(RECORDS, num_players=2, opponents="stubborn", seat=1, honest=True, reward="margin")
    env.reset(seed=1, options={"answers": [100], "hunches": [[70, 100]], "unknown": 1})
    assert env.step([0.0])[1] == 5 - 2
    assert env.snapshot()["positions"] == [2, 5]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(("name", "options"), TABLES[1::2])
def test_a_copy_goes_on_alike_and_apart(name, options, duplicate):
    env = gymnasium.make(name, **options)
    env.reset(seed=4)
    env.step(first_legal(env))
    twin = duplicate(env)
    np.testing.assert_equal(*([each.step(first_legal(each)) for _ in range(8)] for each in (env, twin)))


@pytest.mark.parametrize(
    ("name", "options", "actions"),
    [
        (RECORDS, {}, [[np.nan], [0.1, 0.2], "up", None]),
        (WILD_GUESS, {"opponents": "random"}, [7, -1, 0.5, [0, 1], True]),
        (RECORDS, {"action_mode": "discrete", "illegal_action": "raise"}, [44]),
    ],
)
def test_a_bad_action_leaves_game_and_opponents_untouched(name, options, actions):
    env, twin = gymnasium.make(name, **options), gymnasium.make(name, **options)
    env.reset(seed=0), twin.reset(seed=0)
    for action in actions:
        with pytest.raises(InputError):
            env.step(action)
    np.testing.assert_equal(*([each.step(first_legal(each)) for _ in range(6)] for each in (env, twin)))


def test_a_masked_out_action_is_flagged_and_warns_once():
    env = gymnasium.make(WILD_GUESS)
    env.reset(seed=0)
    with pytest.warns(IllegalActionWarning) as heard:
        flags = [env.step(6)[4]["illegal"] for _ in range(2)]
    assert (flags, len(heard), env.step(first_legal(env))[4]["illegal"]) == ([True, True], 1, False)


def test_stepping_needs_a_running_game():
    env = gymnasium.make(WILD_GUESS, render_mode="ansi")
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    play_out(env, seed=0)
    assert "player_1" in env.render()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponents": "countr"}, "did you mean 'counter'"),
        ({"opponents": []}, "opponents must be"),
        ({"opponents": {"counter": 0}}, "above 0"),
        ({"opponents": {"counter": -1}}, "weight of 'counter'"),
        ({"seat": 2}, "seat must be"),
        ({"num_player": 3}, "did you mean 'num_players'"),
        ({"seed": 3}, "unknown option 'seed'"),
        ({"view": ["full", "table"]}, "learner's view"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(WILD_GUESS, **options)


@pytest.mark.parametrize(
    ("name", "defaults"),
    [
        (RECORDS, {"opponents": "human", "reward": "win", "action_mode": "continuous", "questions": "v0"}),
        (RECORDS_V1, {"opponents": "wary", "reward": "margin", "action_mode": "relative", "questions": "v1"}),
    ],
)
def test_each_version_has_its_own_defaults(name, defaults):
    np.testing.assert_equal(play_out(gymnasium.make(name), 2), play_out(gymnasium.make(RECORDS_V1, **defaults), 2))
