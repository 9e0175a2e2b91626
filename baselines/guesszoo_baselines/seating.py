"""A batch of games with agents in the seats: the one place where agents meet the games.

The match loop, the one-seat environments and the self-play trainer all drive a `SeatedGames`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.hints import widened
from guesszoo.compiled.jit import Array, kernel
from guesszoo.compiled.outcome import TRUNCATED
from guesszoo.errors import InputError
from guesszoo.game import Carried, Game
from guesszoo.games import prompts_of
from guesszoo.interfaces.batch import Batch, Step
from guesszoo.options import choice
from guesszoo.registry import game_class
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.factory import carried_by, carry
from guesszoo_baselines.streams import seat_seed
from guesszoo_baselines.text_seats import TextSeats, served_view, text_style


class Turn(NamedTuple):
    """The seats in which one agent has to act now, in game order."""

    rows: Array
    seats: Array
    ids: Array  # row * num_players + seat


class Learner:
    """Stands for seats whose actions the caller supplies."""

    def __init__(self, needs: Mapping[str, Any], carried: Carried | None = None) -> None:
        self.needs = dict(needs)
        carry(self, carried or {})

    def reset_batch(self, ids: Array, seeds: Array) -> None:
        pass

    def act_batch(self, observations: Any, ids: Array) -> Any:
        raise TypeError("a learner's actions come from the caller")


@kernel
def _sort_seats(games: Array, lineups: Array, simultaneous: bool, ends: Array, turns: Array) -> None:
    """A counting sort by agent of the seats that have to act. Agent a's come to end at `ends[a]`."""
    count = lineups.shape[1]
    for placing in range(2):
        for row in range(len(games)):
            first = widened(games[row].to_move)
            for seat in range(first, first if games[row].over else count if simultaneous else first + 1):
                agent = lineups[row, seat]
                if placing:
                    at = ends[agent]
                    turns[0, at], turns[1, at], turns[2, at] = row, seat, row * count + seat
                ends[agent] += 1
        total = 0
        for agent in range(0 if placing else len(ends)):
            ends[agent], total = total, total + ends[agent]


def view_of(agent: Any, game: type[Game]) -> str:
    """The view, or action mode, that an agent's `needs` ask for. For a text agent, the one that its replies become."""
    needs, option = agent.needs, game.view_option
    if text_style(needs, game.name):
        return prompts_of(game.name).acting_view
    if not isinstance(needs, Mapping) or set(needs) - {option, "text"}:
        raise InputError(f"an agent's needs must be a dict that holds at most {option!r} and 'text'; got {needs!r}")
    return choice(f"the {option} in an agent's needs", needs.get(option, game.unnamed_view()), game.all_views)


class SeatedGames:
    """Each seat of each game gets the view that its agent needs. Finished games stand until the next `deal`."""

    def __init__(self, game: str, count: int, agents: Sequence[BatchAgent], **options: Any) -> None:
        kind = game_class(game)
        self.agents = list(agents)
        self.views = [view_of(agent, kind) for agent in self.agents]
        served = [served_view(agent.needs, game) for agent in self.agents]
        # What each agent's knowledge goes by. It differs from `views` only where a prompt tells of another view.
        self.known_views = [text or view for text, view in zip(served, self.views, strict=True)]
        self._mixed = len({*self.views, *self.known_views}) > 1
        shared = kind.defaults[kind.view_option] if self._mixed else self.views[0]
        self.games = Batch(kind, count, seed=0, autoreset=False, **{**options, kind.view_option: shared})
        self.games.warn_illegal = False
        self.games.reset()
        self.game = self.games.game
        self.game.games["over"] = TRUNCATED  # so that rows without a deal ask nobody to act
        self.lineups = np.zeros((count, self.game.num_players), np.int64)  # an index into `agents` for each seat
        self.chosen: Array = np.zeros(0)  # the actions of the last `play`, as the batch took them
        self._view_numbers = np.array([kind.all_views.index(view) for view in self.views], np.uint8)
        # By agent, the number under which the game knows what it carries.
        self.carried_numbers = self.game.admit([carried_by(agent) for agent in self.agents])
        self.text = TextSeats(self.game, self.agents) if any(served) else None

    def deal(self, rows: Any, seeds: Any, lineups: Array, agent_seeds: Array | None = None) -> None:
        """Start new games in these rows, and make their agents forget the last ones.

        `seeds` of `None` go on from each row's last game. Unless `agent_seeds` (one a row) say otherwise, a seat's
        random choices follow from the game's seed, though not in a way that tells an agent that seed.
        """
        rows, count = np.asarray(rows), self.game.num_players
        if lineups.shape != (len(rows), count) or not ((lineups >= 0) & (lineups < len(self.agents))).all():
            raise InputError(f"lineups must give one of the {len(self.agents)} agents for each seat of each game")
        if self.carried_numbers.any():
            self.game.set_carried(rows, self.carried_numbers[lineups])
        self.games.restart(rows, seeds)
        self.lineups[rows] = lineups
        if self._mixed:
            self.game.set_views(rows, self._view_numbers[lineups])
        if self.text:
            self.text.begin(rows, lineups)
        base = self.game.games["seed"][rows] if agent_seeds is None else agent_seeds
        streams = seat_seed(base[:, None], np.arange(count, dtype=np.uint64))
        ids = rows[:, None] * count + np.arange(count)
        for index in np.flatnonzero(np.bincount(lineups.ravel())).tolist():
            seated = lineups == index
            self.agents[index].reset_batch(ids[seated], streams[seated])

    def turns(self) -> dict[int, Turn]:
        """Who has to act where, by agent. Empty once all games are over."""
        ends = np.zeros(len(self.agents), np.int64)
        turns = np.empty((3, self.lineups.size if self.game.simultaneous else len(self.lineups)), np.int64)
        _sort_seats(self.game.games, self.lineups, self.game.simultaneous, ends, turns)
        edges = [0, *ends.tolist()]
        return {a: Turn(*turns[:, edges[a] : edges[a + 1]]) for a in range(len(ends)) if edges[a] < edges[a + 1]}

    def gathered_turns(self) -> dict[int, Turn]:
        """`turns`, but text agents wait until no other agent can move, so that they get many prompts at once."""
        turns = self.turns()
        if self.text is None or self.game.simultaneous:
            return turns
        return {agent: turn for agent, turn in turns.items() if agent not in self.text.styles} or turns

    def observe(self, agent: int, turn: Turn) -> Any:
        """What `act_batch` takes. The turn is not checked, so it must come from `turns`."""
        observations, masks = self.game.observe(turn.rows, turn.seats, self.views[agent])
        return {"observation": observations, "action_mask": masks} if masks.shape[1] else observations

    def ask(self, agent: int, turn: Turn) -> Any:
        """The agent's actions, unchecked."""
        if self.text and agent in self.text.styles:
            return self.text.ask(agent, *turn)
        reads = self.views[agent] in self.game.question_views
        told = {"questions": [self.game.question(row) for row in turn.rows]} if reads else {}
        return self.agents[agent].act_batch(self.observe(agent, turn), turn.ids.copy(), **told)

    def play(self, turns: Mapping[int, Turn], actions: Mapping[int, Any]) -> Step:
        """Play the actions of these agents in their turns. Games in which somebody else has to act wait.

        The result has no observations, and flags every game that is over, not only those that just ended.
        """
        game = self.game
        self.chosen = chosen = np.zeros(
            self.lineups.shape if game.simultaneous else len(self.lineups), game.action_dtype
        )
        given = np.zeros(chosen.size, bool)
        some_wait = len(actions) < len(turns) or self.text is not None
        for agent, own in actions.items():
            places = turns[agent].ids if game.simultaneous else turns[agent].rows
            chosen.reshape(-1)[places] = game.read_view_actions(own, self.views[agent], len(places))
            if some_wait:
                given[places] = True
        waiting: Any = ~given.reshape(len(chosen), -1).all(axis=1) if some_wait else given[:0]
        step = self.games.step_unobserved(chosen, waiting)
        if self.text:
            self.text.follow()
            step.illegal[self.text.reads[self.lineups]] = False  # a forfeit may be played as one, but is counted apart
        return step
