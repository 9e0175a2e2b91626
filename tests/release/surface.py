"""Describes what a release promises: its commands' flags and its agents' moves. `stored/*/write.py` keeps that."""

import importlib
import json

import numpy as np
import typer

from guesszoo_baselines import make_agent

PACKAGES = ("guesszoo", "guesszoo_baselines", "guesszoo_evaluation", "guesszoo_training", "guesszoo_cli")


def describe_commands():
    from guesszoo_cli.main import app

    return {
        name: {
            flag: {"place": place if p.param_type_name == "argument" else None, "required": p.required}
            | {"switch": bool(getattr(p, "is_flag", False)), "repeats": p.multiple, "default": p.default}
            for place, p in enumerate(command.params)
            for flag in p.opts
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def moves(game, name, players):
    """Every action of two games in which the agent has all seats."""
    agents = {f"player_{seat}": make_agent(name, game, players, seed=seat) for seat in range(players)}
    env, actions = (
        importlib.import_module(f"guesszoo.{game}_v0").env(num_players=players, **agents["player_0"].needs),
        [],
    )
    for seed in (1, 2):
        env.reset(seed=seed)
        for agent in agents.values():
            agent.reset()
        for seat in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                break
            actions.append(agents[seat].act(observation))
            env.step(actions[-1])
    return np.array(actions, np.float32).ravel()


def one_a_line(described):
    lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in described.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"
