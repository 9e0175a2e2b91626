"""PettingZoo's all-at-once interface."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from guesszoo.compiled.outcome import ILLEGAL, OVER, SCORED, SEAT, TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.interfaces.base import GameEnv

ByAgent = dict[str, Any]


class RoundEnv(GameEnv, ParallelEnv):  # type: ignore[misc]
    """A step is one decision of each seat that `info["active"]` marks. Other seats' actions are ignored."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        self._start(seed, options)
        self._illegal = [False] * self.game.num_players
        self._code = 0  # the last move's
        return self._show()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            self._refuse_step()
        moves = self._read(actions)
        for seat, action in moves.items():
            self._code = self._act(action)
            self._illegal[seat] = bool(self._code & ILLEGAL)
        code, agents = self._code, self.possible_agents
        if code & OVER:
            self.agents = []
        for seat, action in moves.items():
            if self._illegal[seat]:
                self._note_illegal(agents[seat], action)
        observations, infos = self._show()
        gains = self._gains.tolist() if code & SCORED else [0.0] * len(agents)
        return (
            observations,
            dict(zip(agents, gains, strict=True)),
            dict.fromkeys(agents, bool(code & TERMINATED)),
            dict.fromkeys(agents, bool(code & TRUNCATED)),
            infos,
        )

    def _active(self) -> range:
        if self._code & OVER:
            return range(0)
        mover = self._code & SEAT
        return range(self.game.num_players) if self.game.simultaneous else range(mover, mover + 1)

    def _read(self, actions: Mapping[str, Any]) -> dict[int, float]:
        """Check every active seat's action before any is played."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must be a dict from agent to action; got {type(actions).__name__}")
        for agent in actions:
            self._seat(agent)
        moves = {}
        for seat in self._active():
            agent = self.possible_agents[seat]
            if agent not in actions:
                raise InputError(f"{agent} has to act now, but the actions hold none for it")
            moves[seat] = action = self.game.read_action(seat, actions[agent])
            masked = self.game.strict and self.game.mask_size(self.game.views[seat])
            if masked and not self.observe(agent)["action_mask"][int(action)]:
                self._note_illegal(agent, action)
        return moves

    def _show(self) -> tuple[ByAgent, ByAgent]:
        if self.render_mode == "human":
            self.render()
        active = self._active()
        infos = {
            self.possible_agents[seat]: {**info, "illegal": self._illegal[seat], "active": seat in active}
            for seat, info in enumerate(self.game.infos(0))
        }
        return {agent: self.observe(agent) for agent in self.possible_agents}, infos
