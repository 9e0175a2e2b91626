"""Do the intervals hold when every game is dealt afresh, and how many games does that save?

Run as `python -m benchmarks.fresh_deals`. Each trial is a whole tournament or evaluation under a seed of its own. One
long tournament or evaluation under yet another seed stands for the truth.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.tables import print_table
from guesszoo_evaluation import evaluate
from guesszoo_evaluation.tournaments.config import load_config
from guesszoo_evaluation.tournaments.plan import make_plan
from guesszoo_evaluation.tournaments.playing import play_range
from guesszoo_evaluation.tournaments.standings import Totals

FOUR = {"game": "records", "entrants": ["median:factor=1.3", "median", "mean", "human"]}
THREE = {"game": "wild_guess", "entrants": ["counter", "forgetful", "random"], "env": {"num_players": 3}}
DUEL = {"game": "records", "entrants": ["median:factor=1.3", "human"], "env": {"num_players": 2}}
# A field, the games of a trial, and whether deals are replayed. Below 50 rounds, a round is resampled in pieces.
CASES = ((FOUR, 120, False), (FOUR, 1200, False), (DUEL, 200, False), (THREE, 300, False), (FOUR, 720, True))
KINDS = ("Win rate", "Rating", "Head to head", "Seat", "Behaviour", "`evaluate`", "Its behaviour")
TRUTH_SEED, TRUTH_GAMES = 10**6, 100_000
Figure = tuple[tuple[Any, ...], float, Any]  # its kind and name, its value, and its interval


def standings(config: Any, *overrides: str) -> dict[str, Any]:
    """What `run_tournament` gives, without the files."""
    plan = make_plan(load_config(config, overrides)).plan
    totals = Totals(plan)
    for games in map(plan.job, range(plan.jobs)):
        totals.add(plan.schedule(games), play_range(plan, Path(), games))
    return totals.standings()


def figures(field: dict[str, Any], games: int, replayed: bool, seed: int) -> Iterator[Figure]:
    found = standings(field | {"games": games, "replay_deals": replayed, "seed": seed})
    names, duels = found["head_to_head"]["names"], found["head_to_head"]
    for i, row in enumerate(found["standings"]):
        yield ("Win rate", row["name"]), row["win_rate"], row["win_rate_ci95"]
        yield ("Rating", row["name"]), row["rating"], row["rating_ci95"]
        for key, measure in row["behaviour"].items():
            yield ("Behaviour", row["name"], key), measure["value"], measure["ci95"]
        for j, other in enumerate(names):
            yield ("Head to head", names[i], other), duels["share"][i][j], duels["share_ci95"][i][j]
    for seat in found["seats"]:
        yield ("Seat", seat["seat"]), seat["win_rate"], seat["win_rate_ci95"]
    *rivals, agent = field["entrants"]
    alone = evaluate(
        agent, field["game"], found["num_players"], rivals, games, seed, replay_deals=replayed, reference=False
    )
    yield ("`evaluate`",), alone.win_rate, alone.ci95
    for key, measure in alone.behaviour.items():
        yield ("Its behaviour", key), measure["value"], measure["ci95"]


def coverage(field: dict[str, Any], games: int, replayed: bool, trials: int, truth: dict[Any, float]) -> list[str]:
    """By kind, the mean over its figures and the worst of them. One that never varies, as honesty, is left out."""
    hits, values = defaultdict(list), defaultdict(set)
    for seed in range(trials):
        for key, value, interval in figures(field, games, replayed, seed):
            if interval:
                hits[key].append(interval[0] <= truth[key] <= interval[1])
                values[key].add(round(value, 3))
    shares = [[np.mean(own) for key, own in hits.items() if key[0] == k and len(values[key]) > 1] for k in KINDS]
    return [f"{np.mean(own):.1%} ({min(own):.0%})" if len(own) > 1 else f"{own[0]:.1%}" for own in shares]


def widths(config: Any, games: int, *overrides: str) -> list[str]:
    """The mean widths of the intervals on replayed deals, and on fresh deals with a fifth of the games."""
    row = []
    for replayed, count in (("true", games), ("false", games // 5)):
        found = standings(config, *overrides, f"replay_deals={replayed}", f"games={count}")
        rates, ratings = (
            [np.ptp(each[key]) for each in found["standings"]] for key in ("win_rate_ci95", "rating_ci95")
        )
        row += [f"{found['games']:,}", f"{100 * np.mean(rates):.1f}", f"{np.median(ratings):.0f}"]
    return row


def worth(game: str, agent: str, rival: str, seats: int, games: int = 3000) -> str:
    """In `evaluate`: how many games on fresh deals give the win rate as sharply as one replayed game."""
    replayed, fresh = (
        evaluate(agent, game, seats, rival, games, replay_deals=way, reference=False).scores for way in (True, False)
    )
    return f"{fresh.var() / (seats * replayed.var()):.2f}"


def print_coverage(trials: int) -> None:
    rows = []
    truths = {
        str(field): {key: value for key, value, _ in figures(field, TRUTH_GAMES, False, TRUTH_SEED)}
        for field in (FOUR, DUEL, THREE)
    }
    for field, games, replayed in CASES:
        title = f"{field['game']}, {len(field['entrants'])} entrants, {'replayed' if replayed else 'fresh'}"
        rows.append([title, f"{games:,}", *coverage(field, games, replayed, trials, truths[str(field)])])
    print_table(["Field", "Games", *KINDS], rows)


def print_savings() -> None:
    header = ["Field", "Replayed games", "Win rate", "Rating", "Fresh games", "Win rate", "Rating"]
    print_table(header, [["4 entrants", *widths(FOUR, 24_000)], ["preset", *widths("records_tournament", 11_000)]])
    duels = (
        ("records", "skeptic", "wary", range(2, 7)),
        ("wild_guess", "forgetful:recall=0.9", "counter", range(2, 5)),
    )
    rows = [[*duel, ", ".join(worth(*duel, seats) for seats in sizes)] for *duel, sizes in duels]
    print_table(["Game", "Agent", "Rival", "Worth of a replayed game, from 2 seats up"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    print_coverage(parser.parse_args().trials)
    print_savings()


if __name__ == "__main__":
    main()
