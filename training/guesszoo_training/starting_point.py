"""The network that a config's `init` names, checked against the run that is to start from it."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from guesszoo.errors import InputError
from guesszoo.files.config import read_config
from guesszoo.messages import quoted
from guesszoo.registry import game_class
from guesszoo_baselines.factory import make_agent, split_name
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.networks.policy import Policy
from guesszoo_training.games import NETWORKS
from guesszoo_training.migration import migrated
from guesszoo_training.raw_config import Data, section

if TYPE_CHECKING:
    from guesszoo_training.config import TrainConfig


def _network(name: str, game: str, options: Mapping[str, Any]) -> Policy:
    who, (head, arguments) = f"init {quoted(name, 200)}", split_name(name)
    try:
        agent = None if head.startswith("python:") else make_agent(head, game, **options)
    except InputError as error:
        raise InputError(f"{who}: {error}") from None
    if not isinstance(agent, Policy) or arguments:
        raise InputError(f"{who} must be a run folder, checkpoint or shipped network, with no arguments")
    return agent


def needs_of_start(name: Any, game: str, options: Mapping[str, Any]) -> Data:
    """The part of a config that follows from its `init`: the view, and the `network` if that is one that ships.

    It is empty if `name` is no network that plays with these env options. `StartingPoint` then says why.
    """
    if not isinstance(name, str):
        return {}
    if isinstance(sizes := options.get("num_players"), list) and sizes:
        options = {**options, "num_players": sizes[0]}
    try:
        game_class(game).refuse_unknown(options)
        agent = _network(name, game, options)
    except InputError:
        return {}
    needs, notes = {"env": {game_class(game).view_option: agent.view}}, agent.checkpoint.notes
    if str(notes.get("network")) in NETWORKS[game]:  # a checkpoint must never choose other code to run
        needs |= {key: notes[key] for key in ("network", "network_options") if notes.get(key)}
    return needs


class StartingPoint:
    def __init__(self, config: "TrainConfig", view: str, view_option: str) -> None:
        assert config.init is not None
        self._config, self._name, self.who = config, config.init, f"init {quoted(config.init, 200)}"
        agent = _network(config.init, config.game, config.tables[0].options)
        if agent.view != view:
            raise InputError(
                f'{self.who} does not fit this run: it needs env.{view_option} = "{agent.view}", not "{view}"'
            )
        self.checkpoint: Checkpoint = agent.checkpoint
        self.trained_on = facts_of(agent).trained_on  # scenarios

    def require_sampling(self) -> None:
        """A policy gradient goes on from chances over the game's own actions, which DQN's values are not."""
        if self.checkpoint.fit.get("masks") is False or not self.checkpoint.can_sample:
            raise InputError(
                f"{self.who} acts without masks or without chance, so it can only be trained further from its run "
                "folder, by the algorithm that made it"
            )

    @cached_property
    def twin_folder(self) -> Path:
        """Its run folder, for an algorithm that can only go on from its own kind of network."""
        folder = Path(self._name).expanduser()
        if not (folder / "config.toml").is_file():
            raise InputError(
                f"{self.who} is no run folder, and this algorithm can only start from one of its own runs; "
                "selfplay, and sb3 with ppo, start from any network"
            )
        source, ours = migrated(read_config(folder / "config.toml")), self._config.as_data()
        pairs = {key: (source.get(key), ours.get(key)) for key in ("algorithm", "network", "network_options")}
        name = self._config.algorithm
        for key in getattr(self._config.section, "shaping", ()):
            if key in section(source, name):  # an older release did not have every key
                pairs[f"{name}.{key}"] = source[name][key], ours[name].get(key)
        for key, (was, now) in pairs.items():
            if was != now:
                key = key.removeprefix(f"{name}.")
                raise InputError(f"{self.who} does not fit this run: its {key} is {quoted(was)}, not {quoted(now)}")
        return folder
