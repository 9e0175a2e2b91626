"""From games to standings.json."""

from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.messages import plain
from guesszoo_evaluation.behaviour import GROUPS, summarise
from guesszoo_evaluation.games import BEHAVIOURS
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.tournaments.plan import Plan, Schedule
from guesszoo_evaluation.tournaments.playing import WHOLE_WIN, Results
from guesszoo_evaluation.tournaments.resampling import Figure, Wins, by_training_seed, estimate, figures
from guesszoo_evaluation.transcripts import total_usage

VERSION = 2
_COUNTS = ("games", "truncated", "illegal", "forfeits")


class Totals:
    """Running sums, whose size does not depend on the number of games."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._behaviour = plan, BEHAVIOURS[plan.config.game]
        self._by_place = np.zeros((plan.groups, len(plan.lineups), plan.seats), np.int64)
        self._by_seat = np.zeros((plan.groups, plan.seats), np.int64)
        self._counts = np.zeros((len(_COUNTS), len(plan.config.entrants)), np.int64)
        self._games = np.zeros((plan.groups, len(plan.lineups)), np.int64)
        self._tallies = np.zeros((len(plan.members), len(self._behaviour.tally_keys()), 2))
        self._tallies_by_group = np.zeros((GROUPS, *self._tallies.shape))
        self._clipped: dict[int, dict[str, Any]] = {}
        self._faults: dict[tuple[int, str], dict[str, Any]] = {}
        self._text: dict[int, dict[str, Any]] = {}  # by entrant
        self._truncated = self._length = 0

    def add(self, schedule: Schedule, results: Results) -> None:
        plan, groups = self._plan, schedule.groups[:, None]
        shares, truncated = results.shares.astype(np.int64), ~results.shares.any(axis=1)
        np.add.at(self._by_place, (groups, schedule.lineups[:, None], plan.places(schedule.rotations)), shares)
        np.add.at(self._by_seat, (groups, np.arange(plan.seats)), shares)
        np.add.at(self._games, (schedule.groups, schedule.lineups), 1)
        entrants = plan.entrant_of[schedule.members].ravel()
        counted = (None, np.repeat(truncated, plan.seats), results.illegal.ravel(), results.forfeits.ravel())
        for counts, weights in zip(self._counts, counted, strict=True):
            counts += np.bincount(entrants, weights, len(counts)).astype(np.int64)
        self._tallies += results.tallies
        if results.tallies_by_group is not None:
            self._tallies_by_group += results.tallies_by_group
        for clipped in results.clipped:
            entry = self._clipped.setdefault(plan.members[clipped["member"]].entrant, clipped | {"moves": 0})
            entry["moves"] += clipped["moves"]
        for usage in results.text:
            entrant = plan.members[usage["member"]].entrant
            self._text[entrant] = total_usage([self._text.get(entrant), usage])
        self._truncated += int(truncated.sum())
        self._length += int(results.lengths.sum())
        for fault in results.faults:
            first = {"moves": 0, "games": 0} | {key: fault[key] for key in ("first_game", "message")}
            entry = self._faults.setdefault((plan.members[fault["member"]].entrant, fault["kind"]), first)
            entry.update(moves=entry["moves"] + fault["moves"], games=entry["games"] + fault["games"])

    def standings(self) -> dict[str, Any]:
        """Nothing in it depends on when, where or in how many parts the games were played."""
        plan, names = self._plan, list(self._plan.config.entrants)
        deals, fresh = self._games.sum(axis=1) // plan.games_a_deal, None if plan.config.replay_deals else self._games
        wins = Wins(np.array(plan.lineups), deals, self._by_place / WHOLE_WIN, self._by_seat / WHOLE_WIN, fresh)
        several = [played for played in plan.member_by_group if played.min() < played.max()]
        found = estimate(wins, plan.stream("resampling"), several)
        ratings = found["rating"].value.round(3)
        order = np.argsort(-ratings, kind="stable").tolist()
        ahead = found["rating_gap"].low > 0  # [i, j]: i is surely better than j
        # The rating of an entrant that never wins is vague however many games it loses, but its win rate is not.
        ahead |= (found["win_rate"].low[:, None] > found["win_rate"].high) & (ratings[:, None] > ratings)
        rows = [
            {
                "rank": 1 + int((ratings > ratings[entrant]).sum()),
                "name": names[entrant],
                "agent": ", ".join(plan.config.entrants[names[entrant]]),
                "agents": plan.config.entrants[names[entrant]],
                "played": self._played(entrant),
                **_with_interval("win_rate", found["win_rate"], entrant),
                **_with_interval("rating", found["rating"], entrant, 2),
                "rank_ci95": [1 + int(ahead[:, entrant].sum()), len(names) - int(ahead[entrant].sum())],
                "tied_with": [names[j] for j in order if j != entrant and not (ahead[entrant, j] or ahead[j, entrant])],
                **self._mishaps(entrant),
                "training_seeds": self._training_seeds(wins, entrant),
                "behaviour": self._summarise(entrant),
                **({"text": dict(self._text[entrant])} if entrant in self._text else {}),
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
            "deals": plan.games // plan.games_a_deal,
            "replay_deals": plan.config.replay_deals,
            "lineups": len(plan.lineups),
            "possible_lineups": plan.possible_lineups,
            "truncated": self._truncated,
            **{key: int(self._counts[_COUNTS.index(key)].sum()) for key in ("illegal", "forfeits")},
            "clipped": sum(entry["moves"] for entry in self._clipped.values()),
            "notes": [*plan.notes, *(clipping_note(names[entrant], entry) for entrant, entry in self._clipped.items())],
            "mean_length": round(self._length / plan.games, 3),
            "standings": rows,
            "head_to_head": _head_to_head(wins, found["head_to_head"], names, order),
            "seats": [{"seat": s, **_with_interval("win_rate", found["seat_win_rate"], s)} for s in range(plan.seats)],
        }

    def _played(self, entrant: int) -> str | None:
        ways = {member.played for member in self._plan.members if member.entrant == entrant and member.played}
        return " or ".join(sorted(ways)) or None

    def _mishaps(self, entrant: int) -> dict[str, Any]:
        """Its count of games, and all that a reader of its win rate must know."""
        counts = dict(zip(_COUNTS, self._counts[:, entrant].tolist(), strict=True))
        clipped = self._clipped.get(entrant, {}).get("moves", 0)
        faults = [{"kind": kind, **entry} for (who, kind), entry in self._faults.items() if who == entrant]
        unfinished = any(member.unfinished for member in self._plan.members if member.entrant == entrant)
        usage = total_usage([self._text.get(entrant)])
        reasons = usage["forfeit_reasons"]  # these say more than the kinds of fault, but only a text agent has them
        if sum(reasons.values()) != counts["forfeits"]:
            reasons = {fault["kind"]: fault["moves"] for fault in faults}
        marks = list_marks(
            forfeits=reasons,
            cached=usage["cached"],
            clipped=clipped,
            illegal=counts["illegal"],
            truncated=counts["truncated"],
            unfinished=unfinished,
        )
        return {**counts, "clipped": clipped, "faults": faults, "unfinished": unfinished, "marks": marks}

    def _training_seeds(self, wins: Wins, entrant: int) -> list[dict[str, Any]]:
        agents = list(self._plan.config.entrants.values())[entrant]
        if len(agents) == 1:
            return []
        each = figures(wins, by_training_seed(self._plan.member_by_group[entrant]))
        rates, ratings = each["win_rate"][:, entrant].round(6).tolist(), each["rating"][:, entrant].round(2).tolist()
        members = [member for member in self._plan.members if member.entrant == entrant]
        return [
            {"agent": agent, "win_rate": rate, "rating": rating, "unfinished": member.unfinished}
            for agent, rate, rating, member in zip(agents, rates, ratings, members, strict=True)
        ]

    def _summarise(self, entrant: int) -> dict[str, dict[str, Any]]:
        own = self._plan.entrant_of == entrant
        by_group, by_training_seed = self._tallies_by_group[:, own].sum(axis=1), self._tallies[own]
        return summarise(self._behaviour.measures, by_training_seed.sum(axis=0), by_group, by_training_seed)


def clipping_note(name: str, entry: dict[str, Any]) -> str:
    return f"In game {entry['first_game']}, {plain(name)} {entry['message']}; such actions are clipped."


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
