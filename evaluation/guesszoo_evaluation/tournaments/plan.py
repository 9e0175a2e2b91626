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
from guesszoo_baselines.factory import carried_by, make_agent, split_name
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.llm.names import is_llm, short_name
from guesszoo_baselines.llm.seating import MODEL_GAMES, with_style
from guesszoo_evaluation.design import require_asked_view
from guesszoo_evaluation.inputs import FilesUsed, checkpoint_of, data_fingerprints, game_code_used, merged
from guesszoo_evaluation.tournaments.agent_proxy import Guard, Trial, try_out
from guesszoo_evaluation.tournaments.config import TournamentConfig
from guesszoo_evaluation.tournaments.lineups import choose_lineups
from guesszoo_evaluation.tournaments.script_agents import ScriptAgent
from guesszoo_evaluation.workers.file_bundle import FileBundle

MAX_GAMES = 10**9
MAX_JOBS = 100_000
_DEFAULT_DEALS = 1000
_GROUPS = 2000
_FEW_ROUNDS, _GROUPS_FROM_FEW = 50, 200
_TEXT_GAMES = 256  # in a job, whose transcripts are held in memory
_SEED_BITS = 48  # a spreadsheet keeps 15 digits


class Member(Settings):
    """One agent: an entrant, or one of its training seeds."""

    entrant: int
    agent: str  # a checkpoint goes by its name in the bundle
    trial: Trial | None = None  # of an outside agent
    unfinished: bool = False  # it is a network from a run that stopped early
    played: str | None = None  # how a network picks its actions: "sampled" or "greedy"

    @property
    def plays_in_text(self) -> bool:
        return is_llm(self.agent) or bool(self.trial and self.trial.text)


class Schedule(NamedTuple):
    """Some games, with a row each."""

    deals: Array
    lineups: Array
    rotations: Array
    seeds: Array
    agent_seeds: Array
    members: Array  # (games, seats)
    groups: Array  # see `Plan.groups`


class Plan(Settings):
    """Games are numbered by round, then line-up, then rotation, and cut into jobs that never depend on the workers.

    In a round each line-up plays from each rotation: all on one deal, or without `replay_deals` each on its own.
    """

    guesszoo: str  # its version
    config: TournamentConfig  # pinned
    options: dict[str, Any]  # the env's; files go by their names in the bundle
    members: list[Member]
    lineups: list[list[int]] = Field(min_length=1)  # of entrants
    possible_lineups: int
    deals: int = Field(ge=1)  # that each line-up plays from each rotation, and so the number of rounds
    games_per_job: int = Field(ge=1)
    inputs: dict[str, str]  # the fingerprints of the user's files
    notes: list[str] = Field(default_factory=list)  # what an earlier release warned of, and this one refuses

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


class Prepared(NamedTuple):
    """A plan, with what playing it takes besides."""

    plan: Plan
    bundle: FileBundle  # its checkpoints, and its deck or bank
    code: FilesUsed  # what the user's agents and game rest on
    sent: Mapping[str, ScriptAgent]


def check_config(config: TournamentConfig, run_code: bool = True) -> None:
    """Refuse all that a tournament would refuse before it needs a folder. Nothing is written."""
    plan = make_plan(config, run_code=run_code).plan
    for name, member in zip(plan.member_names, plan.members, strict=True):
        if member.trial and member.trial.failure:
            raise InputError(f"entrant {quoted(name)} cannot start: {member.trial.failure}")


def make_plan(
    config: TournamentConfig,
    strict: bool = False,
    sent: Mapping[str, ScriptAgent] = {},
    run_code: bool = True,
    begun: bool = False,
) -> Prepared:
    """Checks the table and every entrant, and packs the files that they need. `sent` is by the agent's name.

    A tournament that has `begun` is not refused for what an earlier release allowed.
    """
    config, bundle = config.pinned(), FileBundle()
    setting = game_class(config.game)(**config.env)
    setting.refuse_endless()
    if not begun:
        setting.refuse_uneven_seats()
    seats = setting.num_players
    lineups, possible = choose_lineups(len(config.entrants), seats, config.max_lineups, _stream(config.seed, "lineups"))
    if config.deals is None and config.games is None:
        config = config.model_copy(update={"deals": _default_deals(config, lineups)})
    deals = _count_rounds(config, len(lineups) * seats)

    guard = Guard(config.game, config.env, config.outside, strict)
    members, code, asked = [], game_code_used(config.game), {} if begun else config.env
    for entrant, (name, agents) in enumerate(config.entrants.items()):
        for agent in agents:
            try:
                if not (agent.startswith("python:") or agent in sent):
                    members.append(_built_in_member(entrant, agent, config, bundle, asked))
                    continue
                setting.admit([carried_by(agent)])
                trial, used = Trial(view=setting.views[0]), FilesUsed({}, [])
                if run_code:
                    trial, used = try_out(agent, guard, sent.get(agent))
                if run_code and not trial.failure:
                    require_asked_view(agent, trial.text or {setting.view_option: trial.view}, config.game, asked)
                members.append(Member(entrant=entrant, agent=agent, trial=trial, unfinished=trial.unfinished))
                code = merged(code, used)
            except InputError as error:
                raise InputError(f"entrant {quoted(short_name(name))}: {error}") from None
    setting.admit([carried_by(member.agent) for member in members])

    names = [agent for agents in config.entrants.values() for agent in agents if agent not in sent]
    packed = {key: bundle.add_file(path) for key, path in setting.named_files(config.env).items()}
    plan = Plan(
        guesszoo=importlib.metadata.version("guesszoo"),
        config=config,
        options=config.env | packed,
        members=_with_styles(members, config.game),
        lineups=lineups,
        possible_lineups=possible,
        deals=deals,
        games_per_job=config.games_per_job or _job_size(config, members, lineups, deals * len(lineups) * seats),
        inputs=data_fingerprints(config.game, config.env, names) | code.inputs,
    )
    return Prepared(plan, bundle, code, sent)


def _built_in_member(
    entrant: int, agent: str, config: TournamentConfig, bundle: FileBundle, asked: Mapping[str, Any]
) -> Member:
    built = make_agent(agent, config.game, seed=0, **config.env)
    require_asked_view(agent, built.needs, config.game, asked)
    facts = facts_of(built)
    if checkpoint := checkpoint_of(agent, config.game):
        agent = bundle.add_file(checkpoint) + agent.removeprefix(split_name(agent)[0])
    return Member(entrant=entrant, agent=agent, unfinished=facts.unfinished, played=facts.plays)


def _with_styles(members: list[Member], game: str) -> list[Member]:
    """What a language model is shown by default depends on whether it meets bots."""
    against_bots = not all(member.plays_in_text for member in members)
    return [member.model_copy(update={"agent": with_style(member.agent, game, against_bots)}) for member in members]


def _default_deals(config: TournamentConfig, lineups: list[list[int]]) -> int:
    """Few if a language model plays, since each of its moves is paid for."""
    models = [entrant for entrant, agents in enumerate(config.entrants.values()) if any(map(is_llm, agents))]
    if not models:
        return _DEFAULT_DEALS
    seats_a_round = int(np.count_nonzero(np.array(lineups) == models[0])) * len(lineups[0])
    return max(2, round(MODEL_GAMES / seats_a_round), *map(len, config.entrants.values()))


def _count_rounds(config: TournamentConfig, a_round: int) -> int:
    most_seeds, fewest = max(map(len, config.entrants.values())), 2 if config.replay_deals else 1
    rounds = max(fewest, most_seeds, -(-config.games // a_round)) if config.games else config.deals or 0
    if most_seeds > min(rounds, _GROUPS):
        raise InputError(f"{most_seeds} training seeds need at least as many deals, and the limit is {_GROUPS} seeds")
    if (games := rounds * a_round) > 2 * MAX_GAMES:  # with room for rounding `games` up to whole rounds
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
    if texts := [each.entrant for each in members if each.plays_in_text]:
        size = min(size, round(_TEXT_GAMES / np.isin(lineups, texts).any(axis=1).mean()))
    outside = [member.entrant for member in members if member.trial]
    if not outside:
        return max(size, -(-games // MAX_JOBS))
    slow_share = float(np.isin(lineups, outside).any(axis=1).mean())
    return max(min(size, round((400 if config.outside.guard else 4096) / slow_share)), -(-games // MAX_JOBS))
