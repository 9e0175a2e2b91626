"""Scores agents on a set of positions, beside the references and each other."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from guesszoo.compiled.jit import Array
from guesszoo.errors import InputError
from guesszoo.files.outputs import check_outputs
from guesszoo.messages import plain
from guesszoo.registry import game_class
from guesszoo_baselines.agent import BatchAgent
from guesszoo_baselines.batching import make_batch_agent
from guesszoo_baselines.factory import AgentLike, carried_by, name_of
from guesszoo_baselines.facts import facts_of
from guesszoo_baselines.llm.names import identity, short_name
from guesszoo_baselines.llm.runs import model_run
from guesszoo_baselines.llm.seating import styled_for_rivals
from guesszoo_baselines.seating import view_of
from guesszoo_baselines.text_seats import text_style
from guesszoo_evaluation.evaluation import Difference
from guesszoo_evaluation.intervals import Interval, mean_interval
from guesszoo_evaluation.marks import list_marks
from guesszoo_evaluation.positions.answering import Answer, ask, style_for
from guesszoo_evaluation.positions.sets import DEFAULT_COUNT, Position, examiner_of, make_set, match_of, players_of
from guesszoo_evaluation.progress import progress_bar
from guesszoo_evaluation.results import BULKY, Result
from guesszoo_evaluation.transcripts import Line, announce_requests, count_replies, writing_transcripts

MAX_AGENTS = 200
_EXAMPLES, _LONGEST_REPLY = 3, 2000  # of an agent's best and worst answers; a transcript has the replies in full
_BUILDS = 4  # of an agent that plays one game at a time
_GAME_KEYS = ("game", "seed", "move", "won")  # of a transcript's line, which mean nothing for a position


@dataclass(frozen=True, kw_only=True)
class SkillScore(Result):
    score: float
    ci95: Interval
    count: int


@dataclass(frozen=True, kw_only=True)
class ReferenceScore(Result):
    score: float
    ci95: Interval
    lead: float  # of the agent under test, position by position
    lead_ci95: Interval
    skills: dict[str, SkillScore]


@dataclass(frozen=True, kw_only=True)
class Example(Result):
    position: str
    skill: str
    score: float
    answer: str | None  # None if the move was forfeited or illegal
    best_answer: str
    reply: str | None  # a text agent's last


@dataclass(frozen=True, kw_only=True)
class PositionsResult(Result):
    """A score is the mean share of the attainable worth: 0 for the worst answers, and 1 for the best."""

    agent: str  # its versioned name
    played: str | None  # as in `Evaluation`, like `marks` and `text`
    game: str
    version: int  # of the set
    seed: int
    count: int
    score: float
    ci95: Interval
    marks: list[str]
    skills: dict[str, SkillScore]
    references: dict[str, ReferenceScore]
    differences: dict[str, Difference]  # its score minus each other agent's, position by position
    text: dict[str, Any] | None
    best: list[Example]
    worst: list[Example]
    scores: Array = field(repr=False, compare=False, metadata=BULKY)  # by position


def score_positions(
    agents: AgentLike | Sequence[AgentLike],
    game: str,
    count: int = DEFAULT_COUNT,
    seed: int = 0,
    *,
    transcripts: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> list[PositionsResult]:
    """A result for each agent, in their order, on the first `count` positions of the set that `seed` names.

    `transcripts` names a JSON Lines file for every prompt and reply of the agents that play in text.
    """
    given: list[Any] = list(agents) if isinstance(agents, list | tuple) else [agents]
    if not 1 <= len(given) <= MAX_AGENTS:
        raise InputError(f"positions takes 1 to {MAX_AGENTS} agents; got {len(given)}")
    check_outputs({"transcripts": transcripts})
    takers = [_Taker(agent, game) for agent in given]  # all before any request is paid for
    names = [taker.name for taker in takers]
    for place, taker in enumerate(takers):
        if names.count(taker.name) > 1:
            taker.name += f" #{names[: place + 1].count(taker.name)}"
    if transcripts is not None and not any(taker.reads_text for taker in takers):
        raise InputError("transcripts need an agent that plays in text, such as llm")
    positions = make_set(game, count, seed)
    if progress:
        announce_requests((taker.first, len(positions)) for taker in takers)
    with (
        model_run("positions", [identity(name_of(agent, game)) for agent in given], game, count, seed),
        writing_transcripts(transcripts) as keep,
    ):
        in_order = sorted(takers, key=lambda taker: taker.reads_text)  # so that a faulty bot costs no requests
        taken = {taker: taker.take(positions, seed, progress, keep) for taker in in_order}
    results = [taken[taker] for taker in takers]
    references = [_Taker(name, game).take(positions, seed) for name in examiner_of(game).references]
    return [
        replace(
            own,
            references={other.agent: _as_reference(other, own) for other in references},
            differences={other.agent: _difference(own, other) for other in results if other is not own},
        )
        for own in results
    ]


class _Taker:
    """An agent, built for each set of rules. As in the suite, it is not told whom it meets or what they know."""

    def __init__(self, agent: AgentLike, game: str) -> None:
        if carried := carried_by(agent):
            raise InputError(f"each position sets the agent's {next(iter(carried))}, so leave that out of its name")
        self._game, self._by_scenario = game, {}
        by_rules: dict[str, BatchAgent] = {}
        for topic in examiner_of(game).topics:
            rules = match_of(game, topic.scenario).agent_options
            if repr(rules) not in by_rules:
                built = make_batch_agent(agent, game, 0, games_at_once=_BUILDS, **rules)
                table = [built, players_of(game, topic.scenario)[0]]
                (by_rules[repr(rules)], _), (self.name, _) = styled_for_rivals(game, table, [facts_of(built).name, ""])
            self._by_scenario[topic.scenario] = self.first = by_rules[repr(rules)]
        self.reads_text = text_style(self.first.needs, game) is not None
        if self.reads_text:
            style_for(self.first, game)  # which refuses a wrong one

    def take(
        self,
        positions: Sequence[Position],
        seed: int,
        progress: bool = False,
        keep: Callable[[list[Line]], Any] = lambda lines: None,
    ) -> PositionsResult:
        found: dict[Position, Answer] = {}
        with progress_bar(f"{short_name(self.name)}: positions", len(positions), progress) as advance:
            for scenario, agent in self._by_scenario.items():
                if own := [position for position in positions if position.topic.scenario == scenario]:
                    found.update(zip(own, ask(agent, self.name, own, advance), strict=True))
        answers = [found[position] for position in positions]
        scores = np.array([position.worths.share(found[position].value) for position in positions])
        for position, answer, score in zip(positions, answers, scores.tolist(), strict=True):
            about = {"position": position.id, "skill": position.topic.skill, "score": score}
            keep([{key: line[key] for key in line if key not in _GAME_KEYS} | about for line in answer.lines])
        usage = count_replies(exchange for answer in answers for exchange in answer.exchanges)
        skills = np.array([position.topic.skill for position in positions])
        worst, best = (
            [_example(positions[at], answers[at]) for at in np.argsort(sign * scores, kind="stable")[:_EXAMPLES]]
            for sign in (1, -1)
        )
        return PositionsResult(
            agent=self.name,
            played=facts_of(self.first).plays,
            game=self._game,
            version=examiner_of(self._game).version,
            seed=int(seed),
            count=len(positions),
            score=float(scores.mean()),
            ci95=mean_interval(scores),
            marks=self._marks(answers, usage),
            skills={skill: _skill_score(scores[skills == skill]) for skill in dict.fromkeys(skills.tolist())},
            references={},
            differences={},
            text=usage if self.reads_text else None,
            best=best,
            worst=worst,
            scores=scores,
        )

    def _marks(self, answers: Sequence[Answer], usage: Mapping[str, Any]) -> list[str]:
        facts, kind = facts_of(self.first), game_class(self._game)
        marks = list_marks(
            forfeits=usage["forfeit_reasons"],
            clipped=sum(answer.clipped for answer in answers),
            illegal=sum(answer.illegal for answer in answers),
            cached=usage["cached"],
            unfinished=facts.unfinished,
        )
        if trained_on := [scenario for scenario in self._by_scenario if scenario in facts.trained_on]:
            marks.append(f"trained on {plain(', '.join(trained_on))}")
        if not self.reads_text and view_of(self.first, kind) in kind.question_views:
            marks.append("read the questions, which the worths ignore")
        return marks


def _skill_score(scores: Array) -> SkillScore:
    return SkillScore(score=float(scores.mean()), ci95=mean_interval(scores), count=len(scores))


def _example(position: Position, answer: Answer) -> Example:
    name = examiner_of(position.game).name_answer
    return Example(
        position=position.id,
        skill=position.topic.skill,
        score=position.worths.share(answer.value),
        answer=None if answer.value is None else name(answer.value),
        best_answer=name(position.worths.best_answer),
        reply=answer.lines[-1]["reply"][-_LONGEST_REPLY:] if answer.lines else None,
    )


def _difference(own: PositionsResult, other: PositionsResult) -> Difference:
    gaps = own.scores - other.scores
    return Difference(float(gaps.mean()), mean_interval(gaps, -1.0, 1.0))


def _as_reference(other: PositionsResult, own: PositionsResult) -> ReferenceScore:
    lead = _difference(own, other)
    return ReferenceScore(score=other.score, ci95=other.ci95, lead=lead.mean, lead_ci95=lead.ci95, skills=other.skills)
