"""From games to standings.json."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo_evaluation.behaviour import BEHAVIOURS
from guesszoo_evaluation.tournaments.plan import Plan, Schedule
from guesszoo_evaluation.tournaments.playing import WHOLE_WIN, Results
from guesszoo_evaluation.tournaments.resampling import Figure, Wins, by_training_seed, estimate, figures

VERSION = 1
_COUNTS = ("games", "truncated", "illegal", "forfeits")


class Totals:
    """Running sums, whose size does not depend on the number of games."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._behaviour = plan, BEHAVIOURS[plan.config.game]
        self._by_place = np.zeros((plan.groups, len(plan.lineups), plan.seats), np.int64)
        self._by_seat = np.zeros((plan.groups, plan.seats), np.int64)
        self._counts = np.zeros((len(_COUNTS), len(plan.config.entrants)), np.int64)
        self._tallies = self._behaviour(len(plan.members)).tallies
        self._faults: dict[tuple[int, str], dict[str, Any]] = {}
        self._truncated = self._length = 0

    def add(self, schedule: Schedule, results: Results) -> None:
        plan, groups = self._plan, schedule.deals[:, None] % self._plan.groups
        shares, truncated = results.shares.astype(np.int64), ~results.shares.any(axis=1)
        np.add.at(self._by_place, (groups, schedule.lineups[:, None], plan.places(schedule.rotations)), shares)
        np.add.at(self._by_seat, (groups, np.arange(plan.seats)), shares)
        entrants = plan.entrant_of[schedule.members].ravel()
        counted = (None, np.repeat(truncated, plan.seats), results.illegal.ravel(), results.forfeits.ravel())
        for counts, weights in zip(self._counts, counted, strict=True):
            counts += np.bincount(entrants, weights, len(counts)).astype(np.int64)
        self._tallies += results.tallies
        self._truncated += int(truncated.sum())
        self._length += int(results.lengths.sum())
        for fault in results.faults:
            first = {"moves": 0, "games": 0} | {key: fault[key] for key in ("first_game", "message")}
            entry = self._faults.setdefault((plan.members[fault["member"]].entrant, fault["kind"]), first)
            entry.update(moves=entry["moves"] + fault["moves"], games=entry["games"] + fault["games"])

    def standings(self) -> dict[str, Any]:
        """Nothing in it depends on when, where or in how many parts the games were played."""
        plan, names = self._plan, list(self._plan.config.entrants)
        deals = plan.deals // plan.groups + (np.arange(plan.groups) < plan.deals % plan.groups)
        wins = Wins(np.array(plan.lineups), deals, self._by_place / WHOLE_WIN, self._by_seat / WHOLE_WIN)
        several = [played for played in plan.member_by_group if played.min() < played.max()]
        found = estimate(wins, plan.stream("resampling"), several)
        ratings = found["rating"].value.round(3)
        order = np.argsort(-ratings, kind="stable").tolist()
        ahead = found["rating_gap"].low > 0  # [i, j]: i is surely better than j
        rows = [
            {
                "rank": 1 + int((ratings > ratings[entrant]).sum()),
                "name": names[entrant],
                "agents": plan.config.entrants[names[entrant]],
                **_with_interval("win_rate", found["win_rate"], entrant),
                **_with_interval("rating", found["rating"], entrant, 2),
                "rank_ci95": [1 + int(ahead[:, entrant].sum()), len(names) - int(ahead[entrant].sum())],
                "tied_with": [names[j] for j in order if j != entrant and not (ahead[entrant, j] or ahead[j, entrant])],
                **dict(zip(_COUNTS, self._counts[:, entrant].tolist(), strict=True)),
                "faults": [{"kind": kind, **entry} for (who, kind), entry in self._faults.items() if who == entrant],
                "training_seeds": self._training_seeds(wins, entrant),
                "style": self._measures(entrant),
            }
            for entrant in order
        ]
        return {
            "game": plan.config.game,
            "num_players": plan.seats,
            "seed": plan.config.seed,
            "options": plan.config.model_dump(mode="json")["env"],
            "guesszoo": plan.guesszoo,
            "games": plan.games,
            "deals": plan.deals,
            "lineups": len(plan.lineups),
            "possible_lineups": plan.possible_lineups,
            "truncated": self._truncated,
            **{key: int(self._counts[_COUNTS.index(key)].sum()) for key in ("illegal", "forfeits")},
            "mean_length": round(self._length / plan.games, 3),
            "standings": rows,
            "head_to_head": _head_to_head(wins, found["head_to_head"], names, order),
            "seats": [{"seat": s, **_with_interval("win_rate", found["seat_win_rate"], s)} for s in range(plan.seats)],
        }

    def _training_seeds(self, wins: Wins, entrant: int) -> list[dict[str, Any]]:
        agents = list(self._plan.config.entrants.values())[entrant]
        if len(agents) == 1:
            return []
        each = figures(wins, by_training_seed(self._plan.member_by_group[entrant]))
        rates, ratings = each["win_rate"][:, entrant].round(6).tolist(), each["rating"][:, entrant].round(2).tolist()
        return [{"agent": a, "win_rate": w, "rating": r} for a, w, r in zip(agents, rates, ratings, strict=True)]

    def _measures(self, entrant: int) -> dict[str, float | None]:
        tallies = self._tallies[self._plan.entrant_of == entrant].sum(axis=0).tolist()
        return {
            measure.key: round(10 ** (total / count) if measure.unit == "factor" else total / count, 5)
            if count
            else None
            for measure, (total, count) in zip(self._behaviour.measures, tallies, strict=True)
        }


def _with_interval(key: str, figure: Figure, at: Any, digits: int = 6) -> dict[str, Any]:
    value, low, high = (round(float(part[at]), digits) for part in figure)
    return {key: value, f"{key}_ci95": [low, high]}


def _head_to_head(wins: Wins, figure: Figure, names: list[str], order: list[int]) -> dict[str, Any]:
    """Null where two never met, or neither won when they did."""
    places: Array = np.eye(len(names))[wins.lineups]
    beside = np.einsum("ls,lse->el", wins.by_place.sum(axis=0), places) @ places.max(axis=1)
    known = (beside + beside.T > 0) & ~np.eye(len(names), dtype=bool)
    cells = [[_with_interval("share", figure, (i, j)) if known[i, j] else {} for j in order] for i in order]
    matrices = {key: [[cell.get(key) for cell in row] for row in cells] for key in ("share", "share_ci95")}
    return {"names": [names[entrant] for entrant in order], **matrices}
