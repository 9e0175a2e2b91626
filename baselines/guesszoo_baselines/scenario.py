"""Scenarios: tables with fixed rules and rivals, each of which asks one thing of the agent in the last free seat."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from guesszoo.game import Carried


@dataclass(frozen=True)
class Scenario:
    name: str
    asks: str  # in one sentence
    rivals: tuple[str, ...]  # an agent's name for each other seat; their order is drawn anew for each deal
    options: Mapping[str, Any] = field(default_factory=dict)  # the env's, but for the number of players
    learner: Carried = field(default_factory=dict)  # what the agent under test carries
    test: bool = False  # no shipped agent trains or is tuned on it
    views: tuple[str, ...] = ()  # if given, the agent under test must play from one of these
    references: Mapping[str, str] = field(default_factory=dict)  # by label, agents whose scores stand beside its own
    version: int = 1  # of the suite that it first appeared in

    @property
    def num_players(self) -> int:
        return len(self.rivals) + 1

    def resized(self, num_players: int) -> Self:
        """For training at another size: the first rivals stay, and the last one fills any further seats."""
        return replace(self, rivals=(*self.rivals, *self.rivals[-1:] * num_players)[: num_players - 1])


@dataclass(frozen=True)
class Suite:
    """One version of a game's suite. With tracks, an agent plays every scenario on the track that has its view."""

    version: int
    scenarios: tuple[Scenario, ...]
    tracks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by name, the views that it admits

    def track_of(self, view: str) -> str | None:
        return next((name for name, views in self.tracks.items() if view in views), None)
