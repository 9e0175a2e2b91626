"""No seat of Records is shown the answer, a rival's hunch or a pending estimate."""

import copy
import random

import numpy as np
import pytest

from envs.playing import MODES, advance, choose, everything, is_over, plain, started, trace
from guesszoo import records_v1

every_mode = pytest.mark.parametrize("mode", MODES)


def shown(env, seat):
    """All that reaches one seat."""
    agent = f"player_{seat}"
    return plain([env.observe(agent), env.infos[agent], env.rewards, env.agent_selection, env.render(), env.question])


def twins(players, me, mode, cards, steps, seed):
    """Two games that differ in all that `me` cannot know, `steps` writings into the card after `cards` cards.

    The rivals write plain numbers, so that their hunches can differ while what they announce does not.
    """
    modes = [mode if seat == me else "number" for seat in range(players)]
    envs = [records_v1.env(num_players=players, action_mode=modes, render_mode="ansi") for _ in range(2)]
    rng = random.Random(seed)
    answers, mine = ([rng.uniform(1, 3000) for _ in range(20)] for _ in range(2))
    for env in envs:
        hunches = [[rng.uniform(1, 3000) for _ in range(players)] for _ in range(20)]
        for row in range(cards + 1 if mode != "number" else 0):
            hunches[row][me] = mine[row]
        later = [rng.uniform(1, 3000) for _ in range(20)]
        env.reset(seed=seed, options={"answers": answers[:cards] + later, "hunches": hunches})
    total = 2 * players * cards + steps
    for step in range(total):
        agent = envs[0].agent_selection
        action = choose(envs[0], agent, rng)
        pending = step >= total - steps % players and agent != f"player_{me}"
        envs[0].step(action)
        envs[1].step(action + 1 if pending else action)
    return envs


def moments(players):
    return [(me, cards, steps) for me in range(players) for cards in (0, 2) for steps in range(2 * players)]


@every_mode
@pytest.mark.parametrize("players", [2, 4, *(pytest.param(count, marks=pytest.mark.slow) for count in (3, 5, 6))])
def test_changing_the_answer_hunches_and_pending_estimates_changes_nothing_a_seat_is_shown(players, mode):
    for seed, (me, cards, steps) in enumerate(moments(players)):
        one, other = twins(players, me, mode, cards, steps, seed)
        assert shown(one, me) == shown(other, me)
        tables = one.snapshot(), other.snapshot()
        assert tables[0]["answer"] != tables[1]["answer"]
        assert (tables[0]["pending"] != tables[1]["pending"]) == (steps % players > (me == 0))


@every_mode
def test_a_rivals_hunch_is_hidden_in_every_mode_of_the_rival(mode):
    envs = [records_v1.env(num_players=3, action_mode=mode, render_mode="ansi") for _ in range(2)]
    for env, (answer, rival) in zip(envs, [(50, 20), (7000, 0.3)], strict=True):
        env.reset(seed=0, options={"answers": [answer], "hunches": [[rival, rival * 2, 40]]})
    for seed in range(3):
        assert shown(envs[0], 2) == shown(envs[1], 2)
        for place, env in enumerate(envs):
            advance(env, random.Random(2 * seed + place), 1)
    assert shown(envs[0], 2) != shown(envs[1], 2)  # now the first estimates are read out


@every_mode
@pytest.mark.slow
def test_resample_rests_on_nothing_that_the_seat_cannot_know(mode):
    for seed, (me, cards, steps) in enumerate(moments(3)):
        one, other = (env.resample(f"player_{me}", seed) for env in twins(3, me, mode, cards, steps, seed))
        assert everything(one) == everything(other)
        assert trace(one) == trace(other)


@every_mode
@pytest.mark.parametrize("honest", [False, True])
def test_resample_keeps_what_the_seat_is_shown_and_draws_the_rest_afresh(mode, honest):
    options = {"num_players": 3, "action_mode": mode, "honest": honest, "render_mode": "ansi", "knowledge": "gaussian"}
    env, rng = started(records_v1, options), random.Random(0)
    for turn in range(10**6):
        seat, before = turn // 2 % 3, everything(env)
        twin = env.resample(f"player_{seat}", turn + 1)
        assert everything(env) == before
        assert shown(twin, seat) == shown(env, seat)
        assert twin.state_space.contains(twin.state())
        if is_over(env):
            break
        old, new = env.snapshot(), twin.snapshot()
        assert all(new[key] == old[key] for key in ("first", "last", "positions"))
        assert new["answer"] != old["answer"] or mode == "number"
        for other, (was, now) in enumerate(zip(old["pending"], new["pending"], strict=True)):
            assert was == now if other == seat else was != now or now == old["hunches"][other]
        if mode != "number":
            kept = [was == now for was, now in zip(old["hunches"], new["hunches"], strict=True)]
            assert kept == [honest or other == seat for other in range(3)]
        advance(env, rng, 1)


def test_after_a_resample_a_rival_revises_from_its_new_hunch():
    env = records_v1.env(num_players=2)
    env.reset(seed=0)
    for _ in range(2):
        env.step([0.0])
    twin = env.resample("player_0", 1)
    before = twin.snapshot()
    for _ in range(2):
        twin.step([0.0])
    middles = [(table["first"][0] * table["hunches"][1]) ** 0.5 for table in (before, env.snapshot())]
    new, old = (abs(twin.snapshot()["last"]["second"][1] / middle - 1) for middle in middles)
    assert new < 0.03 < old


def test_resample_draws_future_questions_afresh():
    env = started(records_v1, {})
    tables = [copy.deepcopy(env), *(env.resample("player_0", seed) for seed in (1, 2, 3))]
    assert len({advance(table, random.Random(0), 8).question.text for table in tables}) == 4


def test_a_resampled_answer_lies_around_the_hunch_whatever_was_announced():
    env = records_v1.env(num_players=2, knowledge={"model": "gaussian", "scale": 0.2, "bias": 0.1})
    env.reset(seed=0, options={"answers": [5], "hunches": [[1000, 7]]})
    env.step(0.0)
    env.step(-1.0)
    errors = np.log10([1000 / env.resample("player_0", seed).snapshot()["answer"] for seed in range(400)])
    assert (errors.mean(), errors.std()) == pytest.approx((0.1, 0.2), abs=0.035)


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "number"])
@pytest.mark.parametrize("knowledge", ["human", "gaussian"])
def test_observations_do_not_depend_on_the_answers_magnitude(tmp_path, mode, knowledge):
    rng = random.Random(0)
    digits, traces = [f"{rng.uniform(1, 10):.{rng.choice([0, 2, 6])}f}" for _ in range(60)], []
    for exponents in ([0] * 60, [rng.randint(-20, 20) for _ in range(60)]):
        rows = [f"Q{rng.random()},{number}e{exponent}" for number, exponent in zip(digits, exponents, strict=True)]
        (tmp_path / "bank.csv").write_text("\n".join(["question,answer", *rows]))
        options = {"questions": tmp_path / "bank.csv", "action_mode": mode, "knowledge": knowledge, "reward": "margin"}
        games = [trace(started(records_v1, options, seed)) for seed in range(4)]
        traces.append([step[:-1] for game in games for step in game])  # infos give the last answer
    assert traces[0] == traces[1]
