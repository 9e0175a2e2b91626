"""Agents for guesszoo's games, and one-seat Gymnasium environments that play against them."""

import gymnasium

from guesszoo.registry import for_each_game, game_title
from guesszoo_baselines.agent import Agent, BatchAgent, Bot
from guesszoo_baselines.factory import make_agent
from guesszoo_baselines.roster import Roster

__all__ = ["Agent", "BatchAgent", "Bot", "Roster", "make_agent"]


def _register_with_gymnasium(game: str) -> None:
    # The envs do their own checks, and without wrappers `action_masks()` is within reach.
    gymnasium.register(
        f"guesszoo/{game_title(game).replace(' ', '')}-v0",
        entry_point="guesszoo_baselines.one_seat.gym_env:OneSeatEnv",
        vector_entry_point="guesszoo_baselines.one_seat.gym_env:OneSeatVectorEnv",
        kwargs={"game": game},
        order_enforce=False,
        disable_env_checker=True,
    )


for_each_game(_register_with_gymnasium)
