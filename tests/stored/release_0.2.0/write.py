"""Wrote this folder, with the source of release 0.2.0 (commit 767b789) and its `tests/` first on the path.

Each run, sweep and tournament is left half finished beside the config that a user would resume it with. `finished/`
holds what that release made of a copy.
"""

# ruff: noqa: E501
import contextlib
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np

from guesszoo_evaluation import evaluate, run_tournament
from guesszoo_training import Run, sweep, train
from llm.fake_server import MODEL, FakeServer
from release import surface

SB3 = "[sb3]\nn_envs = 8\nn_steps = 16\nnet_arch = [8]\n"
BATCH = "batch_size = 64\nn_epochs = 1\n"
SMALL = "[env]\nhand_size = 4\n"
SELFPLAY = (
    "[selfplay]\nn_envs = 16\nn_steps = 8\nbatch_size = 64\nnet_arch = [8]\nsnapshot_every = 300\nbfloat16 = false\n"
)
RUNS = {  # the game, the algorithm, and the rest of the config
    "plain_records": ("records", None, SB3 + BATCH),
    "plain_wild_guess": ("wild_guess", None, SB3 + BATCH),
    "a2c": ("wild_guess", None, SMALL + SB3 + 'algorithm = "a2c"\n'),
    "dqn": ("wild_guess", None, SMALL + SB3 + BATCH + 'algorithm = "dqn"\nbuffer_size = 256\nlearning_starts = 64\n'),
    "sac": ("records", None, SB3 + BATCH + 'algorithm = "sac"\nbuffer_size = 256\nlearning_starts = 64\n'),
    "recurrent_ppo": ("wild_guess", None, SMALL + SB3 + BATCH + 'algorithm = "recurrent_ppo"\nmemory_size = 4\n'),
    "selfplay": ("wild_guess", "selfplay", SMALL + SELFPLAY),
    "selfplay_records": (
        "records",
        "selfplay",
        'opponents = ["pretrained", "human"]\n[env]\naction_mode = "discrete"\n' + SELFPLAY + "records_network = true\n",
    ),
    "branching": ("wild_guess", "branching", SMALL + 'view = "full"\n[branching]\nn_envs = 64\nbatch_size = 32\nnet_arch = [8, 8]\n'),
    "people": ("records", "people", 'opponents = "human"\n[env]\nhonest = true\naction_mode = "discrete"\n[people]\nbatch_size = 64\nnet_arch = [8]\n'),
    "distill": ("wild_guess", "distill", SMALL + "[distill]\ngames = 16\nmemory = 2\nbatch_size = 64\nnet_arch = [8]\n"),
    "memory": (
        "wild_guess",
        "memory",
        SMALL + 'view = "table"\n[memory]\nn_envs = 16\nbatch_size = 8\ndepth = 4\nrival_depth = 2\ncontroller = 4\nnet_arch = [8]\n',
    ),
    "stacks": ("wild_guess", "stacks", SMALL + 'view = "table"\n[stacks]\nn_envs = 16\nbatch_size = 8\ndepth = 4\nnet_arch = [8]\n'),
    "own": ("wild_guess", "python:own_learner:learn", SMALL + "[settings]\ngames = 16\nwidth = 8\n"),
}  # fmt: skip
TOURNAMENTS = {
    "records": 'deals = 4\ngames_per_job = 24\nentrants = ["pretrained", "human", "wary", "pretrained:v1"]\n'
    '[env]\nquestions = "bank.csv"\n',
    "wild_guess": 'deals = 4\ngames_per_job = 12\nentrants = ["pretrained", "counter", "python:keeper:Keeper"]\n',
}
AGENTS = {
    "records": "constant wary liar turncoat pretrained:v1 pretrained:people_v1",
    "wild_guess": "solver pretrained:v1",
}
FINISHED = Path("finished")


@contextlib.contextmanager
def killed_after(saves):
    original, done = Run.save, []

    def save(run, *arguments, **more):
        original(run, *arguments, **more)
        done.append(1)
        if len(done) == saves:
            raise KeyboardInterrupt

    Run.save = save
    with contextlib.suppress(KeyboardInterrupt):
        yield
    Run.save = original


def finish(folder, resume, keep):
    """Let the release finish a copy, and keep those of its files."""
    resume(copy := shutil.copytree(folder, "copy"))
    for path in (path for pattern in keep for path in Path(copy).glob(pattern)):
        (target := FINISHED / folder / path.relative_to(copy)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    shutil.rmtree(copy)


def write_config(name, text):
    (path := Path(f"{name}.toml")).write_text(text)
    return path


def halve(folder):
    for path in [*sorted(Path(folder).glob("jobs/*"))[1::2], *Path(folder).glob("[gsrt]*.*")]:
        if path.name != "tournament.json":
            path.unlink()


def runs():
    for name, (game, algorithm, rest) in RUNS.items():
        head = f'game = "{game}"\n' + (f'algorithm = "{algorithm}"\n' if algorithm else "")
        config = write_config(
            f"run_{name}", f"{head}steps = 1024\ncheckpoint_every = 512\nevaluation.games = 96\n{rest}"
        )
        with killed_after(1):
            train(config, config.stem)
        keep = ["evaluation.json", "checkpoint.safetensors"]
        finish(config.stem, lambda copy, config=config: train(config, copy, resume=True), keep)
    for preset, changes in {
        "records_ppo": ["steps=1024", "sb3.n_envs=8", "sb3.n_steps=16", "sb3.batch_size=64"],
        "wild_guess_a2c": ["steps=1024", "sb3.n_envs=8", "sb3.net_arch=[8]"],
    }.items():
        changes += ["checkpoint_every=512", "evaluation.games=96"]
        Path(f"preset_{preset}.json").write_text(json.dumps(changes))
        with killed_after(1):
            train(preset, f"preset_{preset}", overrides=changes)
        resume = lambda copy, preset=preset, changes=changes: train(preset, copy, overrides=changes, resume=True)  # noqa: E731
        finish(f"preset_{preset}", resume, ["evaluation.json", "checkpoint.safetensors"])


def sweeps():
    grid = ["sb3.gamma=0.5,0.9"]
    with killed_after(3):
        sweep("run_plain_records.toml", "sweep_runs", 2, grid)
    finish("sweep_runs", lambda copy: sweep("run_plain_records.toml", copy, 2, grid, resume=True), ["results.csv"])
    config = write_config("sweep_tournaments", 'game = "records"\ndeals = 4\nentrants = ["pretrained", "wary"]\n')
    sweep(config, config.stem, 1, grid := ["env.num_players=2,3"])
    shutil.rmtree(f"{config.stem}/setting1-seed0")
    Path(f"{config.stem}/setting0-seed0/report.html").unlink()
    finish(config.stem, lambda copy: sweep(config, copy, 1, grid, resume=True), ["results.csv"])


def tournaments():
    rows = "".join(f"How long is the façade of hall {n}?,{n * n + 7},metres\r\n" for n in range(1, 41))
    Path("bank.csv").write_bytes(f"question,answer,unit\r\n{rows}".encode("cp1252"))
    for game, rest in TOURNAMENTS.items():
        config = write_config(f"tournament_{game}", f'game = "{game}"\n{rest}')
        run_tournament(config, config.stem)
        halve(config.stem)
        resume = lambda copy, config=config: run_tournament(config, copy, resume=True)  # noqa: E731
        finish(config.stem, resume, ["games.csv", "standings.json"])


def decisions():
    for game, options in {"records": {"num_players": 2}, "wild_guess": {"hand_size": 3}}.items():
        for ending in ("parquet", "csv"):
            file = f"decisions_{game}.{ending}"
            evaluate("pretrained", game, games=2, decisions=file, observations=ending == "parquet", **options)


def language_models():
    """The server's address is part of a cached reply's key, so `llm.json` keeps it."""
    server = FakeServer()
    agent = f"llm:model={MODEL},base_url={server.url},cache=replies"
    results = {
        game: evaluate(agent, game, 2, games=2, transcripts=f"transcripts_{game}.jsonl", **options).to_dict()
        for game, options in {"records": {"finish": 5}, "wild_guess": {"hand_size": 3}}.items()
    }
    text = f'game = "records"\ndeals = 2\ngames_per_job = 2\n[env]\nnum_players = 2\nfinish = 5\n[entrants]\nmodel = "{agent}"\nhuman = "human"\n'
    run_tournament(config := write_config("tournament_llm", text), config.stem)
    halve(config.stem)
    finish(config.stem, lambda copy: run_tournament(config, copy, resume=True), ["games.csv", "transcripts.jsonl"])
    Path("llm.json").write_text(json.dumps({"agent": agent, "results": results}, indent=1))
    server.close()


def moves():
    tables = [
        (game, name, players)
        for game, names in AGENTS.items()
        for name in names.split()
        for players in (range(2, 7) if game == "records" else range(2, 3 if name == "solver" else 5))
    ]
    np.savez_compressed("moves.npz", **{" ".join(map(str, table)): surface.moves(*table) for table in tables})
    Path("commands.json").write_text(surface.one_a_line(surface.describe_commands()))


if __name__ == "__main__":
    sys.path.insert(0, os.fspath(Path.cwd()))
    for part in sys.argv[1:] or ("runs", "sweeps", "tournaments", "decisions", "language_models", "moves"):
        globals()[part]()
