"""What a result must say about an agent that played."""

import contextlib
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeVar

from guesszoo_baselines.agent import Bot
from guesszoo_baselines.outside import title_of

_ATTRIBUTE = "_guesszoo_facts"  # on the agent, which may be of a user's class
_A = TypeVar("_A")


@dataclass(frozen=True)
class AgentFacts:
    """All but the name are known only for a network, and only as far as its file or run folder tells."""

    name: str  # versioned, such as "pretrained:v1"
    plays: Literal["sampled", "greedy"] | None = None
    steps: int | None = None  # of training
    planned_steps: int | None = None
    trained_on: tuple[str, ...] = ()  # the names of scenarios

    @property
    def unfinished(self) -> bool:
        """Whether it comes from a run that stopped before its end."""
        return self.steps is not None and self.planned_steps is not None and self.steps < self.planned_steps

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        return asdict(self) | {"trained_on": list(self.trained_on), "unfinished": self.unfinished}


def facts_of(agent: Any) -> AgentFacts:
    """The facts of a built agent. One that the user built is named after its class."""
    facts = getattr(agent, _ATTRIBUTE, None)
    return facts if isinstance(facts, AgentFacts) else AgentFacts(title_of(agent))


def with_facts(agent: _A, facts: AgentFacts) -> _A:
    """The agent itself, for which `facts_of` gives these from now on."""
    with contextlib.suppress(AttributeError):  # a class with __slots__ stays named after that class
        object.__setattr__(agent, _ATTRIBUTE, facts)
    return agent


def may_need_clipping(agent: Any) -> bool:
    """Whether a built agent's continuous actions may lie outside their space, so that a result must count those."""
    shipped = isinstance(agent, Bot) and type(agent).__module__.startswith("guesszoo")
    return not shipped or agent.unbounded
