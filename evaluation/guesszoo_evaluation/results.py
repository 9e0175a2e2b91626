"""What results have in common."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from guesszoo_evaluation.intervals import Interval

BULKY = {"bulky": True}  # the metadata of a field that is left out of the JSON


class Result:
    """The base of the dataclasses that hold results."""

    def to_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        kept = (each.name for each in fields(self) if each.metadata != BULKY)  # type: ignore[arg-type]
        return {name: _as_json(getattr(self, name)) for name in kept}


def _as_json(value: Any) -> Any:
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _as_json(each) for key, each in value.items()}
    return [_as_json(each) for each in value] if isinstance(value, list | tuple) else value


def settings_as_json(settings: Mapping[str, Any]) -> Any:
    """Arrays become lists, and paths and infinity become text."""
    text = json.dumps(settings, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    return json.loads(text, parse_constant=str)


@dataclass(frozen=True)
class Reference(Result):
    """How a plain agent did on the same deals, and how far ahead of it the agent under test is, deal by deal."""

    agent: str | None  # None in a mean over different agents
    win_rate: float
    ci95: Interval
    lead: float
    lead_ci95: Interval
    truncated: int  # games, which is the only mark that a plain agent can earn
