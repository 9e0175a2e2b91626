"""The exact solver against a plain search on the oracle, and the agent that plays by it."""

import copy
import pickle
import random

import numpy as np
import pytest

from envs.wild_guess_oracle import WildGuess
from guesszoo import records_v0, wild_guess_v0
from guesszoo.errors import InputError
from guesszoo_baselines import make_agent
from guesszoo_baselines.batching import one_row
from guesszoo_baselines.wild_guess.endgame import Prover, in_endgame, solve
from guesszoo_baselines.wild_guess.proof import LOST, UNSOLVED, WON
from guesszoo_evaluation import evaluate

ODD_DECK = """
blocks = [["hearts", "spades"], ["diamonds", "clubs"], ["hearts", "diamonds"]]
[cards]
hearts-1-color = 5
diamonds-1-suit = 4
spades-12-suit = 3
clubs-4-color = 3
wild-1-color = 2
wild-spades-2-suit = 3
"""


def twin(oracle):
    other = copy.copy(oracle)
    other.guess, other.passed = [list(pile) for pile in oracle.guess], [list(pile) for pile in oracle.passed]
    other.discarded = []
    return other


def plain_search(oracle, seen):
    """For seat 0: 1000 less the turn of a forced win, as much below 0 for a forced loss, and 0 for a draw."""
    if oracle.over:
        return 0 if oracle.winner is None else (1000 - oracle.turns) * (1 - 2 * oracle.winner)
    if (key := repr((oracle.guess, oracle.passed, oracle.turns))) not in seen:
        values = [plain_search(after(oracle, action), seen) for action in oracle.legal()]
        seen[key] = min(values) if oracle.to_move else max(values)
    return seen[key]


def after(oracle, action):
    (later := twin(oracle)).step(action)
    return later


def endgames(count, hand_size, turns_to_go, **options):
    """Envs after random play, when every card has just become known, each with an oracle in the same position."""
    for seed in range(count):
        chance, max_turns = random.Random(seed), 2 * hand_size + 1 + seed % turns_to_go
        env = wild_guess_v0.env(hand_size=hand_size, max_turns=max_turns, view="full", **options)
        env.reset(seed=seed)
        oracle = WildGuess(env.snapshot()["guess"], env.snapshot()["blocks"], max_turns)
        while not oracle.over and oracle.turns < 2 * hand_size:
            env.step(action := chance.choice(oracle.legal()))
            oracle.step(action)
        if not oracle.over:
            yield env, oracle


def play_on(games, names, turns):
    step, ids, agents = (
        games.current(),
        np.arange(len(games)),
        [make_agent(n, "wild_guess", view="full") for n in names],
    )
    for agent in agents:
        agent.reset_batch(ids)
    for turn in range(turns):
        seen = {"observation": step.observation, "action_mask": step.action_mask}
        step = games.step(agents[turn % 2].act_batch(seen, ids))
    return games


@pytest.mark.parametrize(("deck", "hand_size"), [(None, 3), (None, 5), (ODD_DECK, 4), (ODD_DECK, 10)])
def test_verdicts_turns_and_moves_agree_with_a_plain_search(tmp_path, deck, hand_size):
    if deck:
        (path := tmp_path / "deck.toml").write_text(deck)
    verdicts = set()
    for env, oracle in endgames(44, hand_size, 11, deck=deck and path):
        seen = {}
        value, solution = plain_search(oracle, seen), solve(env, budget=20_000)
        verdicts.add(solution.verdict)
        assert solution.verdict == ("won" if value > 0 else "lost" if value < 0 else "drawn")
        assert solution.turns == (1000 - abs(value) - oracle.turns if value else None)
        if value > 0:
            assert plain_search(after(oracle, solution.action), seen) == value
        assert solve(env, budget=3).verdict in ("unsolved", solution.verdict)
    assert verdicts == {"won", "lost", "drawn"}


def test_nearly_every_position_at_turn_30_is_solved_and_a_small_budget_never_guesses():
    games = wild_guess_v0.batch(300, seed=0, autoreset=False, view="full")
    games.reset()
    play_on(games, ["counter", "counter"], 30)
    positions = games.game.games[in_endgame(games.game.games)]
    proofs, hasty = Prover(games.game)(positions, 0), Prover(games.game, 100)(positions, 0)
    assert (proofs["verdict"] != UNSOLVED).mean() >= 0.99
    decided = hasty["verdict"] != UNSOLVED
    assert 0.1 < decided.mean() < 0.9
    assert (hasty["positions"] <= 100).all()
    np.testing.assert_array_equal(hasty[["verdict", "turns"]][decided], proofs[["verdict", "turns"]][decided])
    others = Prover(games.game)(positions[decided], 1)
    np.testing.assert_array_equal(others["verdict"] == WON, hasty["verdict"][decided] != WON)


@pytest.mark.parametrize("budget", [30, 2000])
def test_the_agent_wins_a_proven_win_in_time_against_every_defence(budget):
    def always_wins(env, agent):
        if (position := env.snapshot())["winner"] is not None or position["truncated"]:
            return position["winner"] == 0
        observation = env.observe(env.agent_selection)
        if position["to_move"] == 0:
            env.step(agent.act(observation))
            return always_wins(env, agent)
        replies = {}
        for action in np.flatnonzero(observation["action_mask"]):
            (later := copy.deepcopy(env)).step(action)
            replies[later.snapshot()["last_turn"]["hit"]] = later
        return all(always_wins(later, copy.deepcopy(agent)) for later in replies.values())

    wins = 0
    for env, oracle in endgames(50, 4, 10):
        if solve(env, budget=budget).verdict == "won":
            agent = make_agent(f"solver:budget={budget}", "wild_guess", hand_size=4, max_turns=oracle.max_turns)
            assert always_wins(env, agent)
            wins += 1
    assert wins >= 5


def test_the_agent_wins_the_lost_positions_that_the_planner_wins_against_counter():
    games = wild_guess_v0.batch(600, seed=0, autoreset=False, hand_size=8, view="full")
    games.reset()
    play_on(games, ["counter", "counter"], 16)
    lost = in_endgame(games.game.games) & (Prover(games.game, 2000)(games.game.games, 0)["verdict"] == LOST)
    solver, planner, counter = (
        play_on(games.copy(), [name, "counter"], 50).shares(np.flatnonzero(lost))[:, 0]
        for name in ("solver:budget=2000", "planner", "counter")
    )
    assert (solver >= planner).all()
    assert solver.sum() > counter.sum()


def test_the_agent_beats_counter():
    assert evaluate("solver:budget=2000,samples=8", "wild_guess", games=400).ci95[0] > 0.53


def test_the_agents_choices_are_legal_and_depend_on_neither_the_batch_nor_earlier_games():
    small = {"hand_size": 4, "max_turns": 60, "view": "full"}
    games = wild_guess_v0.batch(24, seed=1, autoreset=False, illegal_action="raise", **small)
    whole, part = (make_agent("solver:budget=50,samples=4", "wild_guess", 2, 0, **small) for _ in range(2))
    rows, ids = np.array([20, 1, 13, 6]), np.array([40, 2, 17, 5])
    for _ in range(2):
        step = games.reset(seed=1)
        whole.reset_batch(np.arange(24))
        part.reset_batch(ids, rows)
        for _ in range(24):
            seen = {"observation": step.observation, "action_mask": step.action_mask}
            actions, part = whole.act_batch(seen, np.arange(24)), pickle.loads(pickle.dumps(part))
            np.testing.assert_array_equal(part.act_batch(one_row(seen, rows), ids), actions[rows])
            step = games.step(actions)
        rows = rows[::-1]


def test_what_cannot_be_solved_is_refused():
    env, larger = wild_guess_v0.env(), wild_guess_v0.env(num_players=3)
    with pytest.raises(InputError, match="never dealt"):
        solve(env)
    env.reset(seed=0)
    for table, arguments, message in [
        (env, {}, "still unknown"),
        (env, {"row": 1}, "row must be"),
        (larger, {}, "for two players"),
        (records_v0.env(), {}, "of Wild Guess"),
    ]:
        with pytest.raises(InputError, match=message):
            solve(table, **arguments)
    with pytest.raises(InputError, match="'solver' is for two players, and this table has 3"):
        make_agent("solver", "wild_guess", 3)
    with pytest.raises(InputError, match="budget must be"):
        make_agent("solver:budget=0", "wild_guess")
