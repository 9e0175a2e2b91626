"""guesszoo's positions as a task for Inspect. It gives the same score as `guesszoo positions`.

Run: inspect eval examples/inspect_positions.py -T game=wild_guess --model PROVIDER/MODEL
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from guesszoo.replies import Reply
from guesszoo_evaluation import export_positions, score_reply


def last_reply(state: TaskState) -> Reply:
    """A reply that was cut off is unreadable, since "Answer: 1" may be the start of "Answer: 1,200"."""
    return Reply(state.output.completion, cut_off=state.output.stop_reason in ("max_tokens", "model_length"))


@solver
def ask_as_in_play() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state = await generate(state)
        if prompt := score_reply(str(state.sample_id), last_reply(state)).second_prompt:
            state.messages = [ChatMessageUser(content=prompt)]
            state = await generate(state)
        return state

    return solve


@scorer(metrics=[mean(), stderr(), grouped(mean(), "skill", all=False)])
def share_of_worth() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        scored = score_reply(str(state.sample_id), last_reply(state))
        return Score(value=scored.score, answer=scored.answer, explanation=scored.reason or None)

    return score


@task
def positions(game: str = "records", count: int = 300, seed: int = 0) -> Task:
    samples = [
        Sample(input=row["prompt"], target=row["best_answer"], id=row["id"], metadata={"skill": row["skill"]})
        for row in export_positions(game, count, seed)
    ]
    return Task(dataset=samples, solver=ask_as_in_play(), scorer=share_of_worth())
