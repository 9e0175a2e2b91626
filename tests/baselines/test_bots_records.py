"""The scripted bots of Records."""

import numpy as np
import pytest

from guesszoo import records_v0
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate, paired_difference

UNEVEN = {"model": "gaussian", "scale": [0.1, 0.2, 0.5], "bias": [0.0, -0.2, 0.1]}


def revision(name, hunches, seat=0, **options):
    """The second estimate that a bot writes on the first card, after everybody announced their hunch."""
    env = records_v0.env(num_players=len(hunches), honest=True, **options)
    env.reset(seed=0, options={"answers": [100], "hunches": [hunches]})
    action = make_agent(name, "records", len(hunches), **options).act(env.observe(f"player_{seat}"))
    return hunches[seat] * 100 ** float(action[0])


def misses(names, cards, lie=0.0, games=1000, **options):
    """Each bot's log10 errors in seat 0 on the last of these cards. Seat 1 announces `10 ** lie` times its hunch."""
    batch = records_v0.batch(games, num_players=3, seed=0, autoreset=False, **options)
    batch.reset()
    first = np.zeros((games, 3, 1))
    first[:, 1] = lie / 2
    for _ in range(cards - 1):
        batch.step(first)
        batch.step(np.zeros_like(first))
    observations = batch.step(first).observation[:, 0]
    truth = np.log10(batch.game.games["answer"] / batch.game.games["value"][:, 0, 0])
    agents = [make_agent(name, "records", 3, **options) for name in names]
    for agent in agents:
        agent.reset_batch(np.arange(games))
    return [2 * agent.act_batch(observations, np.arange(games))[:, 0] - truth for agent in agents]


@pytest.mark.parametrize(
    ("name", "hunches", "expected"),
    [
        ("stubborn", [10, 100, 8000], 10),
        ("mean", [10, 100, 8000], 200),
        ("median", [10, 100, 8000], 100),
        ("median", [100, 400, 10, 8000], 200),
        ("median", [100, 100, 10, 100], 100),
        ("median:factor=1.3", [10, 100, 8000], 130),
    ],
)
def test_the_simple_revisions(name, hunches, expected):
    assert revision(name, hunches) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "factor"),
    [(name, 1) for name in ("stubborn", "mean", "median:factor=2", "bayes", "skeptic", "tactician")]
    + [("bluffer", 0.03), ("bluffer:factor=20", 20)],
)
def test_only_the_bluffer_announces_something_other_than_its_hunch(name, factor):
    env = records_v0.env()
    env.reset(seed=0)
    assert 100 ** float(make_agent(name, "records").act(env.observe("player_0"))[0]) == pytest.approx(factor, rel=1e-5)


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.parametrize("bias", [0, -0.2])
def test_bayes_is_the_geometric_mean_less_the_bias_under_gaussian(players, bias):
    hunches = [120, 35, 410, 90, 1500, 60][:players]
    expected = 10 ** (np.log10(hunches).mean() - bias)
    for seat in range(players):
        estimate = revision("bayes", hunches, seat, knowledge={"model": "gaussian", "bias": bias})
        assert estimate == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seat", range(3))
def test_bayes_weighs_seats_by_precision(seat):
    hunches = [120, 35, 410]
    expected = 10 ** np.average(np.log10(hunches) - UNEVEN["bias"], weights=np.power(UNEVEN["scale"], -2))
    assert revision(f"bayes:seat={seat}", hunches, seat, knowledge=UNEVEN) == pytest.approx(expected, rel=1e-5)


def test_bayes_works_out_its_seat():
    told, untold, mean = (e.std() for e in misses(["bayes:seat=0", "bayes", "mean"], 7, knowledge=UNEVEN))
    assert told == pytest.approx(np.sum(np.power(UNEVEN["scale"], -2)) ** -0.5, rel=0.07)
    assert untold < 1.15 * told < 0.6 * mean


def test_bayes_learns_the_bias_of_a_game():
    knowledge = {"model": "gaussian", "scale": 0.1, "bias_range": 0.6}
    (early,), (late,) = (misses(["bayes"], cards, knowledge=knowledge) for cards in (1, 6))
    assert early.std() > 0.3
    assert late.std() < 0.07  # a known bias would leave 0.058


def test_bayes_is_nearer_than_mean_and_median_among_human_hunches():
    bayes, *simple = (np.abs(errors).mean() for errors in misses(["bayes", "mean", "median"], 5, games=3000))
    assert bayes < 0.95 * min(simple)


def test_the_skeptic_discounts_an_outlier():
    hunches = [100, 110, 90, 50_000]
    assert revision("bayes", hunches, knowledge="gaussian") > 450
    assert 100 < revision("skeptic", hunches, knowledge="gaussian") < 130


@pytest.mark.parametrize("lie", [-1.5, 0.7])
def test_the_skeptic_discounts_a_rival_who_has_misled(lie):
    (first,) = misses(["skeptic"], 1, lie, knowledge="gaussian")
    later, fooled = misses(["skeptic", "bayes"], 7, lie, knowledge="gaussian")
    assert fooled.mean() == pytest.approx(lie / 3, abs=0.02)
    assert abs(later.mean()) < 0.03 < abs(first.mean()) / 3


def test_the_tactician_lands_just_beside_a_rival_whom_it_knows():
    """Against one rival who writes half its hunch, the best number lies just on the answer's side of that."""
    games = records_v0.batch(200, num_players=2, seed=0, honest=True, knowledge="gaussian", autoreset=False)
    agent, ids, step = make_agent("tactician", "records", 2, knowledge="gaussian"), np.arange(200), games.reset()
    agent.reset_batch(ids)
    for _ in range(7):
        seen = step.observation[:, 0]
        own = agent.act_batch(seen, ids)
        step = games.step(np.stack([own, np.full_like(own, -0.3 / 2)], axis=1))
    rival_hunch = seen[:, agent.layout.slices["first_estimates"]][:, 1]
    landing, centre = rival_hunch - 0.3, rival_hunch / 2
    toward_centre = (2 * own[:, 0] - landing) * np.sign(centre - landing)
    assert (toward_centre > 0).mean() > 0.95
    assert np.median(toward_centre / abs(centre - landing)) < 0.7


@pytest.mark.parametrize(
    ("better", "worse", "against"),
    [("tactician", "bayes", "mean"), ("bluffer", "tactician", "human"), ("skeptic", "bayes", "bluffer")],
)
def test_the_ladder(better, worse, against):
    results = (evaluate(name, "records", 4, against, games=3000) for name in (better, worse))
    assert paired_difference(*results).ci95[0] > 0


@pytest.mark.parametrize("name", ["bayes", "skeptic", "tactician"])
@pytest.mark.parametrize("knowledge", [{"scale": 0}, {"scale": [0, 3, 1], "tails": 1, "question_sd": 2, "bias": 3}])
def test_extreme_models_and_observations_give_proper_actions(name, knowledge):
    agent, ids = make_agent(name, "records", 3, knowledge=knowledge), np.arange(200)
    agent.reset_batch(ids)
    random = np.random.default_rng(0)
    for _ in range(4):
        observations = random.uniform(agent.layout.low, agent.layout.high, (200, agent.layout.size))
        assert (np.abs(agent.act_batch(observations, ids)) <= 1).all()
