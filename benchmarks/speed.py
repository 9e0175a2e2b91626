"""Measures guesszoo beside its peers in one run, and prints the tables on speed in docs/results.md."""

import argparse
import os
import platform
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from statistics import median

from benchmarks.tables import Table, show
from benchmarks.timing import ALL_CORES, CLOCKS, Contestant, Rates, race, use_cores

LIBRARIES = ("numpy", "numba", "gymnasium", "pettingzoo", "pgx", "jax", "open-spiel")
# Beside each game's default opponent: the quickest rules, the slowest ones, and a network.
OPPONENTS = {
    "records": ("constant", "human", "skeptic", "liar", "tactician", "pretrained"),
    "wild_guess": ("pretrained",),
}
BATCH = 4096  # games
SIZES = (1_000, 10_000, 100_000, 1_000_000)
THREADED_SIZES = (4096, 65_536, 262_144)

Timer = Callable[[list[Contestant]], Rates]


def ratio(own: list[float], peer: list[float]) -> float:
    """Round by round, since a machine's speed drifts."""
    return median(a / b for a, b in zip(own, peer, strict=True))


def beside_first(rates: Rates) -> list[str]:
    """Each contestant's steps a second, and their ratio to the first one's."""
    return [f"{float(f'{median(own):.3g}'):,.0f} ({ratio(own, rates[0]):.3g})" for own in rates]


def one_race(timer: Timer, contestants: list[Contestant]) -> Table:
    rows = zip(contestants, beside_first(timer(contestants)), strict=True)
    return [["Path", "Observation", "Steps/s (ratio)"], *([each.name, each.observation, cell] for each, cell in rows)]


def env(timer: Timer) -> Table:
    """One game in PettingZoo's loop"""
    from benchmarks import contestants, peers
    from guesszoo.modules import game_module
    from guesszoo.registry import GAMES, game_title

    ours = [contestants.aec(f"{game_title(game)} `env()`", game_module(game).env()) for game in GAMES]
    return one_race(timer, [peers.open_spiel_leduc(), peers.pettingzoo_leduc(), *ours])


def gymnasium(timer: Timer) -> Table:
    """Gymnasium, counting the learner's steps"""
    from benchmarks import one_seat
    from guesszoo_baselines.games import ROSTERS

    envs: list[tuple[str, dict[str, str]]] = [(one_seat.CARTPOLE, {})]
    for game, others in OPPONENTS.items():
        envs += [(one_seat.env_id(game), {"opponents": name}) for name in (ROSTERS[game].default_opponent, *others)]
    alone = beside_first(timer([one_seat.single(name, **options) for name, options in envs]))
    together = beside_first(timer([one_seat.vector(name, 16, **options) for name, options in envs]))
    rows = [["Env", "Opponents", "`make`, steps/s (ratio)", "`make_vec` of 16, steps/s (ratio)"]]
    for (name, options), *cells in zip(envs, alone, together, strict=True):
        rows.append([f"`{name.rpartition('/')[2]}`", "".join(f"`{each}`" for each in options.values()), *cells])
    return rows


def batch(timer: Timer) -> Table:
    """Batches of 4,096 games, at every table size"""
    from benchmarks import contestants, peers
    from guesszoo.registry import GAMES, game_class

    tables = [(game, count) for game in GAMES for count in game_class(game).player_counts]
    ours = [contestants.batch(game, BATCH, num_players=count) for game, count in tables]
    return one_race(timer, [peers.pgx_leduc(BATCH), peers.envpool_leduc(BATCH), *ours])


def sizes(timer: Timer) -> Table:
    """Batches of other sizes"""
    from benchmarks import contestants
    from guesszoo.registry import GAMES, game_title

    rows = [["Million steps/s", *(f"{size:,} games" for size in SIZES)]]
    for game in GAMES:
        rates = timer([contestants.batch(game, size) for size in SIZES])
        rows.append([game_title(game), *(f"{median(own) / 1e6:.1f}" for own in rates)])
    return rows


def threads(timer: Timer) -> Table:
    """Threads"""
    from benchmarks import contestants
    from guesszoo.registry import GAMES, game_title

    def gain(game: str, size: int) -> str:
        use_cores(2)  # a batch starts no more threads than it has cores
        return f"{ratio(*timer([contestants.batch(game, size, threads=2), contestants.batch(game, size)])):.2f}"

    rows = [[game_title(game), *(gain(game, size) for size in THREADED_SIZES)] for game in GAMES]
    return [["Gain of `threads=2`", *(f"{size:,} games" for size in THREADED_SIZES)], *rows]


def evaluate(timer: Timer) -> Table:
    """Evaluation"""
    from benchmarks import contestants
    from guesszoo.registry import GAMES

    return one_race(timer, [contestants.evaluation(game) for game in GAMES])


def training(timer: Timer) -> Table:
    """Training"""
    from benchmarks import contestants, peers

    return one_race(timer, [peers.connect_four_training(), *map(contestants.training, contestants.PRESETS)])


def startup(timer: Timer) -> Table:
    """Start-up"""
    from benchmarks import footprint

    return footprint.start_up()


def memory(timer: Timer) -> Table:
    """Memory"""
    from benchmarks import footprint

    use_cores(len(ALL_CORES))
    return footprint.memory()


USUAL_PARTS = {part.__name__: part for part in (env, gymnasium, batch, threads, startup, memory)}
PARTS = USUAL_PARTS | {part.__name__: part for part in (sizes, evaluate, training)}
MOST_REPEATS = {"evaluate": 3, "training": 2}  # of the parts with long rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    choices = f"of {', '.join(PARTS)}; by default {', '.join(USUAL_PARTS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", help=choices)
    parser.add_argument("--repeats", type=int, default=11, help="parts with long rounds make fewer")
    parser.add_argument("--seconds", type=float, default=0.1, help="the least time of one repeat")
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine, but not threads")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()!r}; the parts are {', '.join(PARTS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    os.environ.update(OMP_NUM_THREADS="1", JAX_PLATFORMS="cpu")
    show("Versions", [["Python", *LIBRARIES], [platform.python_version(), *map(version, LIBRARIES)]])
    for name in arguments.parts or USUAL_PARTS:
        use_cores(1)  # before the libraries size their thread pools
        repeats = min(arguments.repeats, MOST_REPEATS.get(name, arguments.repeats))
        timer = partial(race, repeats=repeats, seconds=arguments.seconds, clock=CLOCKS[arguments.clock])
        show(str(PARTS[name].__doc__), PARTS[name](timer))


if __name__ == "__main__":
    main()
