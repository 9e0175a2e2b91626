"""PettingZoo's turn-by-turn interface, in words: an observation is a prompt, and an action is a reply."""

import copy
import string
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.games import prompts_of
from guesszoo.interfaces.aec import TurnEnv
from guesszoo.options import choice, flag, per_seat, whole
from guesszoo.seeds import read_seed

_FIRST_ROW = np.zeros(1, np.int64)


class _AnyText(spaces.Text):
    """Holds every string. Gymnasium's own holds only the characters that it lists, and those serve for samples."""

    def __init__(self) -> None:
        super().__init__(64, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class TextEnv(TurnEnv):
    """After an unreadable reply the same seat is asked again, with the reason. A second one forfeits the move.

    `text` says, for all seats or for each, whether it plays in words. The others observe and act as in `env`.
    """

    def __init__(self, game: type[Game], /, *, text: Any = True, **options: Any) -> None:
        wording, counts = prompts_of(game.name), game.player_counts
        game.refuse_unknown(options, "text", wording.option, "render_mode", "spectator")
        seats = whole("num_players", options.get("num_players", game.defaults["num_players"]), counts[0], counts[-1])
        in_words = [flag("text", each) for each in per_seat("text", text, seats)]
        if all(in_words) and game.view_option in options and game.view_option != wording.option:
            raise InputError(f"{game.view_option} is for seats with text=False; a text seat has {wording.option}")
        views = per_seat(game.view_option, options.get(game.view_option, game.defaults[game.view_option]), seats)
        styles = per_seat(wording.option, options.pop(wording.option, next(iter(wording.styles))), seats)
        by_seat = {s: choice(wording.option, styles[s], list(wording.styles)) for s in range(seats) if in_words[s]}
        served = [wording.styles[by_seat[seat]] if seat in by_seat else view for seat, view in enumerate(views)]
        super().__init__(game, **{**options, game.view_option: served})
        self._served = self.game.views
        self._act_in([wording.acting_view if seat in by_seat else view for seat, view in enumerate(served)])
        self._styles = {self.possible_agents[seat]: style for seat, style in by_seat.items()}
        self._prompts = wording(self.game)
        self.metadata |= {"name": self._prompts.name, "is_parallelizable": False}
        for agent in self._styles:
            self.observation_spaces[agent], self.action_spaces[agent] = _AnyText(), _AnyText()

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._prompts.begin(0)
        self._reason = ""  # why the seat to move is asked again
        self._marks = {agent: {"unreadable": False, "forfeits": 0} for agent in self.agents}
        self._mark_infos()

    def observe(self, agent: str) -> Any:
        if agent not in self._styles:
            return super().observe(agent)
        self._require_game()
        prompt = self._prompts.prompt(0, self._seat(agent), self._styles[agent])
        again = self._reason and agent == self.agent_selection
        return self._prompts.second_try(prompt, self._reason) if again else prompt

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        _, *rest = super().last(False)
        return (self.observe(self.agent_selection) if observe else None, *rest)  # type: ignore[return-value]

    def step(self, action: Any) -> None:
        if self.agents and self.agent_selection in self._styles and not self.game.games["over"][0]:
            self._reply(self.agent_selection, action)
        else:
            super().step(action)
        self._prompts.follow(0)
        self._mark_infos()

    def observation_layout(self, agent: str) -> dict[str, slice]:
        if agent in self._styles:
            raise InputError(f"{agent} observes text, which has no layout")
        return super().observation_layout(agent)

    def resample(self, agent: str, seed: int | None = None) -> Self:
        self._require_game()
        seat, seed, twin = self._seat(agent), read_seed(seed), copy.deepcopy(self)
        twin._act_in(self._served)  # what a seat knows goes by the view that it is served from
        twin.game.resample(seat, seed)
        twin._act_in(self.game.views)
        twin._prompts.resampled(0, seat)
        return twin

    def _reply(self, agent: str, reply: Any) -> None:
        seat, marks = self._seat(agent), self._marks[agent]
        action, reason = self._prompts.read_reply(0, seat, self._styles[agent], reply)
        marks["unreadable"] = action is None
        if action is None:
            if not self._reason and not getattr(reply, "late", False):
                self._reason = reason
                self._cumulative_rewards[agent], self.rewards = 0.0, dict.fromkeys(self.agents, 0.0)
                return
            action = self._prompts.forfeit(0, seat)
            marks["forfeits"] += 1
        self._reason = ""
        warns, self.warn_illegal = self.warn_illegal, False  # a forfeit may be played as a masked-out action
        super().step(action)
        self.warn_illegal = warns

    def _mark_infos(self) -> None:
        self.infos = {agent: info | self._marks[agent] for agent, info in self.infos.items()}

    def _act_in(self, views: Any) -> None:
        self.game.views = tuple(views)
        self.game.set_views(_FIRST_ROW, np.array([[self.game.all_views.index(view) for view in views]]))
