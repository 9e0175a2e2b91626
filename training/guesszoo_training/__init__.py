"""Training from configs. Importing this package does not import torch."""

from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.trainer import Trained, train

__all__ = ["TrainConfig", "Trained", "load_config", "train"]
