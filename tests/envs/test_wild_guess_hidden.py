"""No seat of Wild Guess is shown more, or less, than it has seen."""

import copy
import random
from collections import Counter

import numpy as np
import pytest

from envs.playing import SMALL_DECK, VIEWS, advance, choose, everything, is_over, plain, started, trace
from envs.wild_guess_oracle import COLORS, DEFAULT_DECK
from envs.wild_guess_views import Watched, flatten
from guesszoo import wild_guess_v0
from guesszoo.errors import InputError

every_table = pytest.mark.parametrize("players", [2, 3, 4])
every_view = pytest.mark.parametrize("view", VIEWS)


def shown(env, seat):
    """All that reaches one seat."""
    agent = f"player_{seat}"
    return plain([env.observe(agent), env.infos, env.rewards, env.agent_selection, env.render()])


def with_other_cards(start, now, observer, rng):
    """The deal `start`, with the cards that the observer has not seen by `now` shuffled among their places."""
    piles = copy.deepcopy([*start["guess"], start["box"]])
    places = [(len(piles) - 1, depth) for depth in range(len(start["box"]))]
    for seat, dealt in enumerate(now["dealt"]):
        size = len(piles[seat])
        if dealt:
            places += [(seat, depth) for depth in range(size - len(now["guess"][seat]), size - (seat == observer))]
    cards = rng.sample([piles[pile][depth] for pile, depth in places], len(places))
    for (pile, depth), card in zip(places, cards, strict=True):
        piles[pile][depth] = card
    return {"deal": piles[:-1], "blocks": start["blocks"]}


@every_table
@every_view
def test_changing_the_cards_a_seat_has_not_seen_changes_nothing_it_is_shown(players, view):
    options = {"num_players": players, "view": view, "render_mode": "ansi", "reward": "margin"}
    options |= {"deck": SMALL_DECK, "hand_size": 4, "max_turns": 5 * players}
    other, rng, changed, phases = wild_guess_v0.env(**options), random.Random(0), 0, set()
    for seed in range(3):
        env, actions = started(wild_guess_v0, options, seed), []
        start = env.snapshot()
        while True:
            now = env.snapshot()
            phases.add("over" if is_over(env) else "choosing" if now["choosing"] else now["ask"])
            for seat in range(players):
                other.reset(seed=rng.randrange(10**9), options=with_other_cards(start, now, seat, rng))
                for action in actions:
                    other.step(action)
                assert shown(other, seat) == shown(env, seat)
                changed += plain(other.state()) != plain(env.state())
            if is_over(env):
                break
            actions.append(choose(env, env.agent_selection, rng))
            env.step(actions[-1])
    assert changed > 8 * players
    assert phases == {"color", "suit", "over"} | ({"choosing"} if players > 2 else set())


@every_view
def test_the_bottom_card_shows_to_its_owner_alone(view):
    envs = [wild_guess_v0.env(view=view, render_mode="ansi") for _ in range(2)]
    for env, bottom in zip(envs, ["hearts-1-suit", "clubs-3-color"], strict=True):
        env.reset(seed=0, options={"deal": [["spades-1-color"] * 2 + [bottom], ["spades-2-color"] * 3]})
    assert shown(envs[0], 0) != shown(envs[1], 0)
    assert shown(envs[0], 1) == shown(envs[1], 1)
    for env in envs:
        env.step(0)
    assert (shown(envs[0], 0) == shown(envs[1], 0)) == (view == "table")  # there, remembering is the agent's job


@every_table
def test_resample_keeps_what_a_seat_knows_and_rests_on_nothing_else(players):
    views = [*VIEWS, "full"][:players]
    options = {"num_players": players, "view": views, "render_mode": "ansi", "hand_size": 5, "max_turns": 30}
    env, other = started(wild_guess_v0, options, seed=players), wild_guess_v0.env(**options)
    start, actions, rng = env.snapshot(), [], random.Random(0)
    for turn in range(10**6):
        seat, before = turn % players, everything(env)
        other.reset(seed=turn, options=with_other_cards(start, env.snapshot(), seat, rng))
        for action in actions:
            other.step(action)
        twin, others_twin = (table.resample(f"player_{seat}", turn) for table in (env, other))
        assert everything(env) == before
        assert shown(twin, seat) == shown(env, seat)
        assert everything(twin) == everything(others_twin)
        assert cards_in(twin.snapshot()) == cards_in(env.snapshot())
        assert trace(twin) == trace(others_twin)
        twin.reset()
        others_twin.reset()
        assert everything(twin) == everything(others_twin)
        if is_over(env):
            break
        actions.append(choose(env, env.agent_selection, rng))
        env.step(actions[-1])


def cards_in(table):
    return Counter(card for pile in (*table["guess"], *table["pass"], table["box"]) for card in pile)


def test_after_resample_the_rivals_know_their_new_bottom_cards():
    env, bottoms = started(wild_guess_v0, {"num_players": 3, "view": list(VIEWS)}), set()
    for seed in range(10):
        twin, fixed = env.resample("player_2", seed), copy.deepcopy(env)
        fixed.reset(seed=0, options={"deal": twin.snapshot()["guess"]})
        bottoms.add(twin.snapshot()["guess"][0][-1])
        assert trace(twin) == trace(fixed)
    assert len(bottoms) > 3


class Rebuilder:
    """A seat that gets only its own `table` observations, at its own decisions, and replays the game from them."""

    def __init__(self, players, layout, kinds):
        self.players, self.layout, self.kinds, self.game = players, layout, kinds, None

    def observe(self, observation):
        seen = {name: observation[place].tolist() for name, place in self.layout.items()}
        seats = [
            {name[6:]: value for name, value in seen.items() if name.startswith(f"seat{seat}_")}
            for seat in range(self.players)
        ]
        if self.game is None:
            self.start(seen, seats)
        news = [(self.game.to_move + place) % self.players for place in range(self.players)]
        for seat in news:
            if seats[seat]["played"] == [1]:
                self.replay(seat, seats[seat])
        return self.game.segments(0)

    def start(self, seen, seats):
        sizes = [seat["guess_size"][0] + seat["played"][0] for seat in seats]
        blocks = [[suit for suit, shows in zip(COLORS, seat["block"], strict=True) if shows] for seat in seats]
        turns = sum(seat["played"][0] for seat in seats)
        self.game = Watched(
            [[None] * size for size in sizes], blocks, seen["turns_left"][0] + turns, DEFAULT_DECK, self.kinds
        )
        self.game.guess[0][-1] = self.card(seen["peek"])
        self.game.to_move = -turns % self.players

    def replay(self, seat, turn):
        game = self.game
        if not game.choosing:
            game.guess[seat][0] = self.card(turn["turned"])
            game.step(turn["call"].index(1) if any(turn["call"]) else 5 + self.players - 1)
        if game.choosing and any(turn["target"]):
            game.step(5 + (turn["target"].index(1) - seat) % self.players)

    @staticmethod
    def card(face):
        suit = [name for name, shows in zip(COLORS, face[:4], strict=True) if shows]
        return "-".join(["wild"] * face[4] + suit + [str(face[5]), "suit" if face[6] else "color"])


@every_table
@pytest.mark.filterwarnings("ignore::guesszoo.interfaces.base.IllegalActionWarning")
def test_the_full_view_can_be_rebuilt_from_table_observations_alone(players):
    rng, options = random.Random(0), {"num_players": players, "max_turns": 120}
    for seed in range(12):
        table, full = (started(wild_guess_v0, {**options, "view": view}, seed) for view in ("table", "full"))
        kinds = [str(card) for card in table.game.cards.kinds]
        seats = {agent: Rebuilder(players, table.observation_layout(agent), kinds) for agent in table.agents}
        for agent in table.agent_iter():
            rebuilt = seats[agent].observe(table.last()[0]["observation"])
            assert flatten(rebuilt, full.observation_layout(agent)) == full.observe(agent)["observation"].tolist()
            action = None if is_over(table) else choose(table, agent, rng) if rng.random() < 0.9 else 0
            table.step(action)
            full.step(action)


@every_table
def test_sampled_games_fit_the_observation_and_play_on_by_the_rules(players):
    options = {"num_players": players, "view": "full", "deck": SMALL_DECK, "hand_size": 4, "max_turns": 25}
    for seed in range(3):
        env, rng = started(wild_guess_v0, options, seed), random.Random(seed)
        for turn in range(10**6):
            agent = f"player_{turn % players}"
            seen = env.observe(agent)
            games = wild_guess_v0.sample_games(seen, 3, turn, deck=SMALL_DECK, hand_size=4, max_turns=25)
            assert games.observe(0).tolist() == [seen["observation"].tolist()] * 3
            assert cards_in(games.snapshot(2)) == cards_in(env.snapshot())
            if is_over(env):
                break
            table, action = games.snapshot(0), choose(env, env.agent_selection, rng)
            env.step(action)
            games.step([action] * 3)
            if table["choosing"] or not table["dealt"][table["to_move"]]:  # no unseen card was turned up
                assert games.observe(0).tolist() == [env.observe(agent)["observation"].tolist()] * 3


def test_sampled_games_are_drawn_evenly_and_repeat_under_a_seed():
    env = started(wild_guess_v0, {"view": "full"}, steps=10)
    seen = env.observe("player_0")["observation"]
    unseen = seen[env.observation_layout("player_0")["unseen_kinds"]]
    games = wild_guess_v0.sample_games(seen, 10_000, 0)
    state, layout, expected = games.state(), games.state_layout(), unseen / unseen.sum() * 10_000
    for seat, depth in ((0, 0), (0, 8), (1, 0), (1, 9)):
        counts = np.bincount(state[:, layout[f"seat{seat}_guess"].start + depth] - 1, minlength=len(unseen))
        assert (np.abs(counts - expected) <= 5 * np.sqrt(expected)).all()
    assert plain(wild_guess_v0.sample_games(seen, 5, 0).state()) == plain(state[:5])
    assert plain(wild_guess_v0.sample_games(seen, 5, 1).state()) != plain(state[:5])


def test_an_observation_that_no_game_gives_is_refused_or_plays_safely():
    options, rng, refused = {"deck": SMALL_DECK, "hand_size": 4}, random.Random(0), 0
    env = started(wild_guess_v0, {"num_players": 3, "view": "full", **options})
    for _ in range(150):
        if is_over(env):
            env.reset()
        seen = advance(env, rng, 1).observe("player_1")["observation"].astype(int)
        seen[rng.choice([*np.flatnonzero(seen), *range(8)])] += rng.choice([-1, 1, 90])
        try:
            games = wild_guess_v0.sample_games(seen, 1, 0, num_players=3, **options)
        except InputError:
            refused += 1
            continue
        games.warn_illegal = False
        for _ in range(30):
            games.step([rng.randrange(6)])
        assert games.state_space.contains(games.state()[0])
    assert refused > 100


@pytest.mark.parametrize("seen", [None, "full", np.zeros(10, np.int8), np.zeros(419), np.zeros(419, np.int8)])
def test_sample_games_needs_a_full_observation(seen):
    with pytest.raises(InputError, match="observation"):
        wild_guess_v0.sample_games(seen, 1, 0)
