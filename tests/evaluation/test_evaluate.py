import json

import numpy as np
import pytest

from guesszoo.errors import InputError
from guesszoo.modules import game_module
from guesszoo.seeds import spread
from guesszoo_baselines import make_agent
from guesszoo_evaluation import evaluate, match, paired_difference
from guesszoo_evaluation.design import Match, Schedule
from guesszoo_evaluation.intervals import mean_interval


def play_by_hand(game, names, seed, **options):
    agents = [make_agent(name, game, len(names)) for name in names]
    options |= {key: [agent.needs[key] for agent in agents] for key in agents[0].needs}
    env, decisions = game_module(game).env(num_players=len(names), **options), 0
    env.reset(seed=seed)
    while not (env.last()[2] or env.last()[3]):
        env.step(agents[env.possible_agents.index(env.agent_selection)].act(env.last()[0]))
        decisions += 1
    return env.game.shares(np.array([0]))[0], decisions


@pytest.mark.parametrize(
    ("game", "agent", "against"), [("records", "median", "mean"), ("wild_guess",) + ("counter",) * 2]
)
def test_each_deal_is_played_from_every_seat_as_the_env_would(game, agent, against):
    result = evaluate(agent, game, 3, against, games=14, seed=5, replay_deals=True)
    played = [
        [play_by_hand(game, [agent if s == seat else against for s in range(3)], deal) for seat in range(3)]
        for deal in spread(5, 5).tolist()
    ]
    shares = np.array([[deal[seat][0][seat] for seat in range(3)] for deal in played])
    assert result.games == 15
    assert result.scores == pytest.approx(shares.mean(axis=1))
    assert result.win_rate_by_seat == pytest.approx(shares.mean(axis=0))
    assert result.decisions == sum(count for deal in played for _, count in deal)


def test_the_result_depends_on_the_seed_but_not_on_the_batch(monkeypatch):
    first = evaluate("forgetful", "wild_guess", against="random", games=300)
    monkeypatch.setattr(match, "_ROWS", 7)
    assert evaluate("forgetful", "wild_guess", against="random", games=300) == first
    assert evaluate("forgetful", "wild_guess", against="random", games=300, seed=1).decisions != first.decisions


def test_a_result_says_which_bank_the_bare_name_stood_for():
    options = evaluate("median", "records", games=4, knowledge={"tails": float("inf")}).to_dict()["options"]
    assert (options["questions"], options["spreads"], options["num_players"]) == ("v1", True, 4)
    assert json.dumps(options, allow_nan=False)


def test_truncated_games_are_counted_and_won_by_nobody():
    result = evaluate("counter", "wild_guess", games=40, max_turns=5)
    assert (result.truncated, result.win_rate, result.illegal) == (40, 0, 0)
    assert result.ci95[0] == 0
    assert 0.1 < result.ci95[1] < 0.25


def test_only_the_agents_own_illegal_moves_count(rogues):
    cheat = f"{rogues}:fault=illegal"
    assert evaluate(cheat, "wild_guess", games=6).illegal == 6
    assert evaluate("counter", "wild_guess", against=cheat, games=6).illegal == 0


@pytest.mark.parametrize("rate", [0.0, 0.02, 0.5, 1.0])
@pytest.mark.parametrize("deals", [1, 10, 200])
def test_the_interval_covers_even_with_few_deals_and_extreme_rates(rate, deals):
    scores = np.random.default_rng(0).binomial(1, rate, (400, deals)).astype(float)
    low, high = np.array([mean_interval(row) for row in scores]).T
    assert ((low <= rate) & (rate <= high)).mean() >= 0.92
    assert ((low >= 0) & (low <= scores.mean(axis=1)) & (scores.mean(axis=1) <= high) & (high <= 1)).all()
    assert (high - low).max() < 2 / np.sqrt(deals)


def test_a_paired_difference_is_sharper_than_two_intervals():
    high, low = (evaluate(f"median:factor={factor}", "records", games=800) for factor in (1.2, 1.15))
    gap = paired_difference(high, low)
    assert gap.mean == pytest.approx(high.win_rate - low.win_rate)
    assert np.ptp(gap.ci95) < 0.8 * np.hypot(np.ptp(high.ci95), np.ptp(low.ci95))
    with pytest.raises(InputError, match="differ in seed"):
        paired_difference(high, evaluate("median", "records", games=800, seed=1))


def test_json_is_one_document_even_if_the_agent_prints(cli, rogues):
    status, out, err = cli(
        "evaluate", f"{rogues}:fault=chatter", "--game=wild_guess", "--games=4", "--set=max_turns=3", "--json"
    )
    assert (status, json.loads(out)["truncated"], "thinking" in err) == (0, 4, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["conter"], "did you mean 'counter'"),
        (["counter", "--games=0"], "games must be"),
        (["counter", "--games=1000000000"], "games must be"),
        (["counter", "--set=max_turns=2000000000"], "max_turns can be at most 1,000,000"),
        (["counter", "--players=5"], "num_players must be"),
        (["counter", "--set=seed=1"], "unknown option 'seed'"),
        (["counter", "--set=view=table"], "counter plays with view='recall', not 'table'"),
    ],
)
def test_mistakes_exit_with_status_2(cli, arguments, message):
    status, out, err = cli("evaluate", *arguments, "--game=wild_guess")
    assert (status, out) == (2, "")
    assert message in err


def test_a_list_of_rivals_sits_in_order_after_the_agent_on_fresh_deals():
    names = ["median", "mean", "stubborn"]
    result = evaluate(names[0], "records", 3, names[1:], games=9, seed=5, replay_deals=False)
    by_hand = [
        play_by_hand("records", np.roll(names, game).tolist(), deal)[0][game % 3]
        for game, deal in enumerate(spread(5, 9).tolist())
    ]
    assert result.scores == pytest.approx(by_hand)
    assert evaluate("median", "records", against=["wary"] * 3, games=200) == evaluate("median", "records", games=200)


def test_every_rival_in_a_list_gets_equally_many_seats():
    both = evaluate("counter", "wild_guess", against=["random", "counter"], games=2000)
    assert both.scores[::2].mean() > 0.85
    assert both.scores[1::2].mean() == pytest.approx(0.5, abs=0.01)


def test_knowledge_follows_an_agent_but_none_can_give_itself_any(rogues):
    def rate(agent, **more):
        return evaluate(agent, "records", against="stubborn", games=200, replay_deals=True, **more).win_rate

    expert, plain = make_agent("stubborn:knowledge.scale=0.001", "records"), make_agent("stubborn", "records")
    assert rate(expert) == rate(plain, carried={"knowledge": {"scale": 0.001}}) > 0.4
    assert rate(plain) == rate("python:rogues:expert") == pytest.approx(0.25)
    plain._carried = {"knowledge": {"scale": 0.001}}
    assert rate(plain) == pytest.approx(0.25)


def test_the_agent_can_be_kept_from_the_tables_options():
    table = {
        "game": "records",
        "against": "median:factor=3",
        "games": 400,
        "knowledge": {"model": "gaussian", "bias": -0.5},
    }
    assert evaluate("bayes", **table).win_rate > evaluate("bayes", agent_options={}, **table).win_rate


def test_knowledge_that_differs_by_seat_is_refused():
    with pytest.raises(InputError, match="differs by seat"):
        evaluate("median", "records", 2, games=2, knowledge={"scale": [0.1, 0.5]})


def test_shuffled_rivals_take_each_order_about_equally_often():
    shuffled = Match.of("records", ["human", "mean", "wary"], 2400, shuffle_rivals=True)
    lineups = Schedule(shuffled).lineups(range(2400))
    orders, counts = np.unique(lineups[::4], axis=0, return_counts=True)
    assert len(orders) == 6
    assert counts.min() > 70
    assert (lineups[1::4] == np.roll(lineups[::4], 1, axis=1)).all()
