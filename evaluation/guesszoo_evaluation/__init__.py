"""Measuring agents: one against another, or many in a tournament."""

from guesszoo_evaluation.evaluation import Evaluation, evaluate, paired_difference

__all__ = ["Evaluation", "evaluate", "paired_difference"]
