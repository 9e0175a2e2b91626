"""Measures guesszoo beside its peers in one run, and prints Markdown tables: `python -m benchmarks.speed`."""

import argparse
import os
import platform
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version

from benchmarks.timing import CLOCKS, Contestant, race, use_cores

PARTS = ("env", "gymnasium", "batch", "evaluate", "training", "selfplay", "threads", "sizes", "startup", "memory")
SIZES = (1_000, 10_000, 100_000, 1_000_000)
THREADED_SIZES = (4096, 65_536, 262_144)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---:" if name in ("Steps/s", "Ratio") else "---" for name in header], *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def races(part: str, steps: int | None) -> Iterator[list[Contestant]]:
    """The contestants of each race. The first is the one that the others are compared with."""
    from benchmarks import contestants as ours
    from benchmarks import one_seat, peers, release
    from guesszoo.registry import GAMES, game_module, game_title

    if part == "env":
        envs = [ours.aec(f"{game_title(game)} `env()`", game_module(game).env()) for game in GAMES]
        yield [peers.pettingzoo_leduc(), peers.open_spiel_leduc(), *envs]
    elif part == "gymnasium":
        names = [one_seat.CARTPOLE, *map(one_seat.env_id, GAMES)]
        yield [one_seat.single(name) for name in names]
        yield [one_seat.vector(name, 16) for name in names]
    elif part == "batch":
        yield [peers.pgx_leduc(4096), peers.envpool_leduc(4096), *(ours.batch(game, 4096) for game in GAMES)]
    elif part == "training":
        yield [peers.connect_four_training(), *(ours.training(preset, steps) for preset in ours.PRESETS)]
    for game in GAMES:
        if part == "gymnasium":
            yield [ours.batch(game, 4096), one_seat.vector(one_seat.env_id(game), 4096, every_seat=True)]
        elif part == "selfplay":
            yield [release.selfplay(game, released, steps) for released in (True, False)]
        elif part == "evaluate":
            yield [ours.batch(game, 4096), ours.evaluation(game)]
        elif part == "sizes":
            yield [ours.batch(game, size) for size in SIZES]
        elif part == "threads":
            yield from ([ours.batch(game, size), ours.batch(game, size, threads=2)] for size in THREADED_SIZES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--repeats", type=int, default=5, help="at most three count for training runs")
    parser.add_argument("--seconds", type=float, default=0.5, help="the least time of one repeat")
    parser.add_argument("--steps", type=int, help="of a training run, in place of its preset's")
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine, but not threads")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()!r}; the parts are {', '.join(PARTS)}")
    os.environ.update(OMP_NUM_THREADS="1", JAX_PLATFORMS="cpu")
    use_cores(1)  # before the libraries size their thread pools
    from benchmarks import footprint

    libraries = (
        "numpy",
        "numba",
        "gymnasium",
        "pettingzoo",
        "pgx",
        "jax",
        "envpool",
        "open-spiel",
        "torch",
        "sb3-contrib",
    )
    print(f"Python {platform.python_version()},", ", ".join(f"{name} {version(name)}" for name in libraries), "\n")
    for part in arguments.parts or PARTS:
        print(f"## {part}\n")
        if part in ("startup", "memory"):
            measured = footprint.start_up(arguments.repeats) if part == "startup" else footprint.memory()
            print_table(("What", "Measured"), measured)
            continue
        rows = []
        for contestants in races(part, arguments.steps):
            repeats = min(arguments.repeats, 3) if part in ("training", "selfplay") else arguments.repeats
            rates = race(contestants, repeats, arguments.seconds, CLOCKS[arguments.clock])
            for contestant, rate in zip(contestants, rates, strict=True):
                rows.append(
                    (contestant.name, contestant.observation, f"{float(f'{rate:.3g}'):,.0f}", f"{rate / rates[0]:.2f}")
                )
        print_table(("Path", "Observation", "Steps/s", "Ratio"), rows)


if __name__ == "__main__":
    main()
