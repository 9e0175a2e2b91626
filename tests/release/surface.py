"""Describes what a release promises: its names, its commands' flags and its agents' moves.

With a release's own source first on the path, `python tests/release/surface.py FOLDER` writes its description.
"""

import ast
import importlib
import inspect
import json
import pkgutil
import sys
from pathlib import Path

import numpy as np
import typer

from guesszoo.modules import game_module
from guesszoo_baselines import make_agent

PACKAGES = ("guesszoo", "guesszoo_baselines", "guesszoo_evaluation", "guesszoo_training", "guesszoo_cli")
RECORDS = "random stubborn mean median human bayes skeptic tactician bluffer pretrained:v0 pretrained:people"
WILD_GUESS = "random forgetful counter planner pretrained:v0"
TABLES = [
    *(("records", name, players) for name in RECORDS.split() for players in range(2, 7)),
    *(("wild_guess", name, players) for name in WILD_GUESS.split() for players in range(2, 5)),
    ("wild_guess", "pretrained:memory", 2),
]


def modules():
    for package in map(importlib.import_module, PACKAGES):
        yield package
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            yield importlib.import_module(found.name)


def defined_names(module):
    """Those without an underscore that the module itself defines or lists."""
    names = list(vars(module).get("__all__", ()))
    for node in ast.parse(Path(module.__file__).read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names += [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
    return sorted({name for name in names if not name.startswith("_")})


def parameters(value):
    """Each parameter's name, kind and default. A default that is not plain data is only noted as being there."""
    value = getattr(value, "py_func", getattr(value, "__func__", value))
    if not (inspect.isroutine(value) or inspect.isclass(value)):
        return None
    try:
        found = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    plain = (bool, int, float, str, tuple, type(None))
    return [
        [p.name, p.kind.name, "" if p.default is p.empty else repr(p.default) if type(p.default) in plain else "..."]
        for p in found
    ]


def describe_names():
    described = {}
    for module in modules():
        own = described[module.__name__] = {}
        for name in defined_names(module):
            own[name] = parameters(value := getattr(module, name))
            for base in value.__mro__ if inspect.isclass(value) else ():
                for member in vars(base) if base.__module__.startswith("guesszoo") else ():
                    if not member.startswith(("_", "model_")):
                        own[f"{name}.{member}"] = parameters(inspect.getattr_static(value, member))
    return described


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
    env, actions = game_module(game).env(num_players=players, **agents["player_0"].needs), []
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


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    (folder / "names.json").write_text(one_a_line(describe_names()))
    (folder / "commands.json").write_text(one_a_line(describe_commands()))
    np.savez_compressed(folder / "moves.npz", **{" ".join(map(str, table)): moves(*table) for table in TABLES})
