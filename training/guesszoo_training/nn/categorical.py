"""Choosing among masked actions, and the gradient of that choice.

On a CPU torch needs a dozen passes over the logits each way, and is slow along short rows. These loops need three.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from guesszoo.compiled.jit import Array, kernel
from guesszoo_training.nn.devices import as_array
from guesszoo_training.nn.masking import masked_by_action

_NEVER = np.float32(-40)  # an action whose logit lies this far below the best has no chance


@kernel
def _shift(logits: Array, masks: Array, shifted: Array) -> None:
    """Each legal action's logit less the largest of its row."""
    for row in range(len(logits)):
        top = np.float32(-np.inf)
        for action in range(logits.shape[1]):
            shifted[row, action] = logits[row, action] if masks[row, action] else np.float32(-np.inf)
        for action in range(logits.shape[1]):
            top = max(top, shifted[row, action])
        for action in range(logits.shape[1]):
            shifted[row, action] = max(shifted[row, action] - top, _NEVER)


@kernel
def _pick(shifted: Array, weights: Array, points: Array, actions: Array, log_probs: Array) -> None:
    for row in range(len(weights)):
        total = np.float32(0)
        for action in range(weights.shape[1]):
            total = weights[row, action] = total + weights[row, action] * (shifted[row, action] > _NEVER)
        point, picked = (1 - points[row]) * total, 0  # a point in (0, total] never falls on an action without weight
        for action in range(weights.shape[1] - 1):
            picked += weights[row, action] < point
        actions[row], log_probs[row] = picked, shifted[row, picked] - math.log(total)


@kernel
def _normalise(logs: Array, chances: Array, actions: Array, log_probs: Array, entropies: Array) -> None:
    """Turn shifted logits and their exponentials into log-probabilities and probabilities."""
    for row in range(len(logs)):
        total = weighted = np.float32(0)
        for action in range(logs.shape[1]):
            total += chances[row, action]
            weighted += chances[row, action] * logs[row, action]
        share, log_total = np.float32(1) / total, np.float32(math.log(total))
        for action in range(logs.shape[1]):
            chances[row, action] *= share if logs[row, action] > _NEVER else np.float32(0)
            logs[row, action] -= log_total
        log_probs[row], entropies[row] = logs[row, actions[row]], log_total - weighted * share


@kernel
def _pass_back(
    logs: Array, chances: Array, actions: Array, by_log_prob: Array, by_entropy: Array, slopes: Array
) -> None:
    """Turn `slopes` by each probability into slopes by each logit."""
    for row in range(len(logs)):
        mean = by_log_prob[row]
        for action in range(logs.shape[1]):
            slopes[row, action] = chances[row, action] * (slopes[row, action] - by_entropy[row] * logs[row, action])
        for action in range(logs.shape[1]):
            mean += slopes[row, action]
        for action in range(logs.shape[1]):
            slopes[row, action] -= chances[row, action] * mean
        slopes[row, actions[row]] += by_log_prob[row]


def _exponentials(logits: Tensor, masks: Tensor) -> tuple[Array, Array]:
    shifted = np.empty(logits.shape, np.float32)
    _shift(as_array(logits), as_array(masks), shifted)
    return shifted, np.exp(shifted)


class _Judge(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor, masks: Tensor, actions: Tensor) -> tuple[Tensor, ...]:
        context.arrays = logs, chances, chosen = *_exponentials(logits, masks), as_array(actions)
        log_probs, entropies = np.empty(len(logs), np.float32), np.empty(len(logs), np.float32)
        _normalise(logs, chances, chosen, log_probs, entropies)
        return tuple(map(torch.from_numpy, (log_probs, entropies, chances)))

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None, None]:
        by_log_prob, by_entropy, by_chance = map(as_array, slopes)
        _pass_back(*context.arrays, by_log_prob, by_entropy, by_logit := by_chance.copy())  # type: ignore[call-arg]
        return torch.from_numpy(by_logit), None, None


def sample(logits: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Actions and their log-probabilities. They go to the games next, so they are on the CPU."""
    actions, log_probs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    _pick(*_exponentials(logits, masks), torch.rand(len(masks)).numpy(), actions, log_probs)
    return torch.from_numpy(actions), torch.from_numpy(log_probs)


def judge(logits: Tensor, masks: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The log-probabilities of these actions, the mean entropy, and a row of probabilities for each action."""
    if not logits.is_cpu:
        return judge_in_torch(logits, masks, actions)
    log_probs, entropies, chances = _Judge.apply(logits, masks, actions)  # type: ignore[no-untyped-call]
    return log_probs, entropies.mean(), chances.T


def judge_in_torch(logits: Tensor, masks: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    logits = masked_by_action(logits, masks)
    logs, chances = torch.log_softmax(logits, 0), torch.softmax(logits, 0)
    return logs.gather(0, actions[None])[0], -(chances * logs).sum() / len(actions), chances
