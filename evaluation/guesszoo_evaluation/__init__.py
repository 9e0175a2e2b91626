"""Measuring agents: one against another, or many in a tournament."""

from guesszoo_evaluation.evaluation import Evaluation, evaluate, paired_difference
from guesszoo_evaluation.humans import HumansResult, against_humans

__all__ = ["Evaluation", "HumansResult", "against_humans", "evaluate", "paired_difference"]
