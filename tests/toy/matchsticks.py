"""A third game, which registers itself: players take one to three sticks, and whoever takes the last one wins."""

import numpy as np

from guesszoo import register_game
from guesszoo.actions import read_choice, read_choices
from guesszoo.compiled.chance import below, mix, next_seed
from guesszoo.compiled.jit import inline, kernel
from guesszoo.compiled.outcome import ILLEGAL, NO_VIEW, SCORED, TERMINATED, against_the_rest
from guesszoo.game import Game
from guesszoo.layout import Layout, Segment
from guesszoo.options import whole
from guesszoo_baselines import Bot, RandomBot, Roster

GAME = np.dtype([("seed", "u8"), ("sticks", "i8"), ("to_move", "u1"), ("over", "u1")], align=True)
RULES = np.dtype([("num_players", "i8"), ("most", "i8"), ("strict", "?")], align=True)


@inline
def deal(game, rules, seed):
    game.seed, game.sticks, game.to_move, game.over = seed, rules.most - below(mix(seed), 4), 0, 0


@inline
def play(game, rules, action, rewards):
    code = 0 if action < game.sticks else ILLEGAL  # asking for too many takes one
    game.sticks -= 1 if code else action + 1
    if game.sticks == 0:
        game.over, rewards[game.to_move] = TERMINATED, 1.0
        against_the_rest(rewards, rules.num_players)
        return code | SCORED | TERMINATED | game.to_move
    game.to_move = (game.to_move + 1) % rules.num_players
    return code | game.to_move


@inline
def show(game, observation, mask):
    for count in range(len(observation)):
        observation[count] = count == game.sticks
    for action in range(len(mask)):
        mask[action] = action < max(game.sticks, 1)


class Kernels:
    """The compiled loops that `Game` asks for. A module of them would do as well."""

    @kernel
    def start(games, rules, deck, rows, seeds):
        """Deal these games, from their seeds or else each from its last one."""
        for i in range(len(rows)):
            deal(games[rows[i]], rules[0], seeds[i] if len(seeds) else next_seed(games[rows[i]].seed))

    @kernel
    def act(games, rules, deck, rewards, action):
        """One move in the first game. Returns its code: the seat to move next, and the flags of `outcome`."""
        if rules[0].strict and action >= games[0].sticks:
            return ILLEGAL
        for seat in range(len(rewards)):
            rewards[seat] = 0.0
        return play(games[0], rules[0], int(action), rewards)

    @kernel
    def first_illegal(games, rules, actions, waiting):
        for row in range(len(games)):
            if not (games[row].over or (len(waiting) and waiting[row])) and actions[row] >= games[row].sticks:
                return row
        return -1

    @kernel
    def step(
        games, rules, deck, actions, waiting, view, rewards, terminated, truncated, illegal, to_move, observations,
        masks, finished,
    ):  # fmt: skip
        """One move in each running game that is not waiting. Lists the finished games, and returns how many."""
        ended, any_illegal = 0, False
        for row in range(len(games)):
            game = games[row]
            for seat in range(rules[0].num_players):
                rewards[row, seat], illegal[row, seat] = 0.0, False
            if not game.over and not (len(waiting) and waiting[row]):
                mover = game.to_move
                if play(game, rules[0], actions[row], rewards[row]) & ILLEGAL:
                    illegal[row, mover] = any_illegal = True
            terminated[row], truncated[row], to_move[row], finished[ended] = game.over != 0, False, game.to_move, row
            ended += game.over != 0
            if view != NO_VIEW:
                show(game, observations[row, 0], masks[row, 0])
        return ended, any_illegal

    @kernel
    def finish(games, rules, deck, rows, view, autoreset, final, to_move, observations, masks):
        """Write every seat's last observation of these finished games, and perhaps deal them again."""
        for i in range(len(rows)):
            row = rows[i]
            for seat in range(rules[0].num_players):
                show(games[row], final[i, seat], masks[row, 0])
            if autoreset:
                deal(games[row], rules[0], next_seed(games[row].seed))
                to_move[row] = 0
                show(games[row], observations[row, 0], masks[row, 0])

    @kernel
    def observe(games, rules, rows, seats, view, observations, masks):
        for i in range(len(rows)):
            show(games[rows[i]], observations[i], masks[i])

    @kernel
    def observe_one(games, rules, seat, view, observation, mask):
        show(games[0], observation, mask)


class Matchsticks(Game):
    name = "matchsticks"
    simultaneous = False
    player_counts = range(2, 4)
    view_option = "view"
    all_views = ("pile",)
    defaults = {"num_players": 2, "view": "pile", "sticks": 11}  # noqa: RUF012
    record = GAME
    kernels = Kernels

    def __init__(self, count=1, /, **options):
        super().__init__(count, **options)
        most = whole("sticks", self.options["sticks"], 4, 100)
        self.rules, self.deck = np.array([(self.num_players, most, self.strict)], RULES), np.zeros(0)
        self.state_layout = Layout(np.int8, [Segment("sticks", most + 1, 0, 1, "How many are left, one-hot")])
        self.layouts = {"pile": self.state_layout}

    def mask_size(self, view):
        return 3

    def read_action(self, seat, action):
        return read_choice(action, 3)

    def read_actions(self, actions):
        return read_choices(actions, 3, self.games.shape)

    def read_fixed(self, options):
        return None

    def resample(self, seat, seed):
        self.games["seed"][0] = seed

    def shares(self, rows):
        return np.eye(self.num_players)[self.games["to_move"][rows]] * (self.games["over"][rows, None] == TERMINATED)

    def state(self):
        return np.eye(self.state_layout.size, dtype=np.int8)[self.games["sticks"]]

    def snapshot(self, row):
        return {"sticks": int(self.games["sticks"][row]), "to_move": int(self.games["to_move"][row])}


class Perfect(Bot):
    """Leaves a multiple of four, which wins with two players."""

    views = ("pile",)

    def choose(self, observations, masks, ids, keys):
        return np.maximum(observations.argmax(axis=1) % 4 - 1, 0)


def describe(snapshot, spectator):
    return f"{'|' * snapshot['sticks']} player_{snapshot['to_move']}"


PARTS = {"roster": Roster({"random": RandomBot, "perfect": Perfect}), "describe": describe}
register_game(Matchsticks, **PARTS)
