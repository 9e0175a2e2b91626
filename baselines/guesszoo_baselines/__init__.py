"""Agents for guesszoo's games, and one-seat Gymnasium environments that play against them."""

from guesszoo_baselines.agent import Agent, BatchAgent
from guesszoo_baselines.factory import make_agent

__all__ = ["Agent", "BatchAgent", "make_agent"]
