"""The keys that Records adds to `[selfplay]`, and the settings with which it is learned unless others are named."""

from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field, model_validator

from guesszoo.game import Game
from guesszoo_training.algorithm import Algorithm
from guesszoo_training.algorithms.selfplay.hook import Hook
from guesszoo_training.algorithms.selfplay.settings import LEARN, SelfPlaySettings, Share
from guesszoo_training.tables import Matchup

_CHOICES = ("relative_discrete", "discrete", "spread")
_MODES = {"records_network": ("discrete",), "hindsight": _CHOICES, "secrecy": _CHOICES}  # that each key works in


class RecordsSelfPlay(SelfPlaySettings):
    shaping = (*SelfPlaySettings.shaping, "records_network")

    card_gamma: Share | None = None  # in place of `gamma` from one card to the next; 0 keeps credit in a card
    hindsight: bool = False  # a revision learns from what every action would have earned on that card
    # True sorts the rivals and adds a peak to the logits; "trust" also weighs each rival by its record.
    records_network: bool | Literal["trust"] = False
    secrecy: float = Field(0.0, ge=0)  # how strongly first estimates are drawn toward telling nothing

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.hindsight and self.card_gamma != 0:
            raise ValueError("hindsight judges a revision by its own card, so it needs card_gamma = 0")
        if self.records_network == "trust" and self.memory_size:
            raise ValueError('memory_size does not go with records_network = "trust"')
        return self

    def check_table(self, setting: Game, matchup: Matchup) -> None:
        super().check_table(setting, matchup)
        for key, modes in _MODES.items():
            if getattr(self, key) and setting.views[0] not in modes:
                raise ValueError(f"selfplay.{key} needs env.action_mode to be {' or '.join(modes)}")
        if self.hindsight and not setting.margin:
            raise ValueError('selfplay.hindsight needs env.reward = "margin"')

    def idle_keys(self, setting: Game, given: Collection[str]) -> list[str]:
        overruled = ["records_network"] if self.records_network and "network" in given else []
        return super().idle_keys(setting, given) + overruled

    def hook(self, setting: Game) -> Hook:
        from guesszoo_training.records.hook import RecordsHook  # it needs torch

        return RecordsHook(self, setting)


ALGORITHMS = {"selfplay": Algorithm(RecordsSelfPlay, LEARN)}
NETWORKS = {"set": "python:guesszoo_training.records.set_network:SetNetwork"}

STARTER = {
    "algorithm": "selfplay",
    "network": "set",
    "steps": 1_000_000,
    "checkpoint_every": 1_000_000,
    "env": {"action_mode": "relative_discrete", "reward": "margin"},
    "selfplay": {
        "current": 0.0,
        "past": 0.0,
        "n_envs": 512,
        "n_steps": 4,
        "batch_size": 512,
        "learning_rate": 0.004,
        "card_gamma": 0.0,
        "gae_lambda": 0.5,
        "hindsight": True,
        "ent_coef": 0.03,
        "final_ent_coef": 0.002,
    },
}
