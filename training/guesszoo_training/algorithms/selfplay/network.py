"""The network that a self-play config asks for: the game's, the user's, a checkpoint's, or the usual one."""

import itertools
from collections.abc import Sequence

from torch import Tensor, nn

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo_training.algorithms.selfplay.actor_critic import ActorCritic, PolicyNetwork, linear
from guesszoo_training.algorithms.selfplay.settings import SelfPlaySettings
from guesszoo_training.nn.actor import Actor, export_policy
from guesszoo_training.nn.own_network import OwnNetwork
from guesszoo_training.nn.scaling import Scaling
from guesszoo_training.run import Run


class Critic(nn.Module):
    """A value network that shares nothing with the policy."""

    def __init__(self, inputs: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.scaling, self.layers = Scaling(inputs), nn.Sequential()
        for sizes in itertools.pairwise([inputs, *hidden]):
            self.layers.extend([linear(*sizes), nn.ReLU(inplace=True)])
        self.layers.append(linear(hidden[-1], 1, gain=0.01))

    def forward(self, inputs: Tensor) -> Tensor:
        values: Tensor = self.layers(self.scaling(inputs))[:, 0]
        return values


class HeadsOnOwn(PolicyNetwork):
    """The user's module, with one head for the action and one for the value on its features."""

    def __init__(self, own: OwnNetwork, choices: int, log_std: float) -> None:
        super().__init__(choices, own.memory_size, log_std)
        self.own = own
        self.actor, self.critic = linear(own.size, choices or 1, gain=0.01), linear(own.size, 1, gain=0.01)
        if choices:
            self.actor.weight.data += getattr(own.module, "choice_weights", 0)

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        features, memory = self.own(observations, memory, widths)
        return self.actor(features), self.critic(features)[:, 0], memory

    def fit_scaling(self, observations: Array) -> None:
        if self.own.standardise:
            self.own.scaling.fit(observations)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        inputs = len(self.own.scaling.scale)
        return export_policy([self.own, self.actor], inputs, None if self.choices else self.log_std)


class FineTuned(PolicyNetwork):
    """A checkpoint's network as it is. A checkpoint has no value head, so a new critic stands beside it."""

    def __init__(self, actor: Actor, critic: Critic, choices: int, log_std: float) -> None:
        super().__init__(choices, actor.memory_size, log_std)
        self.actor, self.critic = actor, critic

    def forward(self, observations: Tensor, memory: Tensor, widths: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
        outputs, memory = self.actor(observations, memory, widths)
        return outputs, self.critic(observations), memory

    def fit_scaling(self, observations: Array) -> None:
        self.actor.rescale(observations)
        self.critic.scaling.fit(observations)

    def export(self) -> tuple[list[str], dict[str, Array]]:
        return self.actor.export(None if self.choices else self.log_std)


def build_network(run: Run, settings: SelfPlaySettings) -> PolicyNetwork:
    size, choices = run.setting.layouts[run.view].size, run.setting.mask_size(run.view)
    start, hook = run.starting_checkpoint(), settings.hook(run.setting)
    network = None if run.config.network else hook.network(start)
    if network is None and start and (actor := run.starting_network()):
        log_std = start.weights["log_std"].item() if "log_std" in start.weights else settings.log_std_init
        network = FineTuned(actor, Critic(size, settings.net_arch), choices, log_std)
    if network is None and (own := run.own_network()):
        network = HeadsOnOwn(own, choices, settings.log_std_init)
    if network is None:
        return ActorCritic(size, choices, settings.net_arch, settings.memory_size, settings.log_std_init)
    if settings.memory_size not in (0, network.memory_size):
        raise InputError(
            f"selfplay.memory_size is {settings.memory_size}, but the network that init or network names has a memory "
            f"of {network.memory_size}"
        )
    return network
