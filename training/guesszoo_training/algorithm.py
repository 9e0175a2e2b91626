"""What an algorithm is to the rest of the package, whether it ships or a user wrote it."""

from collections.abc import Collection
from typing import ClassVar, NamedTuple

from guesszoo.files.config import Settings
from guesszoo.game import Game
from guesszoo_training.tables import Matchup


class AlgorithmSettings(Settings):
    """An algorithm's own section of the config: a pydantic model that refuses unknown keys."""

    # What the algorithm honours, of "init", "network", "scenarios", "learner" and "shares" (a scenario's `current`
    # and `past`). A config that gives any of the others is refused.
    takes: ClassVar[tuple[str, ...]] = ("init",)
    # The keys that decide the shapes of its weights. A run that `init` names must agree in them.
    shaping: ClassVar[tuple[str, ...]] = ()

    def idle_keys(self, setting: Game, given: Collection[str]) -> list[str]:
        """The keys that have no effect at this table, where the config has `given` these of `takes`.

        A new run refuses those that the user wrote.
        """
        return []

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        """Raise a `ValueError` if the algorithm cannot train at this table."""

    def check_sizes(self, sizes: Collection[int]) -> None:
        """Raise a `ValueError` if the algorithm cannot train at these numbers of players in one run."""

    def check_machine(self, setting: Game) -> None:
        """Raise an `InputError` if this machine is too small. Reading a config does not ask, but training does."""


class Algorithm(NamedTuple):
    """A shipped algorithm. Its module imports torch, so it is named here and imported only to train."""

    settings: type[AlgorithmSettings]
    learn: str  # module:function
