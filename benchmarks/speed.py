"""Measures guesszoo beside its peers in one run, and prints the tables of docs/speed.md."""

import argparse
import os
import platform
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from statistics import median

from benchmarks.tables import Table, print_table, show
from benchmarks.timing import ALL_CORES, CLOCKS, Contestant, Rates, race, use_cores

__all__ = ["main", "print_table"]

HEADINGS = {
    "env": "PettingZoo",
    "gymnasium": "Gymnasium",
    "batch": "Batches",
    "sizes": "Batch size",
    "threads": "Threads",
    "evaluate": "Evaluation",
    "training": "Training",
    "selfplay": "Self-play",
    "startup": "Start-up",
    "memory": "Memory",
}
MOST_REPEATS = {"evaluate": 3, "training": 2, "selfplay": 2, "startup": 3, "sizes": 7}  # of the parts with long rounds
LIBRARIES = ("numpy", "numba", "gymnasium", "pettingzoo", "pgx", "jax", "envpool", "open-spiel", "torch", "sb3-contrib")
SIZES = (1_000, 10_000, 100_000, 1_000_000)
THREADED_SIZES = (4096, 65_536, 262_144)

Timer = Callable[[list[Contestant]], Rates]


def ratio(own: list[float], peer: list[float]) -> float:
    """Round by round, since a machine's speed drifts."""
    return median(a / b for a, b in zip(own, peer, strict=True))


def races(part: str, steps: int | None) -> Iterator[list[Contestant]]:
    """The contestants of each race. The first is the one that the others are compared with."""
    from benchmarks import contestants as ours
    from benchmarks import one_seat, peers, release
    from guesszoo.modules import game_module
    from guesszoo.registry import GAMES, game_title

    if part == "env":
        envs = [ours.aec(f"{game_title(game)} `env()`", game_module(game).env()) for game in GAMES]
        yield [peers.pettingzoo_leduc(), peers.open_spiel_leduc(), *envs]
    elif part == "gymnasium":
        names = [one_seat.CARTPOLE, *map(one_seat.env_id, GAMES)]
        yield [one_seat.single(name) for name in names]
        yield [one_seat.vector(name, 16) for name in names]
    elif part == "batch":
        usual, other = ([ours.batch(game, 4096, **table) for game in GAMES] for table in ({}, {"num_players": 3}))
        yield [peers.pgx_leduc(4096), peers.envpool_leduc(4096), *usual, *other]
    elif part == "training":
        yield [peers.connect_four_training(), *(ours.training(preset, steps) for preset in ours.PRESETS)]
    for game in GAMES:
        if part == "gymnasium":
            yield [ours.batch(game, 4096), one_seat.vector(one_seat.env_id(game), 4096, every_seat=True)]
        elif part == "selfplay":
            yield [release.selfplay(game, released, steps) for released in (True, False)]
        elif part == "evaluate":
            yield [ours.batch(game, 4096), ours.evaluation(game)]


def beside_peers(part: str, timer: Timer, steps: int | None) -> Table:
    rows = [["Path", "Observation", "Steps/s", "Ratio"]]
    for contestants in races(part, steps):
        rates = timer(contestants)
        for contestant, own in zip(contestants, rates, strict=True):
            rate, times = (float(f"{figure:.3g}") for figure in (median(own), ratio(own, rates[0])))
            rows.append([contestant.name, contestant.observation, f"{rate:,.0f}", f"{round(times, 2):g}"])
    return rows if any(row[1] for row in rows[1:]) else [[name, *figures] for name, _, *figures in rows]


def by_size(timer: Timer, threads: bool) -> Table:
    from benchmarks.contestants import batch
    from guesszoo.registry import GAMES, game_title

    what, sizes = ("Gain of `threads=2`", THREADED_SIZES) if threads else ("Million steps/s", SIZES)
    rows = [[what, *(f"{size:,} games" for size in sizes)]]
    for game in GAMES:
        if threads:
            figures = [f"{ratio(*timer([batch(game, size, threads=2), batch(game, size)])):.2f}" for size in sizes]
        else:
            figures = [f"{median(own) / 1e6:.1f}" for own in timer([batch(game, size) for size in sizes])]
        rows.append([game_title(game), *figures])
    return rows


def measure(part: str, arguments: argparse.Namespace) -> Table:
    from benchmarks import footprint

    repeats = min(arguments.repeats, MOST_REPEATS.get(part, arguments.repeats))
    use_cores(len(ALL_CORES) if part == "memory" else 1)

    def timer(contestants: list[Contestant]) -> Rates:
        return race(contestants, repeats, arguments.seconds, CLOCKS[arguments.clock])

    if part in ("startup", "memory"):
        return footprint.start_up(repeats) if part == "startup" else footprint.memory()
    if part in ("sizes", "threads"):
        return by_size(timer, part == "threads")
    return beside_peers(part, timer, arguments.steps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(HEADINGS)}; by default all")
    parser.add_argument("--repeats", type=int, default=15, help="parts with long rounds make fewer")
    parser.add_argument("--seconds", type=float, default=0.12, help="the least time of one repeat")
    parser.add_argument("--steps", type=int, help="of a training run")
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine, but not threads")
    parser.add_argument("--into", type=Path, metavar="PAGE", help="also replace the tables in this page")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(HEADINGS):
        parser.error(f"no part {unknown.pop()!r}; the parts are {', '.join(HEADINGS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.into and not arguments.into.is_file():
        parser.error(f"--into: there is no page {arguments.into}")
    os.environ.update(OMP_NUM_THREADS="1", JAX_PLATFORMS="cpu")
    use_cores(1)  # before the libraries size their thread pools
    show("Versions", [["Python", *LIBRARIES], [platform.python_version(), *map(version, LIBRARIES)]], arguments.into)
    for part in arguments.parts or HEADINGS:
        show(HEADINGS[part], measure(part, arguments), arguments.into)


if __name__ == "__main__":
    main()
