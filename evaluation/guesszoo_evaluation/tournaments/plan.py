"""Every game of a tournament, settled before the first is played."""

import importlib.metadata
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.config import Settings
from guesszoo.messages import quoted
from guesszoo.registry import game_class
from guesszoo.seeds import hashed, spread
from guesszoo_baselines.factory import carried_by, make_agent
from guesszoo_evaluation.tournaments.agent_proxy import Trial, try_out
from guesszoo_evaluation.tournaments.config import TournamentConfig
from guesszoo_evaluation.tournaments.lineups import choose_lineups
from guesszoo_evaluation.workers.file_bundle import FileBundle

MAX_GAMES = 10**9
_GROUPS = 2000
_SEED_BITS = 48  # a spreadsheet keeps 15 digits


class Member(Settings):
    """One agent: an entrant, or one of its training seeds."""

    entrant: int
    agent: str  # a checkpoint goes by its name in the bundle
    trial: Trial | None = None  # of an outside agent


class Schedule(NamedTuple):
    """Some games, with a row each."""

    deals: Array
    lineups: Array
    rotations: Array
    seeds: Array
    agent_seeds: Array
    members: Array  # (games, seats)


class Plan(Settings):
    """Games are numbered by deal, then line-up, then rotation, and cut into jobs that never depend on the workers."""

    guesszoo: str  # its version
    config: TournamentConfig
    options: dict[str, Any]  # the env's; files go by their names in the bundle
    members: list[Member]
    lineups: list[list[int]] = Field(min_length=1)  # of entrants
    possible_lineups: int
    deals: int = Field(ge=2)
    games_per_job: int = Field(ge=1)

    @property
    def seats(self) -> int:
        return len(self.lineups[0])

    @property
    def games(self) -> int:
        return self.deals * len(self.lineups) * self.seats

    @property
    def jobs(self) -> int:
        return -(-self.games // self.games_per_job)

    @property
    def groups(self) -> int:
        """Deal `d` is in group `d % groups`. Whole groups are resampled, so memory does not grow with the games."""
        return min(self.deals, _GROUPS)

    @cached_property
    def entrant_of(self) -> Array:
        return np.array([member.entrant for member in self.members])

    @cached_property
    def member_by_group(self) -> Array:
        """(entrants, groups): an entrant's training seeds share out the deals evenly, each entrant in its own way."""
        rows = []
        for entrant in range(len(self.config.entrants)):
            own = np.flatnonzero(self.entrant_of == entrant)
            rows.append(own[spread(self.stream("members", entrant), self.groups).argsort() % len(own)])
        return np.array(rows)

    def stream(self, *purpose: str | int) -> int:
        return _stream(self.config.seed, *purpose)

    def job(self, index: int) -> range:
        return range(index * self.games_per_job, min((index + 1) * self.games_per_job, self.games))

    def schedule(self, games: range) -> Schedule:
        tables, rotations = np.divmod(np.arange(games.start, games.stop), self.seats)
        deals, lineups = np.divmod(tables, len(self.lineups))
        first, count = int(deals[0]), int(deals[-1] - deals[0]) + 1
        seeds = spread(self.stream("deals"), count, first)[deals - first] >> np.uint64(64 - _SEED_BITS)
        agent_seeds = spread(self.stream("agents"), count, first)[deals - first]
        entrants = np.array(self.lineups)[lineups[:, None], self.places(rotations)]
        members = self.member_by_group[entrants, deals[:, None] % self.groups]
        return Schedule(deals, lineups, rotations, seeds, agent_seeds, members)

    def places(self, rotations: Array) -> Array:
        """(games, seats): the place in its line-up that each seat's entrant has."""
        places: Array = (rotations[:, None] + np.arange(self.seats)) % self.seats
        return places


def _stream(seed: int, *purpose: str | int) -> int:
    return hashed("guesszoo tournament", seed, *purpose)


def make_plan(config: TournamentConfig, strict: bool = False) -> tuple[Plan, FileBundle]:
    """Checks the table and every entrant, and packs the files that they need."""
    setting, bundle = game_class(config.game)(**config.env), FileBundle()
    seats, members = setting.num_players, []
    for entrant, (name, agents) in enumerate(config.entrants.items()):
        for agent in agents:
            try:
                if agent.startswith("python:"):
                    setting.admit([carried_by(agent)])
                    trial = try_out(agent, config.game, seats, config.outside.startup_seconds, strict)
                    members.append(Member(entrant=entrant, agent=agent, trial=trial))
                else:
                    make_agent(agent, config.game, seed=0, **config.env)
                    members.append(Member(entrant=entrant, agent=bundle.pack_agent(agent, config.game)))
            except InputError as error:
                raise InputError(f"entrant {quoted(name)}: {error}") from None
    lineups, possible = choose_lineups(len(config.entrants), seats, config.max_lineups, _stream(config.seed, "lineups"))
    a_deal, most_seeds = len(lineups) * seats, max(map(len, config.entrants.values()))
    deals = config.deals if config.games is None else max(2, most_seeds, -(-config.games // a_deal))
    if most_seeds > min(deals, _GROUPS):
        raise InputError(f"{most_seeds} training seeds need at least as many deals, and the limit is {_GROUPS} seeds")
    if deals * a_deal > 2 * MAX_GAMES:
        raise InputError(f"{deals:,} deals of {a_deal:,} games each are too many; the limit is {MAX_GAMES:,} games")
    plan = Plan(
        guesszoo=importlib.metadata.version("guesszoo"),
        config=config,
        options=bundle.pack_options({**config.env, "num_players": seats}, config.game),
        members=members,
        lineups=lineups,
        possible_lineups=possible,
        deals=deals,
        games_per_job=config.games_per_job or _job_size(config, members, lineups, deals * a_deal),
    )
    return plan, bundle


def _job_size(config: TournamentConfig, members: list[Member], lineups: list[list[int]], games: int) -> int:
    """Long enough to make up for a job's start, short enough to share out and to lose without regret."""
    size = min(max(games // 16, 2048), 32768)
    outside = [member.entrant for member in members if member.trial]
    if not outside:
        return size
    slow_share = float(np.isin(lineups, outside).any(axis=1).mean())
    return min(size, round((400 if config.outside.guard else 4096) / slow_share))
