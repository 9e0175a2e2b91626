"""The `[selfplay]` section of a training config."""

from collections.abc import Collection
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from guesszoo.game import Game
from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.algorithms.selfplay.hook import Hook
from guesszoo_training.limits import MAX_EPOCHS, Widths, check_memory, check_rollout
from guesszoo_training.tables import Matchup

LEARN = "guesszoo_training.algorithms.selfplay.learning:learn"

Share = Annotated[float, Field(ge=0, le=1)]


class SelfPlaySettings(AlgorithmSettings):
    """Names that `[sb3]` has too mean the same here. A game may add keys, in a subclass."""

    takes = ("init", "network", "scenarios", "learner", "shares")
    shaping: ClassVar[tuple[str, ...]] = ("net_arch", "memory_size")

    current: Share = 0.5  # of the other seats, those that the current policy takes; they learn too
    past: Share = 0.25  # those that its snapshots take; the rest go to the config's `opponents`
    same_table: Share = 0.5  # of the games, those in which one draw fills all the other seats
    snapshots: int = Field(4, ge=1, le=64)  # kept at a time; a new one replaces the oldest
    snapshot_every: int = Field(500_000, ge=1)  # steps

    n_envs: int = Field(1024, ge=1, le=2**20)
    n_steps: int = Field(16, ge=1)  # moves of each table between updates
    batch_size: int = Field(2048, ge=2)
    n_epochs: int = Field(1, ge=1, le=MAX_EPOCHS)
    learning_rate: float = Field(2e-3, gt=0)
    anneal: bool = True  # the learning rate falls in a straight line, to zero at the end of the run
    gamma: Share = 1.0  # from one decision of a seat to its next
    gae_lambda: Share = 0.9
    clip_range: float = Field(0.2, gt=0)
    ent_coef: float = Field(0.01, ge=0)
    final_ent_coef: float | None = Field(None, ge=0)  # if given, `ent_coef` moves to it in a straight line
    vf_coef: float = Field(0.5, ge=0)
    max_grad_norm: float = Field(0.5, gt=0)

    net_arch: Widths = Field((64, 64), min_length=1)
    memory_size: int = Field(0, ge=0, le=8192)  # units of a GRU after those layers; 0 for none
    bptt_steps: int = Field(16, ge=1)  # the most decisions of a seat that a gradient flows back through
    critic: Literal["observation", "state"] = "observation"  # "state": a central critic, as in MAPPO
    log_std_init: float = Field(-2.0, ge=-10, le=2)  # continuous actions only
    device: str = "cpu"  # as torch names it
    bfloat16: bool = Field(False, exclude=True)  # it has no effect any more, but stored runs name it

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.current + self.past > 1 + 1e-9:
            raise ValueError(f"current and past are shares of one whole, but add up to {self.current + self.past:g}")
        return self

    def shares(self, table: Matchup) -> tuple[float, float]:
        """`current` and `past` at one table."""
        current, past = (self.current if table.current is None else table.current), table.past
        past = min(self.past, 1 - current) if past is None else past
        if current + past > 1 + 1e-9:
            raise ValueError(
                f"{table.name}: current and past are shares of one whole, but add up to {current + past:g}"
            )
        return current, past

    def hook(self, setting: Game) -> Hook:
        """What the game adds to the trainer."""
        return Hook()

    def idle_keys(self, setting: Game, given: Collection[str]) -> list[str]:
        no_snapshots = not self.past and "shares" not in given
        idle = {
            "snapshots": no_snapshots,
            "snapshot_every": no_snapshots,
            "net_arch": "network" in given and "init" not in given and self.critic == "observation",
            "bptt_steps": not (self.memory_size or "network" in given or "init" in given),
            "log_std_init": setting.mask_size(setting.views[0]) or "init" in given,
            "bfloat16": True,
        }
        usual = SelfPlaySettings.model_construct()
        return [key for key, unused in idle.items() if unused and getattr(self, key) != getattr(usual, key)]

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        self.shares(matchup)
        check_rollout("selfplay.n_envs and n_steps", self.decisions(setting))

    def check_sizes(self, sizes: Collection[int]) -> None:
        if self.critic == "state" and len(sizes) > 1:
            raise ValueError('selfplay.critic = "state" sees the whole table, so it needs a single table size')

    def decisions(self, setting: Game) -> int:
        """The most that are kept between updates: those of one rollout, and one left over for each seat."""
        seats = self.n_envs * setting.num_players
        return seats + (seats if setting.simultaneous else self.n_envs) * self.n_steps

    def check_machine(self, setting: Game) -> None:
        layouts = [setting.layouts[setting.views[0]], *[setting.state_layout] * (self.critic == "state")]
        each = sum(layout.size * layout.dtype.itemsize for layout in layouts) + 4 * self.memory_size + 100
        check_memory("selfplay.n_envs and n_steps", each * self.decisions(setting))
