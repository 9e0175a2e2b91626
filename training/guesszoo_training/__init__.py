"""Training from configs. Importing this package does not import torch."""

from guesszoo_training.algorithm import AlgorithmSettings
from guesszoo_training.benchmarking import benchmark
from guesszoo_training.config import TrainConfig, load_config
from guesszoo_training.exploiters import Exploit, exploit
from guesszoo_training.exporting import export_sb3
from guesszoo_training.run import Run, State
from guesszoo_training.sweeps import sweep
from guesszoo_training.trainer import Trained, train

__all__ = [
    "AlgorithmSettings",
    "Exploit",
    "Run",
    "State",
    "TrainConfig",
    "Trained",
    "benchmark",
    "exploit",
    "export_sb3",
    "load_config",
    "sweep",
    "train",
]
