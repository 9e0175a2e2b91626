"""The network that a config's `init` names, checked against the run that is to start from it."""

from functools import cached_property
from pathlib import Path

from guesszoo.errors import InputError
from guesszoo.files.config import read_config, validate
from guesszoo.messages import quoted
from guesszoo_baselines.factory import make_agent, split_name
from guesszoo_baselines.networks.checkpoint import Checkpoint
from guesszoo_baselines.networks.policy import Policy
from guesszoo_training.config import TrainConfig

# The keys, in any algorithm's section, that decide the shapes of its weights.
_SHAPING = ("algorithm", "net_arch", "shared_arch", "value_arch", "activation", "memory_size")
_SHAPING_RECIPES = ("slots", "depth", "rival_depth", "controller")


class StartingPoint:
    def __init__(self, config: TrainConfig, view: str, view_option: str) -> None:
        assert config.init is not None
        self._config, self._name, self.who = config, config.init, f"init {quoted(config.init, 200)}"
        head, arguments = split_name(config.init)
        try:
            agent = None if head.startswith("python:") else make_agent(head, config.game, **config.tables[0].options)
        except InputError as error:
            raise InputError(f"{self.who}: {error}") from None
        if not isinstance(agent, Policy) or arguments:
            raise InputError(f"{self.who} must be a run folder, checkpoint or shipped network, with no arguments")
        if agent.view != view:
            raise InputError(
                f'{self.who} does not fit this run: it needs env.{view_option} = "{agent.view}", not "{view}"'
            )
        self.checkpoint: Checkpoint = agent.checkpoint

    def require_sampling(self) -> None:
        """A policy gradient goes on from chances over the game's own actions, which DQN's values are not."""
        if self.checkpoint.fit.get("masks") is False or self.checkpoint.fit.get("deterministic"):
            raise InputError(
                f"{self.who} acts without masks or without chance, so it can only be trained further from its run "
                "folder, by the algorithm that made it"
            )

    @cached_property
    def twin_folder(self) -> Path:
        """Its run folder, for an algorithm that can only go on from its own kind of network."""
        folder, config = Path(self._name).expanduser(), self._config
        if not (folder / "config.toml").is_file():
            raise InputError(
                f"{self.who} is no run folder, and this algorithm can only start from one of its own runs; "
                "selfplay, and sb3 with ppo, start from any network"
            )
        source = validate(TrainConfig, read_config(folder / "config.toml"), folder / "config.toml")
        keys = [(key, source, config) for key in ("algorithm", "network", "network_options")]
        keys += [(key, source.section, config.section) for key in (*_SHAPING, *_SHAPING_RECIPES)]
        for key, theirs, ours in keys:
            if (was := getattr(theirs, key, None)) != (now := getattr(ours, key, None)):
                raise InputError(f"{self.who} does not fit this run: its {key} is {quoted(was)}, not {quoted(now)}")
        return folder
