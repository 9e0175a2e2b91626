"""Seeded games of Records, played side by side with the plain-Python oracle."""

import math
import random
from decimal import Decimal

import numpy as np
import pytest

from envs import payoffs
from envs.records_oracle import Records, moves, title
from guesszoo import records_v0
from guesszoo.records.modes import GRID

pytestmark = pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")


def twelve_digits(number):
    return float(f"{number:.11e}")


def near(answer, rng):
    """Estimates that tie, or all but tie, on paper: the answer plus or minus a few of one unit."""
    answer = Decimal(repr(answer))
    unit = Decimal(rng.choice([1, 3, 7])).scaleb(answer.adjusted() - rng.choice([-1, 0, 1, 2, 5, 11]))
    return lambda: twelve_digits(answer + rng.randint(-3, 3) * unit)


@pytest.mark.parametrize("players", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("reward", ["win", "margin"])
def test_every_card_is_scored_by_the_rulebook(players, reward):
    rng, count = random.Random(players), 200
    games = records_v0.batch(count, num_players=players, action_mode="number", reward=reward, seed=1, autoreset=False)
    games.reset()
    layout, oracles = games.state_layout(), [Records(players) for _ in range(count)]
    questions = [[] for _ in range(count)]
    while running := [row for row, oracle in enumerate(oracles) if not oracle.winners]:
        answers = games.state()[:, layout["answer"].start].tolist()
        first = games.step(np.array(answers)[:, None].repeat(players, 1))
        assert not first.rewards.any()  # exactly right, but first estimates score nothing
        actions, expected = np.zeros((count, players)), []
        for row in running:
            oracle, estimate = oracles[row], near(answers[row], rng)
            questions[row].append(games.game.games["question"][row] // 3)
            actions[row] = estimates = [estimate() for _ in range(players)]
            moved = oracle.score(answers[row], estimates)
            rewards = payoffs.win(players, oracle.winners) if reward == "win" else payoffs.margin(moved)
            expected.append([bool(oracle.winners), *oracle.positions, *rewards])
        step = games.step(actions[:, :, None])
        got = np.column_stack([step.terminated, games.state()[:, layout["positions"]], step.rewards])
        np.testing.assert_allclose(got[running], expected, atol=1e-12)
        assert not step.truncated.any()
        assert not np.delete(step.rewards, running, axis=0).any()
    for row, oracle in enumerate(oracles):
        end = games.snapshot(row)
        assert (end["winners"], end["cards_used"], end["reader"]) == (oracle.winners, oracle.cards, oracle.reader)
        assert end["titles"] == [title(space) for space in oracle.positions]
        assert len(set(questions[row])) == oracle.cards  # a card is set aside
    assert any(len(oracle.winners) > 1 for oracle in oracles)


def test_numbers_of_any_size_and_sign_compare_as_on_paper():
    rng, count = random.Random(0), 40

    def any_number():
        digits = rng.choice([1, 2, 12])
        exponent = rng.choice([rng.randint(-3, 3), rng.randint(-30, 27), rng.randint(-290, -30)])
        return rng.choice([1, 1, -1, 0]) * float(f"{rng.uniform(1, 9.4):.{digits - 1}f}e{exponent}")

    games = records_v0.batch(count, num_players=4, action_mode="number", seed=0)
    for _ in range(150):
        answer = any_number()
        close = near(answer, rng)
        actions = []
        for _ in range(count):
            other = rng.choice([any_number, close])()
            mirrored = twelve_digits(2 * Decimal(repr(answer)) - Decimal(repr(other)))
            actions.append(rng.sample([other, mirrored, -other, close(), close(), any_number()], 4))
        games.reset(options={"answers": [answer]})
        games.step(actions)
        games.step(actions)
        positions = games.state()[:, games.state_layout()["positions"]].tolist()
        for estimates, moved in zip(actions, positions, strict=True):
            assert moved == moves(answer, estimates), (answer, estimates)


def roundness(number):
    """1 for a number like 200, 2/3 like 250, 1/3 like 230, else 0."""
    digits = Decimal(f"{number:.13e}").scaleb(2 - Decimal(f"{number:.13e}").adjusted())
    return sum(digits % step == 0 for step in (100, 50, 10)) / 3


def ratio(number, base):
    return min(max(math.log10(number / base), -3), 3)


def expected_segments(table, cards, me):
    """A seat's observation, from a snapshot and the cards scored so far, each a snapshot's `last` with hunches."""
    count, hunch = len(table["positions"]), table["hunches"][me]
    order = [(me + place) % count for place in range(count)]

    def summary(kind, seat):
        errors = [ratio(card[kind][seat], card["answer"]) for card in cards] or [0]
        return sum(errors) / len(errors), sum(map(abs, errors)) / len(errors), errors[-1]

    seen = {
        "phase": [table["phase"] == phase for phase in ("first", "second", "over")],
        "cards_used": [len(cards) / 39],
        "sureness": [table["sureness"][me] == level for level in ("low", "middle", "high", "unknown")],
        "hunch_mantissa": [math.log10(hunch) % 1],
        "hunch_roundness": [roundness(hunch)],
        "first_estimates": [ratio(table["first"][seat], hunch) if table["first"] else 0 for seat in order],
        "first_roundness": [roundness(table["first"][seat]) if table["first"] else 0 for seat in order],
        "positions": [table["positions"][seat] / 39 for seat in order],
    }
    for prefix, kind, seat in [("", "hunch", me)] + [
        (f"seat{place}_", kind, seat) for place, seat in enumerate(order) for kind in ("first", "second")
    ]:
        bias, error, last = summary(kind, seat)
        seen |= {f"{prefix}{kind}_bias": [bias], f"{prefix}{kind}_error": [error], f"{prefix}last_{kind}": [last]}
    for place, seat in enumerate(order):
        moved = [abs(ratio(card["second"][seat], card["first"][seat])) for card in cards] or [0]
        seen[f"seat{place}_moved"] = [sum(moved) / len(moved)]
    return seen


def written(table, seat, mode, action):
    """The number that an action stands for."""
    hunch = table["hunches"][seat]
    if mode == "discrete" and action >= len(GRID):
        return table["first"][(seat + action - len(GRID)) % len(table["first"])] if table["first"] else hunch
    shift = GRID[action] if mode == "discrete" else 2 * min(max(action, -1), 1)
    return float(f"{hunch * 10**shift:.2e}") if shift else hunch


@pytest.mark.parametrize("players", [2, 3, 4, 5, 6])
@pytest.mark.parametrize(
    "options",
    [
        {"action_mode": "continuous", "knowledge": "human"},
        {"action_mode": "discrete", "knowledge": "human"},
        {"action_mode": "discrete", "knowledge": "gaussian", "honest": True},
    ],
    ids=["continuous", "discrete", "honest"],
)
def test_actions_become_estimates_and_estimates_become_observations(players, options):
    rng, count, mode = random.Random(players), 3, options["action_mode"]
    games = records_v0.batch(count, num_players=players, seed=players, **options)
    step, layout = games.reset(), games.observation_layout()
    standing = records_v0.batch(count, num_players=players, autoreset=False, **options)
    standing.reset(games.seeds)
    oracles, cards = [Records(players) for _ in range(count)], [[] for _ in range(count)]

    def choose():
        if mode == "continuous":
            return rng.choice([0.0, rng.gauss(0, 0.1), rng.uniform(-1.2, 1.2)])
        return rng.choice([rng.randrange(len(GRID)), len(GRID) + rng.randrange(players)])

    def check(observations, row):
        table = standing.snapshot(row)
        for seat in range(players):
            segments = expected_segments(table, cards[row], seat)
            expected = [value for name in layout for value in segments[name]]
            assert np.abs(observations[seat] - expected).max() < 2e-6, (table, seat)

    while running := [row for row, oracle in enumerate(oracles) if not oracle.winners]:
        before = {row: standing.snapshot(row) for row in running}
        actions = [[choose() for _ in range(players)] for _ in range(count)]
        for row in running:
            check(step.observation[row], row)
            if mode == "discrete":
                assert (step.action_mask[row] == [True] * len(GRID) + [bool(before[row]["first"])] * players).all()
        step, _ = games.step(actions), standing.step(actions)
        for row, table in before.items():
            numbers = [written(table, seat, mode, action) for seat, action in enumerate(actions[row])]
            after = standing.snapshot(row)
            masked = [mode == "discrete" and not table["first"] and action >= len(GRID) for action in actions[row]]
            assert step.illegal[row].tolist() == masked
            if table["phase"] == "first":
                assert after["first"] == pytest.approx(numbers, rel=1e-14)
                continue
            assert after["last"]["second"] == pytest.approx(numbers, rel=1e-14)
            assert after["last"]["points"] == oracles[row].score(table["answer"], numbers)
            assert not options.get("honest") or table["first"] == table["hunches"]
            cards[row].append({**after["last"], "hunch": table["hunches"]})
            if oracles[row].winners:
                check(step.final_observation[step.terminated[:row].sum()], row)
