"""Measuring agents: one against another, or many in a tournament."""

import importlib
from typing import TYPE_CHECKING, Any

from guesszoo_evaluation.evaluation import Evaluation, evaluate, paired_difference
from guesszoo_evaluation.humans.margin import HumansResult, against_humans

if TYPE_CHECKING:
    from guesszoo_evaluation.tournaments.agent_proxy import AgentError
    from guesszoo_evaluation.tournaments.game_records import game_record
    from guesszoo_evaluation.tournaments.running import Tournament, run_tournament

__all__ = [
    "AgentError",
    "Evaluation",
    "HumansResult",
    "Tournament",
    "against_humans",
    "evaluate",
    "game_record",
    "paired_difference",
    "run_tournament",
]

# Imported on first use, so that worker processes start quickly.
_LATER = {
    "AgentError": "agent_proxy",
    "game_record": "game_records",
    "Tournament": "running",
    "run_tournament": "running",
}


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.tournaments.{_LATER[name]}"), name)
