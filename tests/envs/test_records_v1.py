"""The `relative` modes and the questions' spreads, against a plain-Python reading of the manual."""

import math
import random
import statistics

import numpy as np
import pytest

from envs.records_oracle import moves
from guesszoo import game_class, records_v0, records_v1
from guesszoo.errors import InputError
from guesszoo.records.modes import MODES
from guesszoo.replay import make_record, snapshots

SPREADS = (1.01, 1.25, 2, 4)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    path = tmp_path_factory.mktemp("bank") / "bank.csv"
    path.write_text("question,answer,spread\n" + "".join(f"{s},{1900 + n},{s}\n" for s in SPREADS for n in range(15)))
    return path


def scale_of(table):
    return math.log2(float(table["question"]))


def ratio(number, base, scale):
    return min(max(math.log10(number / base) / scale, -3), 3)


def errors(cards, kind, seat):
    """The mean signed error, the mean error, and the last error."""
    each = [ratio(card[kind][seat], card["answer"], scale_of(card)) for card in cards] or [0]
    return statistics.fmean(each), statistics.fmean(map(abs, each)), abs(each[-1])


def median_spread_and_unit(table, cards, me):
    heard = [ratio(first, table["hunches"][me], scale_of(table)) for first in table["first"]]
    heard[me] = 0
    median = statistics.median(heard)
    gaps = [abs(each - median) for each in heard]
    spread = statistics.median_high(gaps)
    unit = (spread + errors(cards, "hunch", me)[1]) / 2 if cards else spread or max(gaps) / 2 or 0.005
    return median, spread, unit


def squashed(value):
    return 4 * value / (4 + abs(value))


def compared(x, y):
    return 2 * (x - y) / (x + y) if x + y else 0


def expected_observation(table, cards, me):
    count, positions, second = len(table["positions"]), table["positions"], table["phase"] == "second"
    median, spread, unit = median_spread_and_unit(table, cards, me) if second else (0, 0, math.inf)
    hunch_bias, error, _ = errors(cards, "hunch", me)

    def heard(seat):
        return ratio(table["first"][seat], table["hunches"][me], scale_of(table)) if second else 0

    def record(seat):
        bias, first, _ = errors(cards, "first", seat)
        return [
            squashed(bias / (error or 1e-6)),
            compared(first, error),
            compared(errors(cards, "second", seat)[1], error),
        ]

    seen = [not second, second, 0, squashed(len(cards) / 8), squashed((39 - max(positions)) / 8) / 2]
    seen += [squashed((positions[me] - max(positions[:me] + positions[me + 1 :])) / 8)]
    seen += [{"low": -1, "high": 1}.get(table["sureness"][me], 0), compared(error, 0.3) if cards else 0]
    seen += [hunch_bias / (error or 1), *record(me), compared(unit, 0.3) if second else 0, spread / unit]
    seen += [squashed(-median / unit), squashed((-median - hunch_bias) / unit), heard(me)]
    for rival in ((me + place) % count for place in range(1, count)):
        bias, _, last = errors(cards, "first", rival)
        seen += [1, squashed((heard(rival) - median) / unit), squashed((heard(rival) - median - bias) / unit)]
        seen += [*record(rival), compared(last, error), squashed((positions[rival] - positions[me]) / 8)]
    return seen + [0] * 8 * (6 - count)


@pytest.mark.parametrize("players", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("mode", ["relative", "relative_discrete"])
def test_actions_become_estimates_and_estimates_become_observations(players, mode, bank):
    rng, cards = random.Random(players), []
    env = records_v1.parallel_env(num_players=players, action_mode=mode, questions=bank, knowledge={"exact": 0})
    observations, _ = env.reset(seed=players)
    while env.agents:
        table, steps = env.snapshot(), [rng.randrange(41) for _ in env.agents]
        for seat, agent in enumerate(env.agents):
            seen = observations[agent] if mode == "relative" else observations[agent]["observation"]
            np.testing.assert_allclose(seen, expected_observation(table, cards, seat), atol=2e-3)
            assert env.observation_space(agent).contains(observations[agent])
        sizes = [step / 20 - 1 for step in steps]
        actions = steps if mode == "relative_discrete" else [[size] for size in sizes]
        observations, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        after = env.snapshot()
        for seat, size in enumerate(sizes):
            if table["phase"] == "first":
                written, shift, rounding = after["first"][seat], 2 * size**3, max(abs(size**3) / 4, 0.001)
            else:
                median, _, unit = median_spread_and_unit(table, cards, seat)
                written, shift, rounding = (
                    after["last"]["second"][seat],
                    median + (size + 2 * size**3) * unit,
                    unit / 15,
                )
            assert math.log10(written / table["hunches"][seat]) / scale_of(table) == pytest.approx(shift, abs=rounding)
        if table["phase"] == "second":
            assert after["last"]["points"] == moves(table["answer"], after["last"]["second"])
            cards.append(after["last"] | {"hunch": table["hunches"]})
    assert len({card["question"] for card in cards}) > 2


def test_the_spaces_are_the_same_for_every_table():
    envs = [records_v1.env(num_players=players, finish=finish) for players in range(2, 7) for finish in (1, 39, 100)]
    assert all(env.observation_space("player_0") == envs[0].observation_space("player_0") for env in envs)
    assert all(env.action_space("player_0") == envs[0].action_space("player_0") for env in envs)


def hunch_errors(games):
    games.reset()
    tables = [games.snapshot(row) for row in range(games.num_envs)]
    sizes = {spread: [] for spread in SPREADS}
    for table in tables:
        sizes[float(table["question"])] += [abs(math.log10(hunch / table["answer"])) for hunch in table["hunches"]]
    return {spread: statistics.median(each) for spread, each in sizes.items()}


def test_a_hunch_is_typically_off_by_its_questions_spread(bank):
    for spread, error in hunch_errors(records_v1.batch(1500, questions=bank, seed=0)).items():
        assert error == pytest.approx(math.log10(spread), rel=0.2)


def test_version_0_ignores_spreads(bank):
    for error in hunch_errors(records_v0.batch(1500, questions=bank, seed=0)).values():
        assert error == pytest.approx(math.log10(2), rel=0.2)


def test_the_size_of_an_answer_changes_no_observation(tmp_path):
    seen = []
    for answer in (1.903, 1903, 1.903e9):
        (path := tmp_path / f"{answer}.csv").write_text(f"question,answer,spread\nWhen?,{answer},1.01\n")
        games = records_v1.batch(20, questions=path, seed=0)
        games.reset()
        seen.append([games.step(np.full((20, 4, 1), 0.3)).observation for _ in range(9)])
    np.testing.assert_allclose(seen[1], seen[0], atol=5e-3)
    np.testing.assert_allclose(seen[2], seen[0], atol=5e-3)


def test_a_spread_that_is_no_factor_is_refused(tmp_path):
    (path := tmp_path / "bank.csv").write_text("question,answer,spread\nWhen?,1903,0.05\nHow many?,3,\n")
    with pytest.raises(InputError, match=r"line 2.*the spread is 0.05, but must be a factor"):
        records_v1.env(questions=path)
    assert len(records_v0.env(questions=path).game.bank) == 2


def test_the_bare_name_is_the_newest_version_and_version_0_keeps_its_defaults():
    assert game_class("records") is records_v1.GAME
    old, spelled_out = records_v0.env(questions=None), records_v1.env(**records_v1.GAME.defaults_of(0))
    for env in (old, spelled_out):
        env.reset(seed=3)
    assert old.snapshot() == spelled_out.snapshot()
    assert (old.metadata["name"], records_v1.raw_env.metadata["name"]) == ("records_v0", "records_v1")


@pytest.mark.parametrize("module", [records_v0, records_v1])
def test_a_record_names_its_version_and_keeps_the_spreads(module):
    env, actions = module.env(), [0.3] * 40
    env.reset(seed=1)
    for action in actions:
        env.step([action])
    assert list(snapshots(make_record(env.metadata["name"], 1, actions)))[-1] == env.snapshot()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("hunch", [0.001, 1000, 1e9])
def test_a_forfeit_announces_the_hunch_and_then_comes_last(mode, hunch):
    env = records_v1.env(num_players=3, action_mode=[mode, "number", "continuous"])
    env.reset(seed=0, options={"answers": [1000], "hunches": [[hunch, 1, 1e12]]})
    for _ in range(2):
        for action in (env.game.forfeit(0, 0, mode), [-1e20], [1.0]):
            env.step(action)
    last = env.snapshot()["last"]
    assert (last["first"][0], last["points"]) == (hunch, [1, 2, 3])


def test_a_calendar_year_is_shown_without_a_comma_or_a_unit(tmp_path):
    (path := tmp_path / "bank.csv").write_text("question,answer,unit\nWhen?,1903,year\n")
    env = records_v1.text_env(num_players=2, questions=path, render_mode="ansi")
    env.reset(seed=0)
    for reply in ("1900", "1910") * 3:
        env.step(reply)
    shown = env.observe("player_0") + env.render()
    assert "The true value was 1903." in shown
    assert "1,9" not in shown
