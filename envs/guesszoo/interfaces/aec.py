"""PettingZoo's turn-by-turn interface."""

from collections.abc import Iterator
from typing import Any

from pettingzoo import AECEnv

from guesszoo.compiled.outcome import ILLEGAL, OVER, SCORED, SEAT, TERMINATED, TRUNCATED
from guesszoo.errors import InputError
from guesszoo.interfaces.base import GameEnv


class TurnEnv(GameEnv, AECEnv):  # type: ignore[misc]
    """Dicts that change are replaced, not edited, so that those a caller has kept stay as they were."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed, options)
        agents = self.agents
        self.agent_selection = agents[0]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos = {a: {**info, "illegal": False} for a, info in zip(agents, self.game.infos(0), strict=True)}
        self._code = 0  # the last move's
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        self._require_game()
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            self._refuse_step()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent].copy(),
        )

    def step(self, action: Any) -> None:
        if not self.agents:
            self._refuse_step()
        before = self._code
        if before & OVER:
            self._leave(action)
            return
        agent = self.agent_selection
        action = self.game.read_action(before & SEAT, action)
        code = self._act(action)
        illegal = code & ILLEGAL != 0
        if illegal and self.game.strict:
            self._note_illegal(agent, action)
        self._code = code
        self._cumulative_rewards[agent] = 0.0
        self.agent_selection = self.possible_agents[code & SEAT]
        if illegal != self.infos[agent]["illegal"]:
            self.infos = {**self.infos, agent: {**self.infos[agent], "illegal": illegal}}
        if code & SCORED:
            self._score(code)
        elif before & SCORED:
            self.rewards = dict.fromkeys(self.agents, 0.0)
        if illegal:
            self._note_illegal(agent, action)
        if self.render_mode == "human":
            self.render()

    def _score(self, code: int) -> None:
        rewards, infos = {}, {}
        for agent, gain, info in zip(self.agents, self._gains.tolist(), self.game.infos(0), strict=True):
            rewards[agent] = gain
            self._cumulative_rewards[agent] += gain
            info["illegal"] = self.infos[agent]["illegal"]
            infos[agent] = info
        self.rewards, self.infos = rewards, infos
        if code & TERMINATED:
            self.terminations = dict.fromkeys(self.agents, True)
        if code & TRUNCATED:
            self.truncations = dict.fromkeys(self.agents, True)

    def _leave(self, action: Any) -> None:
        """After the end, each agent takes one empty step, so that it gets to see its last reward."""
        agent = self.agent_selection
        if action is not None:
            raise InputError(f"the game is over, so the only action left for {agent} is None; got {action!r}")
        self.agents = [other for other in self.agents if other != agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = self.terminations.copy(), self.truncations.copy()
        self.infos = self.infos.copy()
        del (
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
            self._cumulative_rewards[agent],
        )
        if self.agents:
            self.agent_selection = self.agents[0]
