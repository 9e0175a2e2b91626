"""Who sits where: the people first, then the agents."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rich.text import Text

from guesszoo.errors import InputError
from guesszoo.files.text import plain, quoted
from guesszoo.options import whole
from guesszoo.records.bank import load_bank
from guesszoo.registry import game_class, game_module
from guesszoo.seeds import spread
from guesszoo.wild_guess.deck import load_deck
from guesszoo_baselines import make_agent
from guesszoo_baselines.tables import view_of

MAX_NAME = 24
STYLES = ("bold cyan", "bold yellow", "bold green", "bold magenta", "bold blue", "bold red")
_PERSONS_VIEW = {"records": "number", "wild_guess": "table"}
_STAND_IN = {"records": "median", "wild_guess": "counter"}  # bots that fit any table


@dataclass(frozen=True)
class Seat:
    number: int
    name: str  # safe to print
    agent: Any = None  # None for a person
    named: bool = True  # False for a person who has not given a name

    @property
    def label(self) -> Text:
        return Text(self.name, STYLES[self.number])


@dataclass(frozen=True)
class Seating:
    env: Any  # freshly dealt
    seats: list[Seat]
    notes: list[str]

    @property
    def shared(self) -> bool:
        """Several people are at the keyboard."""
        return sum(seat.agent is None for seat in self.seats) > 1

    def agents_move(self, seat: Seat) -> Any:
        told = {"question": self.env.question} if self.env.game.views[seat.number] == "number" else {}
        return seat.agent.act(self.env.observe(self.env.possible_agents[seat.number]), **told)


def read_name(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= MAX_NAME:
        raise InputError(f"a name has 1 to {MAX_NAME} characters; got {quoted(name)}")
    return plain(name)


def seat_players(
    game: str,
    names: Sequence[str],
    people: int | None,
    against: Sequence[str],
    players: int | None,
    seed: int | None,
    options: dict[str, Any],
) -> Seating:
    kind = game_class(game)
    fewest, most = kind.player_counts[0], kind.player_counts[-1]
    people = whole("the number of people", max(len(names), 1) if people is None else people, max(len(names), 1), most)
    if players is None:
        players = people + len(against) if against else max(kind.defaults["num_players"], people)
    if not fewest <= players <= most:
        raise InputError(f"{game} is for {fewest} to {most} players, people and agents together; got {players}")
    if players < people + len(against):
        raise InputError(f"--players {players} is too few: --people and --against fill {people + len(against)} seats")
    notes: list[str] = []
    options = {**options, "num_players": players}
    without_hunches = _adapt(game, options, notes)

    seats = [Seat(n, read_name(name)) for n, name in enumerate(names)]
    seats += [Seat(n, f"Player {n + 1}", named=False) for n in range(len(names), people)]
    wanted = [(against or ["pretrained"])[n % max(len(against), 1)] for n in range(players - people)]
    for name, agent_seed in zip(wanted, spread(seed, most).tolist(), strict=False):
        try:
            agent = make_agent(name, game, seed=agent_seed % 2**31, **options)
        except InputError as error:
            if against:
                raise
            name = _STAND_IN[game]
            agent = make_agent(name, game, seed=agent_seed % 2**31, **options)
            notes.append(f"The bot {name} stands in for the pretrained agent: {plain(error)}")
        if without_hunches and view_of(agent, kind) != "number":
            raise InputError(
                f"{without_hunches}, but the agent {name} needs positive answers. Take out the zero and negative "
                "ones, or play without agents, as in --people 2 --players 2"
            )
        label = name.split(":")[1] if name.startswith("python:") else Path(name).name or name
        seats.append(Seat(len(seats), plain(label[:MAX_NAME]), agent))
    views = [_PERSONS_VIEW[game] if seat.agent is None else view_of(seat.agent, kind) for seat in seats]
    env = game_module(game).env(**{**options, kind.view_option: views})
    env.warn_illegal = False  # a late or wrong call is part of the game
    env.reset(seed=seed)
    for seat in seats[people:]:
        seat.agent.reset()
    return Seating(env, _told_apart(seats), list(dict.fromkeys(notes)))


def _adapt(game: str, options: dict[str, Any], notes: list[str]) -> str:
    """Fit the options to a user's bank or deck. Returns why the agents can have no hunches, if so."""
    if game == "wild_guess":
        each = len(load_deck(options.get("deck")).cards) // options["num_players"]
        if "hand_size" not in options and 0 < each < game_class(game).defaults["hand_size"]:
            options["hand_size"] = each
            notes.append(f"The deck is small, so each player is dealt {each}.")
        return ""
    bank = load_bank(options.get("questions"))
    notes += bank.notes if "questions" in options else ()
    try:
        bank.require_positive()
    except InputError as error:
        options["action_mode"] = "number"
        return str(error).rpartition(", but ")[0]
    return ""


def _told_apart(seats: list[Seat]) -> list[Seat]:
    names = [seat.name for seat in seats]
    # Letters, since a digit beside an estimate would be misread.
    return [
        replace(seat, name=f"{name} {'ABCDEF'[names[:n].count(name)]}") if names.count(name) > 1 else seat
        for n, (seat, name) in enumerate(zip(seats, names, strict=True))
    ]
