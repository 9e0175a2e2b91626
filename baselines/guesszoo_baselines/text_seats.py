"""Agents that play in words: they are given prompts, and their replies become ordinary actions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.games import prompts_of
from guesszoo.options import choice, flag


class Exchange(NamedTuple):
    """One prompt and its reply."""

    row: int
    seat: int
    agent: int
    second_try: bool
    prompt: str
    reply: Any
    reason: str  # why the reply could not be used, if so
    action: float | None  # None unless it could

    @property
    def forfeited(self) -> bool:
        return bool(self.reason) and (self.second_try or getattr(self.reply, "late", False))

    @property
    def usage(self) -> dict[str, int]:
        tokens = {key: getattr(self.reply, key, 0) for key in ("prompt_tokens", "completion_tokens")}
        return {"replies": 1, "unreadable": int(bool(self.reason)), "forfeits": int(self.forfeited), **tokens}


def text_style(needs: Any, game: str) -> str | None:
    """What an agent with `needs` such as `{"text": True, "show": "hunch"}` is shown; None if it reads no text."""
    if not isinstance(needs, Mapping) or not flag("text in an agent's needs", needs.get("text", False)):
        return None
    wording = prompts_of(game)
    if set(needs) - {"text", wording.option}:
        raise InputError(f"beside 'text', an agent's needs for {game} may hold only {wording.option!r}; got {needs!r}")
    styles = list(wording.styles)
    return choice(f"the {wording.option} in an agent's needs", needs.get(wording.option, styles[0]), styles)


def served_view(needs: Any, game: str) -> str | None:
    """The view that a table must be able to serve for this agent's prompts; None if it reads no text."""
    style = text_style(needs, game)
    return None if style is None else prompts_of(game).styles[style]


class TextSeats:
    """The text agents among those at an array of games. Whoever drives the games calls `begin` and `follow`."""

    def __init__(self, game: Game, agents: Sequence[Any]) -> None:
        self.prompts, self._agents = prompts_of(game.name)(game), agents
        styles = {index: text_style(agent.needs, game.name) for index, agent in enumerate(agents)}
        self.styles = {index: style for index, style in styles.items() if style is not None}
        self.reads = np.array([style is not None for style in styles.values()])  # by agent
        self.exchanges: list[Exchange] = []  # since the last step
        self._rows: set[int] = set()

    def begin(self, rows: Array, lineups: Array) -> None:
        """These games have just been dealt, to these agents."""
        self._rows -= set(rows.tolist())
        for row in rows[self.reads[lineups].any(axis=1)].tolist():
            self._rows.add(row)
            self.prompts.begin(row)

    def follow(self) -> None:
        """A step has been played."""
        self.exchanges = []
        for row in self._rows:
            self.prompts.follow(row)

    def ask(self, agent: int, rows: Array, seats: Array, ids: Array) -> list[Any]:
        """An action of the wording's `acting_view` for each seat. Unreadable replies get a second try together.

        What is one of the agent's own `fault_types` comes back as it is, for a referee to settle.
        """
        player, style, places = (
            self._agents[agent],
            self.styles[agent],
            list(zip(rows.tolist(), seats.tolist(), strict=True)),
        )
        asking = {at: self.prompts.prompt(row, seat, style) for at, (row, seat) in enumerate(places)}
        actions: list[Any] = [None] * len(places)
        for second_try in (False, True):
            replies = player.act_batch(list(asking.values()), ids[list(asking)]) if asking else []
            if not isinstance(replies, list | tuple | np.ndarray) or len(replies) != len(asking):
                raise InputError(f"a text agent's act_batch must return a list of {len(asking)} replies, one a prompt")
            asked, asking = asking, {}
            for (at, prompt), reply in zip(asked.items(), replies, strict=True):
                if isinstance(reply, getattr(player, "fault_types", ())):
                    self.prompts.forfeit(*places[at])
                    actions[at] = reply
                    continue
                actions[at], reason = self.prompts.read_reply(*places[at], style, reply)
                self.exchanges.append(Exchange(*places[at], agent, second_try, prompt, reply, reason, actions[at]))
                if self.exchanges[-1].forfeited:
                    actions[at] = self.prompts.forfeit(*places[at])
                elif reason:
                    asking[at] = self.prompts.second_try(prompt, reason)
        return actions
