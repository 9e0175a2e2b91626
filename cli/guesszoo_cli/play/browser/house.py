"""What the host has settled for all tables: the games and agents on offer, the clock, and where games are kept."""

import logging
import random
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from guesszoo.errors import InputError
from guesszoo.files.outputs import check_outputs
from guesszoo.messages import plain
from guesszoo.recording import GameRecord
from guesszoo.registry import game_class, game_title
from guesszoo.replay import write_record
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.text_seats import text_style
from guesszoo_cli import highscores
from guesszoo_cli.games import SCREENS, screen_of
from guesszoo_cli.play.session import Seat, Session, told_apart
from guesszoo_evaluation.pages.replay import agent_label, replay_page

ALIASES = ("Badger", "Crane", "Fox", "Hare", "Heron", "Lynx", "Marten", "Otter", "Owl", "Raven", "Stoat", "Wren")
_TOP_SCORES = 10
_log = logging.getLogger("guesszoo.serve")


@dataclass(frozen=True)
class Order:
    """What a visitor has asked for. Only the host's own names of agents get into it."""

    game: str
    players: int
    against: Sequence[str]  # they repeat to fill the seats
    practice: bool = False


def _new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(6)}.json"


class House:
    """`options` are the host's own files and hand size. `pause` is the seconds for which a table lingers on a move."""

    def __init__(
        self,
        save: Path,
        against: Sequence[str] = (),
        options: Mapping[str, Any] | None = None,
        *,
        blind: bool = False,
        seconds: float = 2,
        pause: float = 1.8,
    ) -> None:
        if blind and not seconds:
            raise InputError("--blind needs the clock, or the time taken for a call would show who is a person")
        check_outputs({"record": save / _new_name()})  # now, and not after somebody's game
        self.save, self.blind, self.seconds, self.pause = save, blind, seconds, pause
        self.chance: random.Random = random.SystemRandom()
        self._options, self._misfits = dict(options or {}), dict[str, list[str]]()
        self._text_agents: set[str] = set()  # they get no trial moves, which may cost money
        screens = {game: screen for game, screen in SCREENS.items() if screen}
        self.opponents = {game: self._find_opponents(game, against) for game in screens}  # by game and table size
        for name in against:
            if not any(name in names for sizes in self.opponents.values() for names in sizes.values()):
                raise InputError("\n".join(dict.fromkeys(self._misfits[name])))
        self.scores = {game: self._read_scores(game) for game, screen in screens.items() if screen.has_high_scores}

    def describe_games(self) -> dict[str, Any]:
        return {
            game: {
                "title": game_title(game),
                "usual": game_class(game).defaults["num_players"],
                "opponents": {size: [] if self.blind else list(map(agent_label, its)) for size, its in sizes.items()},
            }
            for game, sizes in self.opponents.items()
        }

    def order(self, game: str, players: int, opponent: int | None, practice: bool) -> Order:
        """`opponent` is a place in the list that `describe_games` gives; None for all of them."""
        if game not in self.opponents:
            raise InputError(f"The games are {' and '.join(self.opponents)}.")
        if practice:
            screen = screen_of(game)
            return Order(game, screen.practice["num_players"], [screen.stand_in], practice=True)
        if players not in (sizes := self.opponents[game]):
            raise InputError(f"A table of {game_title(game)} has {' or '.join(map(str, sizes))} seats here.")
        if opponent is not None and (self.blind or not 0 <= opponent < len(sizes[players])):
            raise InputError("That opponent is not on offer.")
        return Order(game, players, sizes[players] if opponent is None else [sizes[players][opponent]])

    def deal(self, order: Order, people: Sequence[tuple[str, str]]) -> tuple[Session, list[int]]:
        """A new game for these people, each a name and an id, and the seat that each of them drew."""
        screen, places = screen_of(order.game), list(range(order.players))
        if not order.practice:
            self.chance.shuffle(places)
        seats = [Seat(place, name, person=person) for place, (name, person) in zip(places, people, strict=False)]
        against = self.chance.sample(list(order.against), len(order.against))
        for n, place in enumerate(places[len(people) :]):
            seats.append(Seat(place, ALIASES[place * 2], agent=against[n % len(against)]))
        options = dict(screen.practice) if order.practice else self._options_for(order.game, order.players)
        names = {screen.stand_in, *(seat.agent for seat in seats if seat.agent)}
        agents = {name: make_batch_agent(name, order.game, self.chance.getrandbits(31), **options) for name in names}
        seats = told_apart(sorted(seats, key=lambda seat: seat.number))
        session = Session(order.game, screen, seats, agents, options, self.chance.getrandbits(64), self.blind)
        return session, places[: len(people)]

    def keep(self, record: GameRecord) -> bool:
        """Save a finished game under a new name, in a folder for its game and table size."""
        folder = self.save / f"{record.game}_{record.options['num_players']}"
        try:
            write_record(folder / _new_name(), record)
        except InputError as error:
            _log.error("A game could not be saved: %s", plain(error))
            return False
        return True

    def honour(self, session: Session, names: Sequence[str]) -> bool:
        """Enter these winners in the high score list."""
        try:
            highscores.enter(session.game, names)
            if not self.blind:  # since only people enter, a new entry would show that a winner was one
                self.scores[session.game.name] = self._read_scores(session.game.name)
        except (InputError, OSError) as error:
            _log.error("A win could not be entered: %s", plain(error))
            return False
        return True

    def warm_up(self) -> None:
        """Let the agents play a game of each kind, so that no visitor waits while their code is compiled."""
        for game, sizes in self.opponents.items():
            size, screen = min(sizes), screen_of(game)
            for name in {*sizes[size], screen.stand_in} - self._text_agents:
                session, _ = self.deal(Order(game, size, [name]), [])
                while session.to_move:
                    session.play(session.think())
            screen.compare(record := session.record(), 0)
            replay_page(record)

    def _options_for(self, game: str, players: int) -> dict[str, Any]:
        screen = screen_of(game)
        options = {key: value for key, value in self._options.items() if key in screen.flags} | {"num_players": players}
        if readers_only := screen.adapt(options, []):
            raise InputError(readers_only.replace("{agent}", "that stands in for whoever leaves"))
        return options

    def _find_opponents(self, game: str, against: Sequence[str]) -> dict[int, list[str]]:
        """Those of the host's agents that fit each table size. A game that none of them plays has its default."""
        screen, sizes = screen_of(game), game_class(game).player_counts
        if named := {
            size: fit for size in sizes if (fit := [name for name in against if self._fits(name, game, size)])
        }:
            return named
        defaults = (screen.opponent, screen.stand_in)
        found = {size: next((name for name in defaults if self._fits(name, game, size)), None) for size in sizes}
        if not any(found.values()):  # a bad file of the host's
            raise InputError(self._misfits[screen.stand_in][0])
        return {size: [name] for size, name in found.items() if name}

    def _fits(self, name: str, game: str, players: int) -> bool:
        """An agent of the host's own may be made for one game, and show that only when it moves."""
        try:
            if text_style(make_batch_agent(name, game, 0, **self._options_for(game, players)).needs, game):
                self._text_agents.add(name)
            else:
                self.deal(Order(game, players, [name]), [])[0].think()
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else f"{name} fails in {game}: {error!r}"
            self._misfits.setdefault(name, []).append(cause)
            return False
        return True

    def _read_scores(self, game: str) -> dict[int, list[dict[str, Any]]]:
        setting = game_class(game)(**self._options_for(game, min(self.opponents[game])))
        return {
            players: [
                {"name": plain(score.name), "cards": score.cards, "day": score.day} for score in its[:_TOP_SCORES]
            ]
            for players, its in highscores.sections(setting).items()
        }
