"""Measuring agents: one against another, or many in a tournament."""

import importlib
from typing import TYPE_CHECKING, Any

from guesszoo_evaluation.evaluation import Evaluation, evaluate, paired_difference
from guesszoo_evaluation.humans.margin import HumansResult, against_humans

if TYPE_CHECKING:
    from guesszoo_evaluation.decisions.episodes import to_minari
    from guesszoo_evaluation.positions.export import export_positions, score_reply
    from guesszoo_evaluation.positions.scoring import PositionsResult, score_positions
    from guesszoo_evaluation.scenarios import SuiteResult, run_scenarios
    from guesszoo_evaluation.tournaments.agent_proxy import AgentError
    from guesszoo_evaluation.tournaments.decisions import write_decisions
    from guesszoo_evaluation.tournaments.game_records import game_record
    from guesszoo_evaluation.tournaments.running import Tournament, run_tournament

__all__ = [
    "AgentError",
    "Evaluation",
    "HumansResult",
    "PositionsResult",
    "SuiteResult",
    "Tournament",
    "against_humans",
    "evaluate",
    "export_positions",
    "game_record",
    "paired_difference",
    "run_scenarios",
    "run_tournament",
    "score_positions",
    "score_reply",
    "to_minari",
    "write_decisions",
]

# Imported on first use, so that worker processes start quickly.
_LATER = {
    "PositionsResult": "positions.scoring",
    "score_positions": "positions.scoring",
    "export_positions": "positions.export",
    "score_reply": "positions.export",
    "SuiteResult": "scenarios",
    "run_scenarios": "scenarios",
    "AgentError": "tournaments.agent_proxy",
    "game_record": "tournaments.game_records",
    "Tournament": "tournaments.running",
    "run_tournament": "tournaments.running",
    "to_minari": "decisions.episodes",
    "write_decisions": "tournaments.decisions",
}


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LATER[name]}"), name)
