"""Training from configs. Importing this package does not import torch."""

from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.exploiters import Exploit, exploit
from guesszoo_training.sweeps import sweep
from guesszoo_training.trainer import Trained, train

__all__ = ["Exploit", "TrainConfig", "Trained", "exploit", "load_config", "sweep", "train"]
