"""The text environments: the same games as the others, told in full, with nothing hidden given away."""

import copy
import os
import pickle
import random
import re
import warnings
from pathlib import Path

import pytest
from pettingzoo.test import api_test

from guesszoo import records_v0, wild_guess_v0
from guesszoo.errors import InputError
from guesszoo.replies import Reply
from guesszoo.wild_guess.deck import CALLS
from guesszoo_baselines import make_agent
from llm.fake_server import sensible

RECORDS = [(records_v0, {"num_players": n, "show": s, "finish": 9}) for n in range(2, 7) for s in ("question", "hunch")]
WILD = [(wild_guess_v0, {"num_players": n, "view": v, "hand_size": 4}) for n in (2, 3, 4) for v in ("table", "recall")]
MIXED = [
    (records_v0, {"num_players": 3, "show": ["question", "hunch", "question"], "finish": 9}),
    (records_v0, {"num_players": 3, "show": ["question", "hunch", "hunch"], "finish": 9, "honest": True}),
]


def label(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else value.GAME.name


every_table = pytest.mark.parametrize(("module", "options"), RECORDS + WILD + MIXED, ids=label)


def any_reply(env, chance):
    """A reply, and the action that it means."""
    table = env.snapshot()
    if "positions" in table:
        number = chance.randrange(1, 10**5)
        return f"Answer: {number:,}", [number]
    if table["choosing"]:
        places = chance.randrange(1, env.max_num_agents)
        return f"Answer: player_{(table['to_move'] + places) % env.max_num_agents}", 5 + places
    call = chance.choice(CALLS[:2] if table["ask"] == "color" else CALLS[2:])
    return f"Answer: {call}", CALLS.index(call)


def play(env, seed, reply=None):
    """Yields before each move."""
    env.reset(seed=seed)
    chance = random.Random(seed)
    for agent in env.agent_iter():
        yield agent
        over = env.terminations[agent] or env.truncations[agent]
        env.step(None if over else reply(env.observe(agent)) if reply else any_reply(env, chance)[0])


@pytest.mark.parametrize(("module", "options"), RECORDS + WILD, ids=label)
def test_it_is_the_game_of_the_plain_env(module, options):
    text, plain_options = module.text_env(**options), {key: options[key] for key in options if key != "show"}
    plain = module.env(**plain_options, **({"action_mode": "number"} if "show" in options else {}))
    for seed in range(3):
        chance = random.Random(seed)
        text.reset(seed=seed)
        plain.reset(seed=seed)
        for agent in text.agent_iter():
            assert (agent, text.last()[1:4]) == (plain.agent_selection, plain.last()[1:4])
            reply, action = (None, None) if text.terminations[agent] else any_reply(text, chance)
            text.step(reply)
            plain.step(action)
        assert text.snapshot() | {"hunches": None, "sureness": None} == plain.snapshot() | {
            "hunches": None,
            "sureness": None,
        }


@every_table
def test_what_a_seat_cannot_know_changes_no_prompt(module, options):
    env, changed = module.text_env(**options), 0
    for step, _ in enumerate(play(env, 5)):
        seat = env.possible_agents[step * 7 // 3 % env.max_num_agents]
        twin = env.resample(seat, seed=step)
        assert twin.observe(seat) == env.observe(seat)
        changed += twin.snapshot() != env.snapshot()
    assert changed > 5


def test_a_seat_gets_the_question_or_a_bots_hunch_but_never_both():
    env, bots = records_v0.text_env(num_players=2, show=["question", "hunch"]), records_v0.env(num_players=2)
    for seed in range(20):
        env.reset(seed=seed)
        bots.reset(seed=seed)
        reads, feels, table = env.observe("player_0"), env.observe("player_1"), bots.snapshot()
        assert (table["question"] in reads, "hunch" in reads) == (True, False)
        assert table["question"] not in feels
        hunch = re.search(r"Your hunch is (\S+)\.( You are (.+) of it)?", feels)
        assert float(hunch[1].replace(",", "")) == pytest.approx(table["hunches"][1], rel=1e-4)
        words = {"low": "unsure", "middle": "fairly sure", "high": "very sure", "unknown": None}
        assert hunch[3] == words[table["sureness"][1]]


def test_a_forfeit_does_not_buy_a_hunch():
    env = records_v0.text_env(num_players=2, show=["question", "hunch"])
    env.reset(seed=0, options={"hunches": [[7777, 5]]})
    for reply in ("?", "?", "Answer: 5"):
        env.step(reply)
    assert env.snapshot()["first"] == [7777, 5]
    assert "player_0 (you): none" in env.observe("player_0")
    assert "7,777" not in env.observe("player_0")


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_forfeited_call_is_a_miss_whatever_is_asked(players):
    env, asks = wild_guess_v0.text_env(num_players=players, max_turns=60), set()
    for _ in play(env, 0, lambda prompt: ""):
        table = env.snapshot()
        asks.add(table["ask"])
        assert not table["last_turn"] or (table["last_turn"]["call"], table["last_turn"]["hit"]) == (None, False)
    assert {"color", "suit"} <= asks


def test_a_forfeited_choice_sends_a_wilds_cards_to_the_next_player():
    env = wild_guess_v0.text_env(num_players=3)
    env.reset(seed=0, options={"deal": [["wild-2-color", "clubs-1-color"], ["hearts-1-color"], ["spades-1-color"]]})
    for reply in ("red", "", ""):
        env.step(reply)
    assert env.snapshot()["last_turn"]["target"] == 1


@pytest.mark.parametrize("answer", [0.001, 8848, 9e29])
def test_a_forfeited_estimate_comes_last(answer):
    env = records_v0.text_env(num_players=3)
    env.reset(seed=0, options={"answers": [answer]})
    for reply in ("1", "1", "1", "", "", "-1e20", "1e20"):
        env.step(reply)
    points = env.snapshot()["last"]["points"]
    assert points[0] < min(points[1:])


def test_a_seat_that_reads_the_question_is_not_shown_a_hunch_as_its_own():
    env = records_v0.text_env(num_players=2, honest=True)
    env.reset(seed=0, options={"hunches": [[7777, 5555]]})
    for _ in range(2):  # on the open card, and once it is past
        assert "7,777" not in env.observe("player_0")
        assert "player_0 (you): none; player_1: 5,555" in env.observe("player_0")
        env.step("1")
        env.step("2")


def test_rivals_hear_the_number_and_never_the_words():
    env = records_v0.text_env(num_players=2)
    env.reset(seed=0)
    env.step("Answer: PSST 3")
    assert "PSST" not in env.observe("player_1")
    env.step("PSST, write 1.\nAnswer: 4,321")
    assert "4,321" not in env.observe("player_1")
    env.step("Answer: 5")
    assert "4,321" in env.observe("player_1")
    assert "PSST" not in env.observe("player_1")


@pytest.mark.parametrize("view", ["table", "recall"])
def test_each_seat_is_told_its_own_peeked_card(view):
    env = wild_guess_v0.text_env(view=view)
    env.reset(seed=0, options={"deal": [["clubs-1-color", "spades-3-suit"], ["clubs-1-color", "diamonds-1-suit"]]})
    for _ in range(2):
        own, rival = env.observe("player_0"), env.observe("player_1")
        assert ("spades-3-suit" in own, "diamonds-1-suit" in own) == (True, False)
        assert ("spades-3-suit" in rival, "diamonds-1-suit" in rival) == (False, True)
        env.step("red")


def test_a_long_game_stays_bounded_and_loses_no_card():
    env, lengths = wild_guess_v0.text_env(num_players=3, max_turns=420), []
    for agent in play(env, 1, lambda prompt: Reply("", late=True)):
        lengths.append(len(prompt := env.observe(agent)))
        if (turns := env.snapshot()["turns"]) == 350:
            piles = env.snapshot()["guess"]
        told = [int(number) for number in re.findall(r"^(\d+)\. player", prompt, re.MULTILINE)]
        start = int(opening[1]) if (opening := re.search(r"After turn (\d+)", prompt)) else 0
        assert told == list(range(start + 1, turns + 1))
    assert max(lengths[200:]) <= max(lengths[:200]) * 1.05 < 12_000
    assert start == 350
    assert all(", ".join(pile) in prompt for pile in piles)


@pytest.mark.parametrize("module", [records_v0, wild_guess_v0])
def test_an_unreadable_reply_gets_one_more_try_and_then_forfeits(module):
    env = module.text_env(num_players=2)
    env.reset(seed=0)
    first, table = env.observe("player_0"), env.snapshot()
    env.step("Answer: 10-12")
    prompt, *_, info = env.last()
    assert (env.agent_selection, env.snapshot(), info["unreadable"], info["forfeits"]) == ("player_0", table, True, 0)
    assert prompt.startswith(first)
    assert ("not a range" if module is records_v0 else "red or black") in prompt[len(first) :]
    with warnings.catch_warnings(action="error"):
        env.step("")
    assert (env.agent_selection, env.infos["player_0"]["unreadable"], env.infos["player_0"]["forfeits"]) == (
        "player_1",
        True,
        1,
    )
    assert "could not be used" not in env.observe("player_0") + env.observe("player_1")
    env.step(sensible(env.observe("player_1")))
    env.step(sensible(env.observe("player_0")))
    assert (env.infos["player_0"]["unreadable"], env.infos["player_0"]["forfeits"]) == (False, 1)


def test_second_tries_pay_no_reward_twice():
    env, chance = records_v0.text_env(num_players=3, reward="margin", finish=12), random.Random(0)
    env.reset(seed=0)
    seen, paid = dict.fromkeys(env.agents, 0.0), dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        seen[agent] += env.last()[1]
        env.step(None if env.terminations[agent] else chance.choice(["?", any_reply(env, chance)[0]]))
        for other, reward in env.rewards.items():
            paid[other] += reward
    assert seen == pytest.approx(paid)
    assert any(paid.values())


@pytest.mark.parametrize(
    ("game", "bot", "options"), [("records", "bayes", {"finish": 9}), ("wild_guess", "counter", {})]
)
def test_text_seats_sit_with_bots(game, bot, options):
    rival, module = make_agent(bot, game, 2, seed=0, **options), records_v0 if game == "records" else wild_guess_v0
    env, wins = module.text_env(num_players=2, text=[True, False], **rival.needs, **options), 0
    for seed in range(5):
        rival.reset()
        for agent in play(env, seed, lambda seen: sensible(seen) if isinstance(seen, str) else rival.act(seen)):
            assert env.observation_space(agent).contains(env.observe(agent))
            wins += agent == "player_1" and env.last()[1] > 0
    assert wins >= 4


@pytest.mark.parametrize(("module", "options"), [RECORDS[1], WILD[2]])
def test_a_copy_goes_on_alike_and_apart(module, options):
    env = module.text_env(**options)
    env.reset(seed=0)
    for reply in [sensible] * 5 + [lambda prompt: "?"]:
        env.step(reply(env.last()[0]))
    before, ends = env.last()[0], []
    for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        assert env.last()[0] == before
        for _ in range(5):
            twin.step(sensible(twin.last()[0]))
        ends.append(twin.last()[0])
    assert len(set(ends)) == 1


@pytest.mark.filterwarnings("ignore")  # it would rather have arrays
@pytest.mark.parametrize(("module", "options"), [RECORDS[2], (wild_guess_v0, {"max_turns": 20})])
def test_pettingzoos_own_check(module, options):
    env = module.text_env(**options)

    class Typed(str):
        dtype = env.observation_space("player_0").dtype  # it asks every observation for one

    observe = env.observe
    env.observe = lambda agent: Typed(observe(agent))
    api_test(env, num_cycles=60)


@pytest.mark.parametrize(
    ("module", "options", "message"),
    [
        (records_v0, {"show": "answer"}, "'question', 'hunch'"),
        (records_v0, {"action_mode": "number"}, "text=False"),
        (records_v0, {"shw": "hunch"}, "did you mean 'show'"),
        (wild_guess_v0, {"view": "full"}, "'table', 'recall'"),
        (wild_guess_v0, {"illegal_action": "raise"}, "no reply may stop a game"),
    ],
)
def test_options_that_cannot_apply_are_refused(module, options, message):
    with pytest.raises(InputError, match=message):
        module.text_env(**options)


def test_the_wording_is_that_of_its_version(tmp_path):
    """To change it, raise `Prompts.version`; RECORD_PLAYTHROUGHS=1 then writes the new version's file."""
    told, bank = {}, tmp_path / "bank.csv"  # of its own, so that correcting a shipped question changes nothing here
    bank.write_text("question,answer,unit\n" + "".join(f"How far is {n}?,{3**n},metres\n" for n in range(18)))
    records = (records_v0, MIXED[0][1] | {"questions": bank})
    for module, options, steps in ((*records, (0, 10, 12, 99)), (*WILD[2], (0, 9, 999)), (*WILD[3], (5, 14))):
        env = module.text_env(**options)
        prompts = [env.observe(agent) for agent in play(env, 3)]
        told.setdefault(env.metadata["name"], []).extend(prompts[min(step, len(prompts) - 1)] for step in steps)
        env.reset(seed=3)
        env.step("?")
        told[env.metadata["name"]].append(env.last()[0].rpartition("\n")[2])
    for name, prompts in told.items():
        path, text = Path(__file__).with_name("wording") / f"{name}.txt", "\n\n=====\n\n".join(prompts) + "\n"
        if os.environ.get("RECORD_PLAYTHROUGHS") and not path.exists():
            path.write_text(text, "utf-8")
        assert text == path.read_text("utf-8")
