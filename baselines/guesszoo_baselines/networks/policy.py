"""A trained network as an agent."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from guesszoo.compiled.chance import draw, uniform
from guesszoo.compiled.jit import Array, kernel
from guesszoo.errors import InputError
from guesszoo.game import Game
from guesszoo.messages import plain
from guesszoo.options import flag
from guesszoo_baselines.agent import Bot, grown
from guesszoo_baselines.facts import with_facts
from guesszoo_baselines.games import ROSTERS
from guesszoo_baselines.networks.checkpoint import Checkpoint, describe_fit, load_checkpoint
from guesszoo_baselines.networks.network import Network
from guesszoo_baselines.networks.onnx_file import read_onnx
from guesszoo_baselines.networks.run_notes import training_facts

_LEAST_CHANCE = np.finfo(np.float32).tiny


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
    return read_onnx(path, setting) if path.suffix.lower() == ".onnx" else load_checkpoint(path)


def _fitting_view(checkpoint: Checkpoint, setting: Game, where: str) -> str:
    """The view that the checkpoint plays from, if it can play at this table."""
    view = str(checkpoint.fit.get("view"))
    if checkpoint.game != setting.name or view not in setting.all_views:
        raise InputError(f"{where} was trained on {plain(checkpoint.game)}, so it cannot play {setting.name}")
    for key, here in describe_fit(setting, view).items():
        if (trained := checkpoint.fit.get(key)) != here:
            raise InputError(
                f"{where} does not fit this table: it was trained with {key} {trained!r}, not {here!r} "
                f"(its env options were {checkpoint.options!r})"
            )
    try:
        setting.refuse_unknown(checkpoint.options)
    except InputError as error:
        raise InputError(f"{where} is damaged, or from a newer guesszoo: its header has an {error}") from None
    return view


class Policy(Bot):
    """Samples its actions or plays the likeliest, as its checkpoint says unless `deterministic` is given."""

    def __init__(
        self, setting: Game, seed: int | None, source: Path | Checkpoint, *, deterministic: bool | None = None
    ) -> None:
        path = None if isinstance(source, Checkpoint) else Path(source)
        where = "the checkpoint" if path is None else plain(path)
        self.checkpoint = checkpoint = source if isinstance(source, Checkpoint) else _read(Path(source), setting)
        super().__init__(setting, seed, _fitting_view(checkpoint, setting, where))
        self._where, self._setting = where, setting
        self._maskless = bool(self._mask_size) and checkpoint.fit.get("masks") is False
        self.unbounded = checkpoint.fit.get("unbounded") is True
        self._untrained = ROSTERS[setting.name].untrained_moves(setting, self.view, checkpoint.options)
        try:
            if deterministic is not None:
                checkpoint = checkpoint.played(greedy=flag("deterministic", deterministic))
            self._greedy = checkpoint.fit.get("deterministic") is True
            self._spread = 0.0 if self._mask_size or self._greedy else math.exp(checkpoint.weights["log_std"].item())
            self._network = Network(checkpoint.layers, checkpoint.weights)
            self._memory = np.zeros((1, self._network.memory_size), np.float32)
            self._try_network()
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{where} is damaged: its layers do not fit together ({plain(error)})") from None
        with_facts(self, replace(training_facts(checkpoint, path), plays="greedy" if self._greedy else "sampled"))

    def forget(self, ids: Array) -> None:
        self._memory = grown(self._memory, ids)
        self._memory[ids] = 0

    def choose(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        if self._untrained is None:
            return self._ask_network(observations, masks, ids, keys)
        unmet, actions = self._untrained(observations)
        actions[~unmet] = self._ask_network(*(part[~unmet] for part in (observations, masks, ids, keys)))
        return actions

    def chances(self, observations: Any, ids: Any) -> Array:
        """What the network makes of the input of `act_batch`, without playing a move or changing its memory.

        A row holds the chance of each discrete action, or the mean and standard deviation of the continuous one.
        It is NaN in a kind of decision that the network never trained on, and for a network that cannot sample.
        """
        observations, masks = self._read_observations(observations, len(ids))
        table = np.full((len(ids), self._mask_size or 2), np.nan)
        if not self.checkpoint.can_sample:
            return table
        met = np.ones(len(ids), bool) if self._untrained is None else ~self._untrained(observations)[0]
        masks, allowed = masks[met], self._allowed(masks[met])
        outputs = self._outputs(observations[met], allowed, self._memory[np.asarray(ids)[met]])
        if not self._mask_size:
            table[met, 0], table[met, 1] = outputs[:, 0], math.exp(self.checkpoint.weights["log_std"].item())
            return table
        logits = np.where(allowed, outputs, -np.inf)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        table[met] = 0
        for action, chance in enumerate((weights / weights.sum(axis=1, keepdims=True)).T):
            played = self._setting.from_maskless(np.full(len(masks), action), masks) if self._maskless else action
            table[np.flatnonzero(met), played] += chance
        return table

    def _try_network(self) -> None:
        if reason := self._network.misfit(self._setting):
            raise InputError(reason)
        allowed = self._allowed(np.ones((1, self._mask_size), np.int8))
        outputs = self._outputs(self.layout.low[None], allowed, self._memory)
        if outputs.shape != (1, allowed.shape[1] or 1):
            raise ValueError(f"it has {outputs.shape[-1]} outputs")

    def _allowed(self, masks: Array) -> Array:
        """The mask over the network's own actions."""
        return np.ones((len(masks), self._setting.maskless_size(self.view)), np.int8) if self._maskless else masks

    def _outputs(self, observations: Array, allowed: Array, memory: Array) -> Array:
        """A logit for each action, or the mean of the continuous one."""
        fit = self.checkpoint.fit
        outputs = self._network(np.hstack([observations, allowed]) if fit.get("takes_mask") else observations, memory)
        return np.log(np.maximum(outputs, _LEAST_CHANCE)) if fit.get("gives_chances") else outputs

    def _ask_network(self, observations: Array, masks: Array, ids: Array, keys: Array) -> Array:
        memory, allowed = self._memory[ids], self._allowed(masks)
        outputs = self._outputs(observations, allowed, memory)
        self._memory[ids] = memory
        if not (outputs < np.inf).all():  # a logit may be minus infinity
            raise InputError(f"{self._where} gives outputs that are not finite, so it cannot choose a move")
        actions = self._pick(outputs, allowed, keys)
        return self._setting.from_maskless(actions, masks) if self._maskless else actions

    def _pick(self, outputs: Array, masks: Array, keys: Array) -> Array:
        if self.unbounded:
            return outputs[:, 0]
        actions = np.empty(len(keys), np.int64 if self._mask_size else np.float32)
        if not self._mask_size:
            _sample_numbers(outputs, self._spread, keys, actions)
        elif self._greedy:
            actions = np.where(masks, outputs, -np.inf).argmax(axis=1)
        else:
            _sample_choices(outputs, masks, keys, actions)
        return actions
