"""Agents for guesszoo's games, and one-seat Gymnasium environments that play against them."""

import gymnasium

from guesszoo_baselines.agent import Agent, BatchAgent
from guesszoo_baselines.factory import make_agent

__all__ = ["Agent", "BatchAgent", "make_agent"]

for _game, _name in (("records", "Records"), ("wild_guess", "WildGuess")):
    # The envs do their own checks, and without wrappers `action_masks()` is within reach.
    gymnasium.register(
        f"guesszoo/{_name}-v0",
        entry_point="guesszoo_baselines.gym_env:OneSeatEnv",
        vector_entry_point="guesszoo_baselines.gym_env:OneSeatVectorEnv",
        kwargs={"game": _game},
        order_enforce=False,
        disable_env_checker=True,
    )
