"""Every game of a tournament, settled before the first is played."""

import importlib.metadata
from collections.abc import Mapping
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
from guesszoo_baselines.llm.names import is_llm, short_name
from guesszoo_evaluation.inputs import fingerprints
from guesszoo_evaluation.tournaments.agent_proxy import Trial, try_out
from guesszoo_evaluation.tournaments.config import TournamentConfig
from guesszoo_evaluation.tournaments.lineups import choose_lineups
from guesszoo_evaluation.tournaments.script_agents import ScriptAgent
from guesszoo_evaluation.workers.file_bundle import FileBundle

MAX_GAMES = 10**9
MAX_JOBS = 100_000
_GROUPS = 2000
_FEW_ROUNDS, _GROUPS_FROM_FEW = 50, 200
_TEXT_GAMES = 256  # in a job, whose transcripts are held in memory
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
    groups: Array = np.zeros(0, np.int64)


class Plan(Settings):
    """Games are numbered by round, then line-up, then rotation, and cut into jobs that never depend on the workers.

    In a round each line-up plays from each rotation: all on one deal, or without `replay_deals` each on its own.
    """

    guesszoo: str  # its version
    config: TournamentConfig
    options: dict[str, Any]  # the env's; files go by their names in the bundle
    members: list[Member]
    lineups: list[list[int]] = Field(min_length=1)  # of entrants
    possible_lineups: int
    deals: int = Field(ge=1)  # that each line-up plays from each rotation, and so the number of rounds
    games_per_job: int = Field(ge=1)
    inputs: dict[str, str] | None = None  # the fingerprints of the user's files; version 1 has none
    warning: str = ""  # about the options

    @property
    def seats(self) -> int:
        return len(self.lineups[0])

    @property
    def games(self) -> int:
        return self.deals * self.games_a_round

    @property
    def games_a_round(self) -> int:
        return len(self.lineups) * self.seats

    @property
    def games_a_deal(self) -> int:
        return self.games_a_round if self.config.replay_deals else 1

    @property
    def jobs(self) -> int:
        return -(-self.games // self.games_per_job)

    @property
    def groups(self) -> int:
        """Whole groups of games are resampled, so memory does not grow with the games. None splits a deal."""
        return min(self.deals, _GROUPS) * self._pieces

    @property
    def _pieces(self) -> int:
        """Into how many groups a round is cut. A whole round is balanced, but a few tell too little of their spread."""
        if self.config.replay_deals or self.deals >= _FEW_ROUNDS:
            return 1
        return min(self.games_a_round, -(-_GROUPS_FROM_FEW // self.deals))

    @cached_property
    def _piece_of(self) -> Array:
        return spread(self.stream("pieces"), self.games_a_round).argsort() % self._pieces

    @cached_property
    def entrant_of(self) -> Array:
        return np.array([member.entrant for member in self.members])

    @property
    def member_names(self) -> list[str]:
        """The name of each member's entrant."""
        names = list(self.config.entrants)
        return [names[member.entrant] for member in self.members]

    @property
    def models(self) -> list[int]:
        """The members that are `llm` agents."""
        return [index for index, member in enumerate(self.members) if is_llm(member.agent)]

    @cached_property
    def member_by_group(self) -> Array:
        """(entrants, groups): an entrant's training seeds share out the rounds evenly, each entrant in its own way."""
        rows = []
        for entrant in range(len(self.config.entrants)):
            own = np.flatnonzero(self.entrant_of == entrant)
            rows.append(own[spread(self.stream("members", entrant), min(self.deals, _GROUPS)).argsort() % len(own)])
        return np.repeat(rows, self._pieces, axis=1)

    def stream(self, *purpose: str | int) -> int:
        return _stream(self.config.seed, *purpose)

    def job(self, index: int) -> range:
        return range(index * self.games_per_job, min((index + 1) * self.games_per_job, self.games))

    def schedule(self, games: range) -> Schedule:
        numbers = np.arange(games.start, games.stop)
        rounds, within = np.divmod(numbers, self.games_a_round)
        lineups, rotations = np.divmod(within, self.seats)
        deals, groups = numbers // self.games_a_deal, rounds % _GROUPS * self._pieces + self._piece_of[within]
        first, count = int(deals[0]), int(deals[-1] - deals[0]) + 1
        seeds = spread(self.stream("deals"), count, first)[deals - first] >> np.uint64(64 - _SEED_BITS)
        agent_seeds = spread(self.stream("agents"), count, first)[deals - first]
        entrants = np.array(self.lineups)[lineups[:, None], self.places(rotations)]
        members = self.member_by_group[entrants, groups[:, None]]
        return Schedule(deals, lineups, rotations, seeds, agent_seeds, members, groups)

    def places(self, rotations: Array) -> Array:
        """(games, seats): the place in its line-up that each seat's entrant has."""
        places: Array = (rotations[:, None] + np.arange(self.seats)) % self.seats
        return places


def _stream(seed: int, *purpose: str | int) -> int:
    return hashed("guesszoo tournament", seed, *purpose)


def check_config(config: TournamentConfig, run_code: bool = True) -> None:
    """Refuse all that a tournament would refuse before it needs a folder. Nothing is written."""
    plan, _ = make_plan(config, run_code=run_code)
    for name, member in zip(plan.member_names, plan.members, strict=True):
        if member.trial and member.trial.failure:
            raise InputError(f"entrant {quoted(name)} cannot start: {member.trial.failure}")


def make_plan(
    config: TournamentConfig, strict: bool = False, sent: Mapping[str, ScriptAgent] = {}, run_code: bool = True
) -> tuple[Plan, FileBundle]:
    """Checks the table and every entrant, and packs the files that they need. `sent` is by the agent's name."""
    setting, bundle = game_class(config.game)(**config.env), FileBundle()
    setting.refuse_endless()
    seats, members = setting.num_players, []
    lineups, possible = choose_lineups(len(config.entrants), seats, config.max_lineups, _stream(config.seed, "lineups"))
    deals = _count_rounds(config, len(lineups) * seats)
    for entrant, (name, agents) in enumerate(config.entrants.items()):
        for agent in agents:
            try:
                if agent.startswith("python:") or agent in sent:
                    setting.admit([carried_by(agent)])
                    trial = Trial(view=setting.views[0])
                    if run_code:
                        seconds = config.outside.startup_seconds
                        trial = try_out(agent, config.game, seats, seconds, strict, config.env, sent.get(agent))
                    members.append(Member(entrant=entrant, agent=agent, trial=trial))
                else:
                    make_agent(agent, config.game, seed=0, **config.env)
                    members.append(Member(entrant=entrant, agent=bundle.pack_agent(agent, config.game)))
            except InputError as error:
                raise InputError(f"entrant {quoted(short_name(name))}: {error}") from None
    setting.admit([carried_by(member.agent) for member in members])
    names = [agent for agents in config.entrants.values() for agent in agents if agent not in sent]
    used = [module for each in members if each.agent in sent and each.trial for module in each.trial.modules]
    plan = Plan(
        guesszoo=importlib.metadata.version("guesszoo"),
        config=config,
        options=bundle.pack_options({**config.env, "num_players": seats}, config.game),
        members=members,
        lineups=lineups,
        possible_lineups=possible,
        deals=deals,
        games_per_job=config.games_per_job or _job_size(config, members, lineups, deals * len(lineups) * seats),
        warning=setting.rotation_warning(),
        inputs=fingerprints(config.game, config.env, [*names, *(f"python:{module}:_" for module in used)]),
    )
    return plan, bundle


def _count_rounds(config: TournamentConfig, a_round: int) -> int:
    most_seeds, fewest = max(map(len, config.entrants.values())), 2 if config.replay_deals else 1
    rounds = config.deals if config.games is None else max(fewest, most_seeds, -(-config.games // a_round))
    if most_seeds > min(rounds, _GROUPS):
        raise InputError(f"{most_seeds} training seeds need at least as many deals, and the limit is {_GROUPS} seeds")
    if (games := rounds * a_round) > 2 * MAX_GAMES:
        raise InputError(f"{rounds:,} deals of {a_round:,} games each are too many; the limit is {MAX_GAMES:,} games")
    if config.games_per_job and games > config.games_per_job * MAX_JOBS:
        raise InputError(
            f"games_per_job = {config.games_per_job:,} cuts {games:,} games into more than the limit of {MAX_JOBS:,} "
            f"jobs; make it at least {-(-games // MAX_JOBS):,}, or leave it out"
        )
    return rounds


def _job_size(config: TournamentConfig, members: list[Member], lineups: list[list[int]], games: int) -> int:
    """Long enough to make up for a job's start, short enough to share out and to lose without regret."""
    size = min(max(games // 16, 2048), 32768)
    if texts := [each.entrant for each in members if is_llm(each.agent) or (each.trial and each.trial.text)]:
        size = min(size, round(_TEXT_GAMES / np.isin(lineups, texts).any(axis=1).mean()))
    outside = [member.entrant for member in members if member.trial]
    if not outside:
        return max(size, -(-games // MAX_JOBS))
    slow_share = float(np.isin(lineups, outside).any(axis=1).mean())
    return max(min(size, round((400 if config.outside.guard else 4096) / slow_share)), -(-games // MAX_JOBS))
