"""Users' own models as agent files. Importing this needs no torch."""

import os
from pathlib import Path
from typing import Any

from guesszoo.errors import require


def export_sb3(
    model: Any, path: str | os.PathLike[str], game: str, *, vec_normalize: Any = None, **options: Any
) -> Path:
    """Save a Stable-Baselines3 model as a checkpoint, whose path then names the agent and plays without torch.

    `options` are those of the env that it was trained in. A model that was trained under `VecNormalize` and has lost
    its env needs `vec_normalize`: that wrapper, or the path of the file that it was saved in.
    """
    require("sb3_contrib", "train")
    from guesszoo_training.algorithms.sb3.conversion import save_model

    save_model(model, path := Path(path).expanduser(), game, vec_normalize, options)
    return path
