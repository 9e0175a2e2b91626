"""Users' own agents that play in text."""

import time

from llm.fake_server import sensible


class Wordy:
    def __init__(self, game, num_players, seed, fault="", **shown):
        self.needs, self._fault = {"text": True, **shown}, fault

    def reset(self):
        pass

    def act(self, prompt):
        if self._fault == "slow" and "with 0 turns" in prompt:
            time.sleep(0.05)
        if self._fault == "raise" and "Card 1, the current" in prompt:
            raise RuntimeError("no luck")
        return sensible(prompt)
