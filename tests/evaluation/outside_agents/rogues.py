"""Users' agents, good and bad, for both games."""

import json
import os
import random
import time
from pathlib import Path

import numpy as np


class Rogue:
    """Plays legally, but goes wrong at move `at` of every `every`-th game."""

    def __init__(self, game, num_players, seed, fault=None, at=0, every=1, view=None, startup=0, log=None):
        time.sleep(startup)
        if fault == "factory":
            raise RuntimeError("no weights")
        self.needs = {"view" if game == "wild_guess" else "action_mode": view} if view else {}
        self.fault, self.at, self.every, self.log, self.games = fault, at, every, log, 0
        self.note(seed=seed)

    def note(self, **what):
        if self.log:
            with Path(self.log).open("a") as file:
                print(json.dumps(what), file=file)

    def reset(self):
        self.games, self.moves = self.games + 1, -1
        self.note(reset=True)

    def act(self, observation, **told):
        self.moves += 1
        discrete = isinstance(observation, dict)
        self.note(told=sorted(told), size=len(observation["observation"] if discrete else observation))
        if self.games % self.every == 0 and self.at in (self.moves, "all"):
            match self.fault:
                case "raise":
                    raise KeyError("<b>\x1b[31mboom")
                case "nonsense":
                    return [None, "red", float("nan"), [1, 2], 10**400, object(), True][self.moves % 7]
                case "illegal":
                    return int(observation["action_mask"].argmin())
                case "hang":
                    time.sleep(600)
                case "die":
                    os._exit(3)
                case "chatter":
                    print("thinking...")
        chance = random.SystemRandom() if self.fault == "unrepeatable" else random
        if discrete:
            return chance.choice(np.flatnonzero(observation["action_mask"]))
        return chance.uniform(1, 500) if told else np.array([chance.uniform(-0.1, 0.1)], np.float32)


def expert(game, num_players, seed):
    from guesszoo_baselines import make_agent

    return make_agent("stubborn:knowledge.scale=0.001", game, num_players, seed)
