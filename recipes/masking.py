"""Action masks for every trainer."""

from typing import Any

import torch
from torch import Tensor

_MASKED = 1e8  # taken off a masked action's logit; arithmetic is much faster than `where` on a CPU


def masked_by_action(logits: Tensor, masks: Any) -> Tensor:
    """Masked logits with a row for each action, since a softmax along short rows is ten times slower."""
    barred = torch.as_tensor(masks, device=logits.device).reshape(logits.shape).to(logits.dtype) - 1
    return logits.add(barred, alpha=_MASKED).T.contiguous()
