"""The scripted bots of Wild Guess, and its pretrained agents."""

from pathlib import Path

import numba
import numpy as np
import pytest

from guesszoo import wild_guess_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import PRETRAINED
from guesszoo_baselines.wild_guess.search import usual_action
from guesszoo_evaluation import evaluate
from guesszoo_training import load_config

RED, BLACK, HEARTS, DIAMONDS, SPADES, CLUBS = range(6)


def dealt(name, deal, calls=(), blocks=None):
    """What a bot does after these calls in a fixed deal."""
    agent = make_agent(name, "wild_guess", len(deal), seed=0)
    env = wild_guess_v0.env(num_players=len(deal), **agent.needs)
    env.reset(seed=0, options={"deal": [pile.split() for pile in deal], "blocks": blocks})
    for call in calls:
        env.step(call)
    return agent.act(env.observe(env.agent_selection))


def act(agent, step):
    ids = np.arange(len(step.observation))
    agent.reset_batch(ids)
    return agent.act_batch({"observation": step.observation, "action_mask": step.action_mask}, ids)


@pytest.mark.parametrize("name", ["counter", "forgetful:recall=1", "planner", "pretrained:v0"])
def test_a_known_last_card_is_called_right(name):
    assert dealt(name, ["clubs-1-color", "hearts-1-color"]) == BLACK
    assert dealt(name, ["diamonds-1-color", "hearts-1-color"]) == RED


def test_counter_calls_what_is_most_common_among_the_unseen():
    assert dealt("counter", ["spades-1-color hearts-1-color", "clubs-1-color"]) == BLACK
    assert dealt("counter", ["hearts-1-color spades-1-color", "clubs-1-color"]) == RED
    deal = ["hearts-1-suit spades-1-color diamonds-1-color", "clubs-1-color clubs-2-color"]
    assert dealt("counter", deal, [BLACK, RED]) == SPADES


def test_counter_sends_a_wild_to_the_fewest_cards():
    two, three = "hearts-1-color hearts-2-color", "clubs-1-color clubs-2-color clubs-3-color"
    assert dealt("counter", ["wild-2-color spades-1-color", two, three], [RED]) == CLUBS + 1
    assert dealt("counter", ["wild-2-color spades-1-color", three, two], [RED]) == CLUBS + 2


def test_forgetful_follows_counter_as_often_as_its_recall_says():
    step = wild_guess_v0.batch(4000, seed=0).reset()
    counted = act(make_agent("counter", "wild_guess"), step)
    for recall in (0, 0.6, 1):
        agreed = act(make_agent(f"forgetful:recall={recall}", "wild_guess", seed=0), step) == counted
        assert agreed.mean() == pytest.approx(recall + (1 - recall) / 2, abs=0.03)


@numba.njit
def usual_actions(games, rules, actions):
    for row in range(len(games)):
        actions[row] = usual_action(games[row], rules[0])


@pytest.mark.parametrize("players", [2, 4])
def test_the_rivals_that_the_planner_imagines_play_like_counter(players):
    games = wild_guess_v0.batch(200, num_players=players, seed=0)
    step, imagined, counter = games.reset(), np.empty(200, int), make_agent("counter", "wild_guess", players)
    for _ in range(100):
        usual_actions(games.game.games, games.game.rules, imagined)
        np.testing.assert_array_equal(imagined, act(counter, step))
        step = games.step(imagined)


def test_the_planner_calls_a_suit_that_is_not_blocked():
    deal = ["hearts-1-suit hearts-1-color hearts-2-color hearts-3-color hearts-2-suit", "diamonds-1-color " * 3]
    for block, free in (("spades", CLUBS), ("clubs", SPADES)):
        assert dealt("planner", deal, [BLACK, BLACK], [["hearts", "clubs"], ["hearts", block]]) == free


def wins(observation, agent, players, options):
    """How many of 300 copies of a position seat 0 wins against counters."""
    games = wild_guess_v0.sample_games(observation, 300, 0, num_players=players, **options)
    counter, step = make_agent("counter", "wild_guess", players, view="full"), games.current()
    ids = np.arange(300)
    agent.reset_batch(ids)
    while not games.game.games["over"].all():
        own = agent.act_batch({"observation": step.observation, "action_mask": step.action_mask}, ids)
        step = games.step(np.where(step.to_move == 0, own, act(counter, step)))
    return games.shares(ids)[:, 0].sum()


@pytest.mark.parametrize("players", [2, 3])
def test_the_search_finds_a_win_exactly_where_there_is_one(players):
    # With at most 8 turns left for seat 0, 8 detours cover every line.
    options = {"hand_size": 4, "max_turns": 12 * players}
    names = ("planner:detours=8", "counter", "forgetful:recall=0.5")
    planner, counter, wanderer = (make_agent(n, "wild_guess", players, 0, view="full", **options) for n in names)
    games = wild_guess_v0.batch(6000, num_players=players, seed=0, view="full", autoreset=False, **options)
    step = games.reset()
    while (games.game.games["turns"][games.game.games["over"] == 0] < 4 * players).any():
        step = games.step(act(counter, step))
    rows = np.flatnonzero(games.game.games["over"] == 0)
    values = planner.action_values(step.observation[rows], np.zeros(len(rows), np.uint64))
    usual, best = values[np.arange(len(rows)), act(counter, step)[rows]], values.max(axis=1)
    saved, lost = rows[(usual < 0.5) & (best > 0.5)], rows[best < 0.5]
    assert min(len(saved), len(lost)) >= 3
    for row in saved[:3]:  # only a miss on purpose or an unusual target wins these
        assert wins(step.observation[row], planner, players, options) == 300
        assert wins(step.observation[row], counter, players, options) == 0
    for row in lost[:15]:
        assert wins(step.observation[row], wanderer, players, options) == 0


@pytest.mark.parametrize(("players", "least"), [(2, 0.58), (4, 0.32)])
@pytest.mark.slow
def test_the_planner_beats_counter(players, least):
    result = evaluate("planner", "wild_guess", players, "counter", games=6000)
    assert result.ci95[1] > least
    assert result.ci95[0] > least - 0.02


def test_the_planner_survives_any_observation():
    agent, random = make_agent("planner:samples=2", "wild_guess", 3, seed=0), np.random.default_rng(0)
    games = wild_guess_v0.batch(20, num_players=3, seed=0, view="full", hand_size=5)
    step, refused, answered = games.reset(), 0, 0
    for _ in range(40):
        for observation, mask in zip(step.observation.copy(), step.action_mask, strict=True):
            spoiled = random.integers(len(observation), size=random.choice([1, 8, 200]))
            observation[spoiled] = random.integers(*random.choice([(0, 2), (0, 128), (-128, 128)]), len(spoiled))
            try:
                answered += int(mask[agent.act({"observation": observation, "action_mask": mask})])
            except InputError:
                refused += 1
        step = games.step(act(agent, step))
    assert refused + answered == 800
    assert min(refused, answered) > 100


def test_the_planner_plays_with_another_deck(tmp_path):
    deck = tmp_path / "deck.toml"
    deck.write_text(
        'blocks = [["hearts", "spades"], ["hearts", "clubs"], ["spades", "clubs"]]\n[cards]\n'
        "hearts-1-suit = 40\nspades-9-color = 40\ndiamonds-2-suit = 37\nwild-clubs-3-color = 10\n"
    )
    result = evaluate("planner", "wild_guess", 3, "random", games=90, deck=deck, hand_size=42, illegal_action="raise")
    assert result.ci95[0] > 0.5


@pytest.mark.parametrize(("players", "least"), [(2, 0.53), (3, 1 / 3), (4, 1 / 4)])
@pytest.mark.slow
def test_the_pretrained_agents_beat_counter(players, least):
    assert evaluate("pretrained:v0", "wild_guess", players, "counter", games=10_000).ci95[0] > least


@pytest.mark.parametrize(
    ("version", "recipe", "algorithm"),
    [
        ("v0", "distill/wild_guess_pretrained", "python:recipes.distill.learning:learn"),
        ("v1", "branching/wild_guess_v1", "branching"),
    ],
)
def test_the_pretrained_agents_are_small_and_come_from_their_recipes(version, recipe, algorithm):
    files = [path for path in PRETRAINED.glob("wild_guess_*") if path.stem.endswith("v1") == (version == "v1")]
    assert sum(path.stat().st_size for path in files) < 2_000_000
    for players in (2, 3, 4):
        notes = make_agent(f"pretrained:{version}", "wild_guess", players).checkpoint.notes
        config = load_config(Path(__file__).parents[2] / "recipes" / f"{recipe}_{players}.toml")
        assert (config.algorithm, config.seed) == (algorithm, notes["seed"])
        assert notes["algorithm"] == Path(recipe).parent.name
        assert config.steps <= notes["steps"] < 1.01 * config.steps


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_pretrained_agents_hold_their_own_with_small_hands(players):
    result = evaluate("pretrained:v0", "wild_guess", players, "counter", games=3000, hand_size=3)
    assert result.ci95[0] > 1 / players - 0.03
