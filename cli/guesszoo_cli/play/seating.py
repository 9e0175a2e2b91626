"""Who sits where: the people first, then the agents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from rich.text import Text

from guesszoo.errors import InputError
from guesszoo.games import prompts_of
from guesszoo.interfaces.text import TextEnv
from guesszoo.messages import plain, quoted
from guesszoo.modules import game_module
from guesszoo.options import whole
from guesszoo.registry import game_class
from guesszoo.seeds import spread
from guesszoo_baselines import make_agent
from guesszoo_baselines.factory import carried_by
from guesszoo_baselines.llm.names import short_name
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import served_view, text_style
from guesszoo_cli.games import SCREENS
from guesszoo_cli.play.terminal import Terminal

MAX_NAME = 24
STYLES = ("bold cyan", "bold yellow", "bold green", "bold magenta", "bold blue", "bold red")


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
        game, seen = self.env.game, self.env.observe(self.env.possible_agents[seat.number])
        is_read_to = game.views[seat.number] in game.question_views and not isinstance(seen, str)
        return seat.agent.act(seen, **({"question": self.env.question} if is_read_to else {}))

    def let_move(self, seat: Seat) -> bool:
        """Play an agent's move. Returns whether it was forfeited, as it is after two unreadable replies."""
        env, name = self.env, self.env.possible_agents[seat.number]
        forfeits = env.infos[name].get("forfeits")
        env.step(self.agents_move(seat))
        if env.infos[name].get("unreadable") and env.infos[name]["forfeits"] == forfeits:
            env.step(self.agents_move(seat))
        return bool(env.infos[name].get("unreadable"))


class Screen(NamedTuple):
    """What a game declares so that people can play it."""

    view: str  # a person's
    flags: tuple[str, ...]  # the options of `guesszoo play` that are its own
    # Fits the options to a user's files, and adds notes. Returns why only agents who read questions can play, if so.
    adapt: Callable[[dict[str, Any], list[str]], str]
    play: Callable[[Terminal, Seating, float], None]  # takes the seconds for a move, or 0 for no limit
    stand_in: str  # a bot that fits any table
    opponent: str = "pretrained"  # unless the user names others


def screen_of(game: str) -> Screen:
    if (screen := SCREENS[game]) is None:
        raise InputError(f"{game} has no screen for people to play at")
    return screen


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
    kind, screen = game_class(game), screen_of(game)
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
    readers_only = screen.adapt(options, notes)

    seats = [Seat(n, read_name(name)) for n, name in enumerate(names)]
    seats += [Seat(n, f"Player {n + 1}", named=False) for n in range(len(names), people)]
    wanted = [(against or [screen.opponent])[n % max(len(against), 1)] for n in range(players - people)]
    for name, agent_seed in zip(wanted, spread(seed, most).tolist(), strict=False):
        try:
            agent = make_agent(name, game, seed=agent_seed % 2**31, **options)
        except InputError as error:
            if against:
                raise
            name = screen.stand_in
            agent = make_agent(name, game, seed=agent_seed % 2**31, **options)
            notes.append(f"The bot {name} stands in for the pretrained agent: {plain(error)}")
        if readers_only and (served_view(agent.needs, game) or view_of(agent, kind)) not in kind.question_views:
            raise InputError(readers_only.replace("{agent}", name))
        label = name.split(":")[1] if name.startswith("python:") else Path(short_name(name)).name or name
        seats.append(Seat(len(seats), plain(label[:MAX_NAME]), agent))
    env = _make_env(game, screen.view, [seat.agent for seat in seats], options)
    env.warn_illegal = False  # a late or wrong call is part of the game
    env.reset(seed=seed)
    for seat in seats[people:]:
        seat.agent.reset()
    return Seating(env, _told_apart(seats), list(dict.fromkeys(notes)))


def _make_env(game: str, persons_view: str, agents: Sequence[Any], options: dict[str, Any]) -> Any:
    """With each agent's view and what it carries in its seat. A person's agent is None."""
    kind = game_class(game)
    options = options | kind(**options).with_carried([{} if each is None else carried_by(each) for each in agents])
    options[kind.view_option] = views = [persons_view if each is None else view_of(each, kind) for each in agents]
    styles = [None if each is None else text_style(each.needs, game) for each in agents]
    if not any(styles):
        return game_module(game).env(**options)
    options[prompts_of(game).option] = [style or view for style, view in zip(styles, views, strict=True)]
    return TextEnv(kind, text=list(map(bool, styles)), **options)


def _told_apart(seats: list[Seat]) -> list[Seat]:
    names = [seat.name for seat in seats]
    # Letters, since a digit beside an estimate would be misread.
    return [
        replace(seat, name=f"{name} {'ABCDEF'[names[:n].count(name)]}") if names.count(name) > 1 else seat
        for n, (seat, name) in enumerate(zip(seats, names, strict=True))
    ]
