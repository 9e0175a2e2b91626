"""Keeps the best of several starts, since a controller that has settled on a poor program does not leave it."""

import torch
from torch import Tensor, nn

from guesszoo_training import State
from guesszoo_training.nn.export import copied

_BEST = "best."
_UPDATES = 100  # the last ones of a start, by which it is judged


class Starts:
    def __init__(self, state: State | None) -> None:
        arrays, extra = (state.arrays, state.extra) if state else ({}, {})
        self.number: int = extra.get("start", 0)
        self._surprises: list[float] = extra.get("surprises", [])
        self._least: float | None = extra.get("least")
        self._best = {name: array for name, array in arrays.items() if name.startswith(_BEST)}

    def note(self, surprise: float) -> None:
        self._surprises = [*self._surprises, surprise][-_UPDATES:]

    def keep_best(self, policy: nn.Module) -> dict[str, Tensor]:
        """Ends a start, and returns the weights of the one that was least surprised."""
        if self._surprises:
            surprise, self._surprises = sum(self._surprises) / len(self._surprises), []
            if self._least is None or surprise < self._least:
                self._least = surprise
                self._best = {_BEST + name: copied(tensor) for name, tensor in policy.state_dict().items()}
        return {name.removeprefix(_BEST): torch.tensor(array) for name, array in self._best.items()}

    def added_to(self, state: State) -> State:
        extra = {"start": self.number, "surprises": self._surprises, "least": self._least}
        return State(state.steps, state.arrays | self._best, extra)
