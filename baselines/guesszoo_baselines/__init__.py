"""Agents for guesszoo's games, and one-seat Gymnasium environments that play against them."""

from guesszoo.registry import for_each_game
from guesszoo_baselines.agent import Agent, BatchAgent, Bot, CompiledBot
from guesszoo_baselines.factory import make_agent
from guesszoo_baselines.one_seat.registration import register_with_gymnasium
from guesszoo_baselines.random_choices import RandomBot
from guesszoo_baselines.roster import Roster
from guesszoo_baselines.scenario import Scenario

__all__ = ["Agent", "BatchAgent", "Bot", "CompiledBot", "RandomBot", "Roster", "Scenario", "make_agent"]

for_each_game(register_with_gymnasium)
