"""The `model.zip` files of release 0.1.0 are pickles that name their policy's classes by this module."""

from guesszoo_training.algorithms.sb3.policy import *  # noqa: F403
