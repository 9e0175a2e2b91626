"""A trained network as an agent."""

import math
from pathlib import Path

import numpy as np

from guesszoo.compiled.chance import draw, uniform
from guesszoo.compiled.jit import Array, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.messages import plain
from guesszoo.options import flag
from guesszoo_baselines.agent import Bot, grown
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.networks.checkpoint import Checkpoint, describe_fit, load_checkpoint
from guesszoo_baselines.networks.network import Network


@kernel
def _sample_choices(logits: Array, masks: Array, keys: Array, actions: Array) -> None:
    for row in range(len(actions)):
        top, total = -math.inf, 0.0
        for action in range(masks.shape[1]):
            if masks[row, action]:
                top = max(top, logits[row, action])
        for action in range(masks.shape[1]):
            total += math.exp(logits[row, action] - top) if masks[row, action] else 0.0
            logits[row, action] = total
        point = uniform(keys[row]) * logits[row, masks.shape[1] - 1]
        actions[row] = 0
        for action in range(masks.shape[1] - 1):
            actions[row] += logits[row, action] <= point


@kernel
def _sample_numbers(means: Array, spread: float, keys: Array, actions: Array) -> None:
    for row in range(len(actions)):
        radius = math.sqrt(-2 * math.log1p(-uniform(keys[row])))
        noise = radius * math.cos(math.tau * uniform(draw(keys[row], 0)))
        actions[row] = min(max(means[row, 0] + spread * noise, -1.0), 1.0)


def _read(path: Path, setting: Game) -> Checkpoint:
    if Path(path).suffix.lower() != ".onnx":
        return load_checkpoint(path)
    from guesszoo_baselines.networks.onnx_file import read_onnx

    return read_onnx(path, setting)


class Policy(Bot):
    """Samples its actions as in training, since a mixed strategy's likeliest action is another strategy."""

    def __init__(
        self, setting: Game, seed: int | None, source: Path | Checkpoint, *, deterministic: bool = False
    ) -> None:
        where = "the checkpoint" if isinstance(source, Checkpoint) else plain(source)
        self.checkpoint = checkpoint = source if isinstance(source, Checkpoint) else _read(source, setting)
        view = checkpoint.fit.get("view")
        if checkpoint.game != setting.name or view not in setting.all_views:
            raise InputError(f"{where} was trained on {plain(checkpoint.game)}, so it cannot play {setting.name}")
        for key, here in describe_fit(setting, str(view)).items():
            if (trained := checkpoint.fit.get(key)) != here:
                raise InputError(
                    f"{where} does not fit this table: it was trained with {key} {trained!r}, not {here!r} "
                    f"(its env options were {checkpoint.options!r})"
                )
        try:
            setting.refuse_unknown(checkpoint.options)
        except InputError as error:
            raise InputError(f"{where} is damaged, or from a newer guesszoo: its header has an {error}") from None
        super().__init__(setting, seed, view)
        self._where, self._setting = where, setting
        self._maskless = bool(self._mask_size) and checkpoint.fit.get("masks") is False
        choices = setting.maskless_size(self.view) if self._maskless else self._mask_size
        self._deterministic = flag("deterministic", deterministic) or checkpoint.fit.get("deterministic") is True
        self._untrained = ROSTERS[setting.name].untrained_moves(setting, self.view, checkpoint.options)
        try:
            self._network = Network(checkpoint.layers, checkpoint.weights)
            if reason := self._network.misfit(setting):
                raise InputError(reason)
            self._memory = np.zeros((1, self._network.memory_size), np.float32)
            self._spread = (
                0.0 if self._mask_size or self._deterministic else math.exp(checkpoint.weights["log_std"].item())
            )
            outputs = self._network(self.layout.low[None], self._memory)
            if outputs.shape != (1, choices or 1):
                raise ValueError(f"it has {outputs.shape[-1]} outputs")
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{where} is damaged: its layers do not fit together ({plain(error)})") from None

    def forget(self, ids: Array) -> None:
        self._memory = grown(self._memory, ids)
        self._memory[ids] = 0

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        if self._untrained is None:
            return self._sample(observations, masks, ids, keys)
        unmet, actions = self._untrained(observations)
        actions[~unmet] = self._sample(*(part[~unmet] for part in (observations, masks, ids, keys)))
        return actions

    def _sample(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        memory = self._memory[ids]
        outputs = self._network(observations, memory)
        self._memory[ids] = memory
        if not (outputs < np.inf).all():  # a logit may be minus infinity
            raise InputError(f"{self._where} gives outputs that are not finite, so it cannot choose a move")
        if self._maskless:
            return self._setting.from_maskless(self._pick(outputs, np.ones(outputs.shape, np.int8), keys), masks)
        return self._pick(outputs, masks, keys)

    def _pick(self, outputs: Array, masks: Array, keys: Array) -> Array:
        actions = np.empty(len(keys), np.int64 if self._mask_size else np.float32)
        if not self._mask_size:
            _sample_numbers(outputs, self._spread, keys, actions)
        elif self._deterministic:
            actions = np.where(masks, outputs, -np.inf).argmax(axis=1)
        else:
            _sample_choices(outputs, masks, keys, actions)
        return actions
